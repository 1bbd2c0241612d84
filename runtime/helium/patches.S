#include "helium/macros.S"

/* A snug_copier. Patches lie `patch_bytes` apart, and each row of a window takes `row_bytes` of one. */
.macro snug_copy_patches name, input_step, patch_bytes, row_bytes
    inputs .req r0
    patches .req r1
    offset .req r2
    pixels .req r3
    rows .req r4
    bytes .req r5
    from .req r6
    to .req r7
    row .req r8
    patch_row .req r12

snug_begin \name
    push {r4-r8, lr}
    ldrd rows, bytes, [sp, #24]
1:  vctp.8 bytes
    mov row, #0
    mov patch_row, patches
2:  ldr from, [inputs, row, lsl #2]
    add from, offset
    mov to, patch_row
    dls lr, pixels
3:  vpstt
  .if (\input_step < 128) && (\patch_bytes < 128)
    vldrbt.8 q0, [from], #\input_step
    vstrbt.8 q0, [to], #\patch_bytes
  .else
    vldrbt.8 q0, [from]
    vstrbt.8 q0, [to]
    snug_advance from, \input_step
    snug_advance to, \patch_bytes
  .endif
    le lr, 3b
    snug_advance patch_row, \row_bytes
    add row, #1
    cmp row, rows
    blt 2b
  .if \row_bytes > 16
    adds offset, #16
    adds patches, #16
    subs bytes, #16
    bgt 1b
  .endif
    pop {r4-r8, pc}
snug_end \name

  .irp alias, inputs, patches, offset, pixels, rows, bytes, from, to, row, patch_row
    .unreq \alias
  .endr
.endm
