#if !(defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE)
#error "This model was compiled for a CPU with Helium. Build it with, for example, -mcpu=cortex-m55 -mfloat-abi=hard."
#endif
