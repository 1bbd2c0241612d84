#if !defined(__ARM_FEATURE_DSP) || !defined(__thumb2__) || defined(__ARM_BIG_ENDIAN)
#error "This model needs the DSP extension of a little-endian Cortex-M: check -mcpu"
#endif

    .syntax unified
    .thumb

    .macro snug_dsp_begin name
    .section .text.\name, "ax", %progbits
    .balign 4
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .endm
