#include "dsp/cpu.S"

    from .req r0
    offset .req r1
    output .req r2
    pixels .req r3
    entry .req r4
    tap .req r5 /* bytes from the first tap of a row, counting down */
    channel .req r6
    value .req r7
    table .req r8
    table_end .req r9
    last_tap .req r10
    channels .req r11
    result .req r12
    evens .req r12
    odds .req lr

/* In each byte, to = a >= b ? if_so : if_not. */
.macro snug_dsp_select to, a, b, if_so, if_not
    ssub8 odds, \a, \b
    sel \to, \if_so, \if_not
.endm

.macro snug_dsp_divide byte, sums, rotation
    sxth value, \sums, ror #\rotation
    lsls value, #1
    smmulr value, value, from
    bfi tap, value, #(8 * \byte), #8
.endm

/* Channels go from the last word to the first, which overlaps its neighbour if they are no multiple of 4. */
.macro snug_dsp_pool name, averages
    snug_dsp_begin \name
    push {r4-r11, lr}
    ldm r0, {r8-r11}
    ldrd r4, r5, [r0, #16]
    ldrd r6, r7, [r0, #24]
    push {r4-r7} /* min, max, step_bytes, reciprocal */
    add table_end, table, r9, lsl #2
    sub last_tap, r10, #1
    mul last_tap, last_tap, channels
1:  sub channel, channels, #4
2:  mov entry, table
  .if \averages
    mov evens, #0
    mov odds, #0
  .else
    ldr result, [sp]
  .endif
3:  ldr from, [entry], #4
    add from, offset
    add from, channel
    mov tap, last_tap
4:  ldr value, [from, tap]
  .if \averages
    sxtab16 evens, evens, value
    sxtab16 odds, odds, value, ror #8
  .else
    snug_dsp_select result, result, value, result, value
  .endif
    subs tap, channels
    bpl 4b
    cmp entry, table_end
    bne 3b
  .if \averages
    ldr from, [sp, #12]
    snug_dsp_divide 0, evens, 0
    snug_dsp_divide 1, odds, 0
    snug_dsp_divide 2, evens, 16
    snug_dsp_divide 3, odds, 16
    ldr value, [sp]
    snug_dsp_select result, tap, value, tap, value
  .endif
    ldr value, [sp, #4]
    snug_dsp_select result, result, value, value, result
    str result, [output, channel]
    subs channel, #4
    bpl 2b
    adds channel, #4
    mov channel, #0
    bne 2b
    ldr value, [sp, #8]
    add offset, value
    add output, channels
    subs pixels, #1
    bne 1b
    add sp, #16
    pop {r4-r11, pc}
    .size \name, . - \name
.endm

    snug_dsp_pool snug_dsp_max_pool, 0
    snug_dsp_pool snug_dsp_average_pool, 1

  .irp alias, from, offset, output, pixels, entry, tap, channel, value, table, table_end, last_tap, channels, result, evens, odds
    .unreq \alias
  .endr
