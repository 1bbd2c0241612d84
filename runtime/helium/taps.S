#include "helium/macros.S"

/* A snug_table_filler. It fills four columns of the table at a time, from the right, so that what a store
 * writes past the end of a row is overwritten later. */
.macro snug_fill_table name, height, width, tap_bytes
    inputs .req r0
    offset .req r1
    first_tap .req r2
    taps .req r3
    column .req r4
    to .req r5
    row .req r6
    from .req r12

snug_begin \name
    push {r4-r6, lr}
    vdup.32 q3, r3
    ldrd first_tap, taps, [r2, #4] /* of the snug_scan_stretch */
    snug_set column, ((\width-1)&~3)
1:  add to, inputs, column, lsl #2
    vidup.u32 q0, column, #1
    vsub.i32 q0, q0, first_tap
    vcmp.u32 cs, q0, taps /* the columns outside the image */
    snug_set row, \tap_bytes
    vmul.i32 q0, q0, row
    vadd.i32 q0, q0, offset
    snug_advance to, (4*\height)
    mov from, inputs
    snug_set lr, \height
    dls lr, lr
2:  ldr row, [from], #4
    vadd.i32 q1, q0, row
    vpsel q1, q3, q1
    cbnz row, 3f
    vmov q1, q3
3:
  .if \width < 128
    vstrw.32 q1, [to], #(4 * \width)
  .else
    vstrw.32 q1, [to]
    snug_advance to, (4*\width)
  .endif
    le lr, 2b
  .if \width > 4
    subs column, #8 /* VIDUP added 4 */
    bge 1b
  .endif
    pop {r4-r6, pc}
snug_end \name

  .irp alias, inputs, offset, first_tap, taps, column, to, row, from
    .unreq \alias
  .endr
.endm
