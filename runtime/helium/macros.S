/* What the Helium routines share. Most routines are macros, expanded once for each shape of layer. */
#ifndef __ARM_FEATURE_MVE
#error "This model was compiled for a CPU with Helium. Build it with, for example, -mcpu=cortex-m55 -mfloat-abi=hard."
#endif

    .syntax unified
    .thumb

.macro snug_begin name
    .section .text.\name, "ax", %progbits
    .global \name
    .type \name, %function
    .balign 4
\name:
.endm

.macro snug_end name
    .size \name, . - \name
.endm

/* to = value, modulo 2^32. */
.macro snug_set to, value
    movw \to, #((\value) & 0xffff)
  .if (\value) >> 16
    movt \to, #(((\value) >> 16) & 0xffff)
  .endif
.endm

/* to = from + value, with no spare register and the flags left alone. */
.macro snug_offset_by to, from, value
  .if (\value) < 0
    snug_in_pieces sub, \to, \from, (0-(\value))
  .else
    snug_in_pieces add, \to, \from, (\value)
  .endif
.endm

.macro snug_in_pieces operation, to, from, value
    \operation\()w \to, \from, #((\value) & 0xfff)
  .irp mask, 0xff000, 0xff00000, 0x70000000
    .if (\value) & \mask
    \operation \to, \to, #((\value) & \mask)
    .endif
  .endr
.endm

.macro snug_advance pointer, bytes
  .if \bytes
    snug_offset_by \pointer, \pointer, (\bytes)
  .endif
.endm

/* Divides by 2^-shift with ties away from zero. VRSHL alone would round them upward. */
.macro snug_shift_right value, shift, spare
    vand \spare, \value, \shift
    vshr.s32 \spare, \spare, #31
    vadd.i32 \value, \value, \spare
    vrshl.s32 \value, \value, \shift
.endm

/* Rescales vectors of sums that belong to the same four channels, and adds the zero point. Reads at
 * `from` either two vectors of factors, where the compiler has shown that a second multiply rounds
 * as the reference's shift does, or else a left shift, a factor and a right shift. */
.macro snug_rescale_vectors by_shifts, from, zero_point, factor, spare, sums:vararg
  .if \by_shifts
    vldrw.32 \factor, [\from], #16
    .irp sum, \sums
    vshl.s32 \sum, \sum, \factor
    .endr
  .endif
    vldrw.32 \factor, [\from], #16
  .irp sum, \sums
    vqrdmulh.s32 \sum, \sum, \factor
  .endr
    vldrw.32 \factor, [\from], #16
  .irp sum, \sums
    .if \by_shifts
    snug_shift_right \sum, \factor, \spare
    vqadd.s32 \sum, \sum, \zero_point
    .else
    vqrdmlash.s32 \sum, \factor, \zero_point
    .endif
  .endr
.endm

/* Clamps vectors of bytes. Narrowing has already saturated them, which is all that most layers need. */
.macro snug_clamp_bytes min, max, spare, vectors:vararg
  .if (\min) > -128
    vmov.i8 \spare, #((\min) & 0xff)
    .irp vector, \vectors
    vmax.s8 \vector, \vector, \spare
    .endr
  .endif
  .if (\max) < 127
    vmov.i8 \spare, #((\max) & 0xff)
    .irp vector, \vectors
    vmin.s8 \vector, \vector, \spare
    .endr
  .endif
.endm
