#include "helium/macros.S"

/* A snug_pair_loop, eight products at a time. Weights: the factors of one vector. */
.macro snug_multiply name, first_zero_point, second_zero_point, zero_point, min, max, by_shifts
    first .req r0
    second .req r1
    output .req r2
    count .req r3

snug_begin \name
    push {r4-r6, lr}
    ldr r12, [sp, #16]
    mov r4, #\first_zero_point
    mov r5, #\second_zero_point
    mov r6, #\zero_point
1:  vctp.16 count /* a tail-predicated loop would cut a word of products in two */
    vpstt
    vldrbt.s16 q2, [first], #8
    vldrbt.s16 q3, [second], #8
    vsub.i16 q2, q2, r4
    vsub.i16 q3, q3, r5
    vmullb.s16 q0, q2, q3
    vmullt.s16 q1, q2, q3
    mov lr, r12
    snug_rescale_vectors \by_shifts, lr, r6, q2, q3, q0, q1
    vqmovnb.s32 q0, q0
    vqmovnt.s32 q0, q1
    vqmovnb.s16 q0, q0
    snug_clamp_bytes \min, \max, q2, q0
    vpst
    vstrbt.16 q0, [output], #8
    subs count, #8
    bgt 1b
    pop {r4-r6, pc}
snug_end \name

  .irp alias, first, second, output, count
    .unreq \alias
  .endr
.endm

/* A snug_map_loop from int32 sums. Weights: the factors of one vector. */
.macro snug_finish_sums name, bias, zero_point, min, max, by_shifts
snug_begin \name
    push {r4, r5, lr}
    snug_set r4, \bias
    mov r5, #\zero_point
    dlstp.32 lr, r2
1:  vldrw.32 q0, [r0], #16
    vadd.i32 q0, q0, r4
    mov r12, r3
    snug_rescale_vectors \by_shifts, r12, r5, q2, q3, q0
    vqmovnb.s32 q0, q0
    vqmovnb.s16 q0, q0
    snug_clamp_bytes \min, \max, q2, q0
    vstrb.32 q0, [r1], #4
    letp lr, 1b
    pop {r4, r5, pc}
snug_end \name
.endm

/* A snug_map_loop between int8 and uint8. */
.macro snug_flip_signs name
snug_begin \name
    push {lr}
    movs r3, #128
    dlstp.8 lr, r2
1:  vldrb.8 q0, [r0], #16
    vadd.i8 q0, q0, r3
    vstrb.8 q0, [r1], #16
    letp lr, 1b
    pop {pc}
snug_end \name
.endm

/* A snug_fold_loop, four channels at a time. */
.macro snug_fold_pixels name, operation
    input .req r0
    results .req r1
    channels .req r2
    pixels .req r3
    from .req r4
    left .req r12

snug_begin \name
    push {r4, lr}
    dlstp.32 lr, channels
1:  vldrw.32 q0, [results]
    mov from, input
    mov left, pixels
2:  vldrb.s32 q1, [from]
    add from, channels
    subs left, #1
    \operation q0, q0, q1
    bne 2b
    vstrw.32 q0, [results], #16
    adds input, #4
    letp lr, 1b
    pop {r4, pc}
snug_end \name

  .irp alias, input, results, channels, pixels, from, left
    .unreq \alias
  .endr
.endm

/* A snug_pool_loop. A maximum takes 16 channels at a time. An average sums 8 in 16 bits, so it has at most
 * 256 taps, and its channels come in pairs. */
.macro snug_pool_pixels name, averages
    from .req r0
    offset .req r1
    output .req r2
    pixels .req r3
    entry .req r4
    left .req r5
    at .req r6
    to .req r7
    table .req r8
    table_end .req r9
    columns .req r10
    channels .req r11
    step .req r12

snug_begin \name
    push {r4-r11, lr}
    ldm r0, {r8-r11}
    add table_end, table, r9, lsl #2
    ldrd r4, r5, [r0, #16]
    vdup.8 q2, r4 /* min */
    vdup.8 q3, r5 /* max */
    ldrd step, r4, [r0, #24]
  .if \averages
    vpush {d8-d9}
    vdup.32 q4, r4 /* the reciprocal */
  .endif
1:  mov at, offset
    mov to, output
  .if \averages
    dlstp.16 lr, channels
2:  vmov.i16 q0, #0
  .else
    dlstp.8 lr, channels
2:  vmov q0, q2
  .endif
    mov entry, table
3:  ldr from, [entry], #4
    add from, at
    mov left, columns
4:
  .if \averages
    vldrb.s16 q1, [from]
    add from, channels
    vadd.i16 q0, q0, q1
  .else
    vldrb.8 q1, [from]
    add from, channels
    vmax.s8 q0, q0, q1
  .endif
    subs left, #1
    bne 4b
    cmp entry, table_end
    bne 3b
  .if \averages
    vmovlt.s16 q1, q0
    vmovlb.s16 q0, q0
    vqrdmulh.s32 q1, q1, q4
    vqrdmulh.s32 q0, q0, q4
    vmovnt.i32 q0, q1
    vmax.s8 q0, q0, q2
    vmin.s8 q0, q0, q3
    vstrb.16 q0, [to], #8
    adds at, #8
  .else
    vmin.s8 q0, q0, q3
    vstrb.8 q0, [to], #16
    adds at, #16
  .endif
    letp lr, 2b
    add offset, step
    add output, channels
    subs pixels, #1
    bne 1b
  .if \averages
    vpop {d8-d9}
  .endif
    pop {r4-r11, pc}
snug_end \name

  .irp alias, from, offset, output, pixels, entry, left, at, to, table, table_end, columns, channels, step
    .unreq \alias
  .endr
.endm
