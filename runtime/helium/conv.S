#include "helium/macros.S"

/* Convolution, in tiles of two pixels by four channels. VMLADAVA sums only into even registers, so the
 * tile takes all eight of them: r0, r2, r4 and r6 for the first pixel, r8, r10, r12 and lr for the second.
 * A lone pixel gives that second half to the next four channels, if the channels come in eights.
 *
 * The weights of a tile are four biases; then, for each tap and each 16 bytes of depth, those bytes of
 * each channel in turn; then the factors. A last step of fewer bytes is padded to whole words only. */

/* One step of `bytes` inputs. A short step loads zeros beyond them, so what follows its weights is harmless. */
.macro snug_conv_step pixels, bytes, from_first, from_second
  .if \bytes < 16
    .if \pixels == 2
    vpstt
    vldrbt.8 q1, \from_second
    .else
    vpst
    .endif
    vldrbt.8 q0, \from_first
  .else
    vldrb.8 q0, \from_first
  .endif
  .if (\pixels == 2) && (\bytes == 16)
    vldrb.8 q2, [weights], #16
    vmladava.s8 r0, q0, q2
    vldrb.8 q1, \from_second
    vmladava.s8 r8, q1, q2
  .else
    snug_conv_channel \pixels, \bytes, q2, r0, r8
  .endif
    snug_conv_channel \pixels, \bytes, q3, r2, r10
    snug_conv_channel \pixels, \bytes, q2, r4, r12
    snug_conv_channel \pixels, \bytes, q3, r6, lr
.endm

.macro snug_conv_channel pixels, bytes, vector, first_sum, second_sum
    vldrb.8 \vector, [weights], #((\bytes + 3) & ~3)
    vmladava.s8 \first_sum, q0, \vector
  .if \pixels == 2
    vmladava.s8 \second_sum, q1, \vector
  .elseif .Ltiles == 2
    vldrb.8 q1, [next_weights], #((\bytes + 3) & ~3)
    vmladava.s8 \second_sum, q0, q1
  .endif
.endm

/* Up to 128 bytes of depth, leaving the input pointers where they are. */
.macro snug_conv_steps pixels, bytes, second_base, second_offset
    .set .Lat, 0
  .rept (\bytes) / 16
    snug_conv_step \pixels, 16, "[first, #.Lat]", "[\second_base, #(.Lat + \second_offset)]"
    .set .Lat, .Lat + 16
  .endr
  .if .Ltail
    snug_conv_step \pixels, .Ltail, "[first, #.Lat]", "[\second_base, #(.Lat + \second_offset)]"
  .endif
.endm

/* The whole depth of one tap. */
.macro snug_conv_depth pixels
  .if .Ldepth > 128
    .set .Lpass, 128 / \pixels
    snug_set passes, (.Ldepth/.Lpass)
4:
    .rept .Lpass / 16
    snug_conv_step \pixels, 16, "[first], #16", "[second], #16"
    .endr
    subs passes, #1
    bne 4b
    snug_conv_steps \pixels, (.Ldepth%.Lpass), second, 0
    .if .Ltaps == 0
    snug_advance first, (.Ldepth%.Lpass-.Ldepth)
      .if \pixels == 2
    snug_advance second, (.Ldepth%.Lpass-.Ldepth)
      .endif
    .endif
  .elseif .Lnear
    snug_conv_steps \pixels, .Ldepth, first, .Linput_step
  .else
    snug_conv_steps \pixels, .Ldepth, second, 0
  .endif
.endm

.macro snug_conv_point_second pixels
  .if (\pixels == 2) && (.Lnear == 0)
    snug_offset_by second, first, .Linput_step
  .endif
.endm

