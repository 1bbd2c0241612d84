/* How every routine begins and ends. */
    .syntax unified
    .thumb
    .cfi_sections .debug_frame

#ifdef __ARM_FEATURE_BTI_DEFAULT
    .eabi_attribute 74, 1 /* Tag_BTI_use */
#endif
#if defined __clang__ || defined __linux__
    .section .note.GNU-stack, "", %progbits /* the stack need not be executable */
#endif

.macro snug_begin name
    .section .text.\name, "ax", %progbits
    .balign 4
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .cfi_startproc
#ifdef __ARM_FEATURE_BTI_DEFAULT
    bti /* routines are called through pointers */
#endif
.endm

/* Tells a debugger that r4 to r`last`, and lr, have just been pushed. */
.macro snug_saved_up_to last
    .cfi_offset lr, -4
  .irp number, 4, 5, 6, 7, 8, 9, 10, 11
    .if \number <= \last
    .cfi_offset r\number, 4 * (\number - \last - 2)
    .endif
  .endr
.endm

.macro snug_end name, registers:vararg
    .cfi_endproc
    .size \name, . - \name
  .irp register, \registers
    .unreq \register
  .endr
.endm
