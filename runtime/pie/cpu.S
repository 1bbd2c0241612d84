#if defined ESP_PLATFORM && defined __has_include
#if __has_include(<sdkconfig.h>)
#include <sdkconfig.h>
#endif
#endif
#if !defined __XTENSA__ || (defined CONFIG_IDF_TARGET && !defined CONFIG_IDF_TARGET_ESP32S3)
#error "This model was compiled for the ESP32-S3. For another chip, compile it again with another --target."
#endif
