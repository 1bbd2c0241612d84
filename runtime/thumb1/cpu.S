#if !(defined(__thumb__) || defined(__ICCARM__)) || (defined(__ARM_BIG_ENDIAN) && __ARM_BIG_ENDIAN)
#error "This model needs a little-endian Cortex-M: check -mcpu"
#endif
