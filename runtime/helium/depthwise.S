#include "helium/macros.S"

/* Depthwise convolution, 16 channels to a vector. Lane j of qK sums channel 4j + K.
 *
 * VMULLB and VMULLT make 16-bit products of the even and the odd channels. Widening them costs more than
 * making them, so two taps' products are added first. Even channels pair taps 0+1, 2+3 and so on, and odd
 * channels 1+2, 3+4: that way only one product waits at a time, in q4, and eight registers suffice.
 * A `wide` routine widens every product, for weights or biases that could overflow on the short way.
 *
 * The weights of a vector are the biases of q0 to q3, 16 bytes for each tap, and the factors of q0 to q3. */

/* Adds the low and high halves of each word of `products` to two vectors of sums. */
.macro snug_depthwise_widen products, low_sums, high_sums
  .if .Lwide
    vmovlt.s16 q5, \products
    vadd.i32 \high_sums, \high_sums, q5
  .else
    vqdmlah.s32 \high_sums, \products, high_half
  .endif
    vmovlb.s16 \products, \products
    vadd.i32 \low_sums, \low_sums, \products
.endm

.macro snug_depthwise_load lanes, from
  .if .Lragged
    vpst
    vldrbt.\lanes q5, \from
  .else
    vldrb.\lanes q5, \from
  .endif
.endm

.macro snug_depthwise_tap from
  .if .Lrepeat == 1
    snug_depthwise_load 8, "\from"
  .elseif .Lrepeat == 2
    snug_depthwise_load u16, "\from"
    vsli.16 q5, q5, #8
  .else
    snug_depthwise_load u32, "\from"
    vsli.16 q5, q5, #8
    vsli.32 q5, q5, #16
  .endif
    vldrb.8 q6, [weights], #16
  .if .Lwide || (.Ltap == 0)
    vmullb.s8 q4, q5, q6
    vmullt.s8 q7, q5, q6
    snug_depthwise_widen q7, q1, q3
    .if .Lwide
    snug_depthwise_widen q4, q0, q2
    .endif
  .elseif .Ltap % 2
    vmullb.s8 q7, q5, q6
    vadd.i16 q7, q7, q4
    vmullt.s8 q4, q5, q6
    snug_depthwise_widen q7, q0, q2
  .else
    vmullt.s8 q7, q5, q6
    vadd.i16 q7, q7, q4
    vmullb.s8 q4, q5, q6
    snug_depthwise_widen q7, q1, q3
  .endif
    .set .Ltap, .Ltap + 1
.endm

/* Up to nine taps have a pointer each, in r0 to r8. */
.macro snug_depthwise_held_taps
  .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8
    .if \index < .Ltaps
    snug_depthwise_tap "[r\index], #(16 / .Lrepeat)"
    .endif
  .endr
.endm

.macro snug_depthwise_next_taps count
  .rept (\count) / 2
    ldrd r0, r1, [entry], #8
    add r0, offset
    snug_depthwise_tap "[r0]"
    add r1, offset
    snug_depthwise_tap "[r1]"
  .endr
  .if (\count) % 2
    ldr r0, [entry], #4
    add r0, offset
    snug_depthwise_tap "[r0]"
  .endif
.endm

/* More taps are read from the table for each vector. */
.macro snug_depthwise_listed_taps
    mov entry, table
    snug_depthwise_next_taps 1
    snug_set passes, ((.Ltaps-1)/8)
3:  snug_depthwise_next_taps 8
    subs passes, #1
    bne 3b
    snug_depthwise_next_taps ((.Ltaps-1)%8)
    adds offset, #(16 / .Lrepeat)
.endm

/* A snug_routine whose input is a table with a pointer for each tap. `input_step` is the bytes from one
 * pixel to the next. Each input channel feeds `repeat` of the output `channels`: 1, 2 or 4. Where pixels
 * are adjacent, `fold` of them count as one, to fill the vectors. */
.macro snug_depthwise name, channels, repeat, fold, input_step, taps, wide, zero_point, min, max, by_shifts
    .set .Lbytes, \channels * \fold
    .set .Lcovered, (.Lbytes + 15) & ~15
    .set .Lragged, \channels % 4 /* a tail-predicated loop would cut a word of sums in two */
    .set .Ltaps, \taps
    .set .Lrepeat, \repeat
    .set .Llisted, (\taps > 9) || ((\taps == 9) && (\repeat > 1)) /* a widening load cannot use r8 */
    .set .Lwide, \wide

    .set .Lsaved_weights, 0
    .set .Lbytes_left, 4
    table .req r2
    entry .req r3
    offset .req r4
    passes .req r5
    weights .req r9
    output .req r10
    high_half .req r11
    zero .req r12

snug_begin \name
    push {r4-r11, lr}
    vpush {d8-d15}
    snug_set lr, \channels
    mul lr, r3, lr
    push {r2, lr}
    mov output, r1
    mov high_half, #0x8000
    mov zero, #\zero_point
  .if .Llisted
    mov table, r0
    movs offset, #0
  .else
    .irp index, 8, 7, 6, 5, 4, 3, 2, 1, 0
      .if \index < .Ltaps
    ldr r\index, [r0, #(4 * \index)]
      .endif
    .endr
  .endif

1:
  .if \fold > 1
    snug_set weights, .Lbytes
    cmp lr, weights
    csel lr, lr, weights, lt
  .else
    snug_set lr, .Lbytes
  .endif
    ldr weights, [sp, #.Lsaved_weights]
  .if .Lragged
2:  vctp.8 lr
  .else
    dlstp.8 lr, lr
2:
  .endif
  .irp sums, q0, q1, q2, q3
    vldrw.32 \sums, [weights], #16
  .endr
    .set .Ltap, 0
  .if .Llisted
    snug_depthwise_listed_taps
  .else
    snug_depthwise_held_taps
  .endif
  .if .Lwide == 0
    .if .Ltaps % 2
    snug_depthwise_widen q4, q0, q2
    .else
    snug_depthwise_widen q4, q1, q3
    .endif
  .endif
  .irp sums, q0, q1, q2, q3
    snug_rescale_vectors \by_shifts, weights, zero, q4, q5, \sums
  .endr
    vqmovnb.s32 q0, q0
    vqmovnt.s32 q0, q2
    vqmovnb.s32 q1, q1
    vqmovnt.s32 q1, q3
    vqmovnb.s16 q0, q0
    vqmovnt.s16 q0, q1
    snug_clamp_bytes \min, \max, q4, q0
  .if .Lragged
    vpst
    vstrbt.8 q0, [output], #16
    subs lr, #16
    bgt 2b
  .else
    vstrb.8 q0, [output], #16
    letp lr, 2b
  .endif

    snug_advance output, (.Lbytes-.Lcovered)
  .if .Llisted
    snug_advance offset, (\input_step*\fold-.Lcovered/.Lrepeat)
  .else
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8
      .if \index < .Ltaps
    snug_advance r\index, (\input_step*\fold-.Lcovered/.Lrepeat)
      .endif
    .endr
  .endif
    ldr lr, [sp, #.Lbytes_left]
    snug_advance lr, (0-.Lbytes)
    str lr, [sp, #.Lbytes_left]
    cmp lr, #0
    bgt 1b
    add sp, #8
    vpop {d8-d15}
    pop {r4-r11, pc}
snug_end \name

  .irp alias, table, entry, offset, passes, weights, output, high_half, zero
    .unreq \alias
  .endr
.endm