.macro snug_conv_taps pixels
    ldr table, [sp, #.Lsaved_input]
3:
  .rept .Lunrolled_taps
    ldr first, [table], #4
    snug_conv_point_second \pixels
    .if .Ldepth > 128
    push {table}
    snug_conv_depth \pixels
    pop {table}
    .else
    snug_conv_depth \pixels
    .endif
  .endr
  .if .Lunrolled_taps < .Ltaps
    ldr first, [sp, #.Ltable_end]
    cmp table, first
    bne 3b
  .endif
.endm

.macro snug_conv_set_tail
  .if .Ltail
    movs r0, #.Ltail
    vctp.8 r0
  .endif
.endm

.macro snug_conv_finish min, max, vectors:vararg
    mov r0, #.Lzero_point
  .if .Ltiles == 2
    snug_rescale_vectors .Lby_shifts, weights, r0, q2, q3, q0
    snug_rescale_vectors .Lby_shifts, next_weights, r0, q2, q3, q1
    mov weights, next_weights
  .else
    snug_rescale_vectors .Lby_shifts, weights, r0, q2, q3, \vectors
  .endif
  .irp vector, \vectors
    vqmovnb.s32 \vector, \vector
    vqmovnb.s16 \vector, \vector
  .endr
    snug_clamp_bytes \min, \max, q2, \vectors
.endm

.macro snug_conv_store vector, to
  .if .Lchannels % 4
    vpst
    vstrbt.32 \vector, \to
  .else
    vstrb.32 \vector, \to
  .endif
.endm

/* Every channel of one pixel or two. */
.macro snug_conv_pixels pixels, min, max
  .if (\pixels == 1) && (.Lchannels % 8 == 0)
    .set .Ltiles, 2
  .else
    .set .Ltiles, 1
  .endif
    ldr weights, [sp, #.Lsaved_weights]
    snug_set left, .Lchannels
  .if .Ltaps == 0
    snug_conv_point_second \pixels
  .endif
2:
  .if .Lchannels % 4
    snug_conv_set_tail
  .endif
  .if \pixels == 2
    ldrd r8, r10, [weights]
    ldrd r12, lr, [weights, #8]
  .elseif .Ltiles == 2
    snug_offset_by next_weights, weights, .Ltile_bytes
    ldrd r12, lr, [next_weights, #8]
    ldrd r8, r10, [next_weights], #16
  .endif
    ldrd r4, r6, [weights, #8]
    ldrd r0, r2, [weights], #16
  .if .Ltaps
    snug_conv_taps \pixels
  .else
    snug_conv_depth \pixels
  .endif
  .if .Lchannels % 4
    vctp.32 left
  .endif
    vmov q0[2], q0[0], r0, r4
    vmov q0[3], q0[1], r2, r6
  .if \pixels * .Ltiles == 2
    vmov q1[2], q1[0], r8, r12
    vmov q1[3], q1[1], r10, lr
    snug_conv_finish \min, \max, q0, q1
    .if .Ltiles == 2
    snug_conv_store q1, "[output, #4]"
    .elseif .Loutput_step < 128
    snug_conv_store q1, "[output, #.Loutput_step]"
    .else
    snug_offset_by r0, output, .Loutput_step
    snug_conv_store q1, "[r0]"
    .endif
  .else
    snug_conv_finish \min, \max, q0
  .endif
    snug_conv_store q0, "[output], #(4 * .Ltiles)"
    subs left, #(4 * .Ltiles)
    bgt 2b
.endm

/* A snug_routine. With no taps, its input is the first pixel's `depth` bytes. Otherwise it is a table
 * with a pointer to `depth` bytes for each tap, which the routine overwrites. Steps are the bytes from
 * one pixel to the next. */
.macro snug_conv name, depth, channels, input_step, output_step, taps, unrolled_taps, tile_bytes, zero_point, min, max, by_shifts
    .set .Ldepth, \depth
    .set .Ltail, \depth % 16
    .set .Lchannels, \channels
    .set .Linput_step, \input_step
    .set .Loutput_step, \output_step
    .set .Lnear, \input_step + ((\depth - 1) & ~15) < 128 /* one pointer reaches both pixels */
    .set .Ltaps, \taps
    .set .Lunrolled_taps, \unrolled_taps
    .set .Ltile_bytes, \tile_bytes
    .set .Lzero_point, \zero_point
    .set .Lby_shifts, \by_shifts

    .set .Lsaved_input, 0
    .set .Ltable_end, 4
    .set .Lsaved_weights, 8
    .set .Lsaved_pixels, 12
    first .req r1
    second .req r3
    next_weights .req r3
    output .req r5
    weights .req r7
    left .req r9
    table .req r11
    passes .req r11

snug_begin \name
    push {r0-r11, lr}
    mov output, r1
  .if .Ltaps
    snug_advance r0, (4*.Ltaps)
    str r0, [sp, #.Ltable_end]
  .else
    mov first, r0
  .endif
    snug_conv_set_tail
    subs r0, r3, #2
    blt 6f
1:  str r0, [sp, #.Lsaved_pixels]
    snug_conv_pixels 2, \min, \max
    snug_advance output, (2*.Loutput_step-((.Lchannels+3)&~3))
  .if .Ltaps
    ldr table, [sp, #.Lsaved_input]
    snug_set r0, (2*.Linput_step)
    snug_set lr, .Ltaps
    dlstp.32 lr, lr
5:  vldrw.32 q0, [table]
    vadd.i32 q0, q0, r0
    vstrw.32 q0, [table], #16
    letp lr, 5b
  .else
    snug_advance first, (2*.Linput_step)
  .endif
    ldr r0, [sp, #.Lsaved_pixels]
    subs r0, #2
    bge 1b
6:  tst r0, #1
    beq 7f
    snug_conv_pixels 1, \min, \max
7:  add sp, #16
    pop {r4-r11, pc}
snug_end \name

  .irp alias, first, second, next_weights, output, weights, left, table, passes
    .unreq \alias
  .endr
.endm
