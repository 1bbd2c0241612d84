cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -O2")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(listener C)

find_package(snugc REQUIRED)
snugc_add_model(words MODEL words.tflite TARGET cortex-m4 FLAGS --front-end log_mel.onnx --frame-step 320 --hop 2)

add_executable(listener main.c board.c)
target_link_libraries(listener PRIVATE words)
target_link_options(listener PRIVATE -nostartfiles -T${PROJECT_SOURCE_DIR}/board.ld)
