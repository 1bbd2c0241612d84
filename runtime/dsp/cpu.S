#if !(defined(__ARM_FEATURE_DSP) && __ARM_FEATURE_DSP) || !(defined(__thumb2__) || defined(__ICCARM__)) || \
    (defined(__ARM_BIG_ENDIAN) && __ARM_BIG_ENDIAN)
#error "This model needs the DSP extension of a little-endian Cortex-M: check -mcpu"
#endif
