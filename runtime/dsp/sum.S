#include "dsp/cpu.S"

    input .req r0
    results .req r1
    channels .req r2
    last_pixel .req r3
    pixel .req r4 /* bytes from the first, counting down */
    value .req r5
    evens .req r6
    odds .req r7
    input_end .req r12

    snug_dsp_begin snug_dsp_sum
    push {r4-r7, lr}
    subs last_pixel, #1
    mul last_pixel, last_pixel, channels
    add input_end, input, channels
1:  mov pixel, last_pixel
    movs evens, #0
    movs odds, #0
2:  ldr value, [input, pixel]
    sxtab16 evens, evens, value
    sxtab16 odds, odds, value, ror #8
    subs pixel, channels
    bpl 2b
  .irp rotation, 0, 16
    ldrd r4, r5, [results]
    sxtah r4, r4, evens, ror #\rotation
    sxtah r5, r5, odds, ror #\rotation
    strd r4, r5, [results], #8
  .endr
    adds input, #4
    cmp input, input_end
    bne 1b
    pop {r4-r7, pc}
    .size snug_dsp_sum, . - snug_dsp_sum

  .irp alias, input, results, channels, last_pixel, pixel, value, evens, odds, input_end
    .unreq \alias
  .endr
