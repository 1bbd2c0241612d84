#if !defined(__ARM_ARCH_ISA_THUMB) || __ARM_ARCH_ISA_THUMB < 2
#error "This model needs the Thumb-2 instructions of a Cortex-M3: check -mcpu"
#endif
