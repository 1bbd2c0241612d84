#include "helium/macros.S"

    first .req r0
    second .req r1
    output .req r2
    bytes .req r3
    constants .req r12

/* Fills each vector with the next constant. */
.macro snug_add_spread vectors:vararg
  .irp vector, \vectors
    ldr lr, [constants], #4
    vdup.32 \vector, lr
  .endr
.endm

/* clamp((a * first + b * second + offset) >> shift). Constants: min, max, a, b, offset, -shift. */
snug_begin snug_helium_add_linear
    ldr constants, [sp]
    push {r4-r6, lr}
    vpush {d8-d9}
    snug_add_spread q2, q3, q4
    ldm constants, {r4-r6}
    dlstp.32 lr, bytes
1:  vldrb.s32 q0, [first], #4
    vmlas.s32 q0, q4, r5
    vldrb.s32 q1, [second], #4
    vmla.s32 q0, q1, r4
    vshl.s32 q0, r6
    vmax.s32 q0, q0, q2
    vmin.s32 q0, q0, q3
    vstrb.32 q0, [output], #4
    letp lr, 1b
    vpop {d8-d9}
    pop {r4-r6, pc}
snug_end snug_helium_add_linear

.macro snug_add_input vector, pointer, zero_point, fraction, shift
    vldrb.s32 \vector, [\pointer], #4
    vsub.i32 \vector, \vector, \zero_point
    vshl.i32 \vector, \vector, #20
    vqrdmulh.s32 \vector, \vector, \fraction
    snug_shift_right \vector, \shift, q7
.endm

/* The reference's own steps. Constants: min, max; then the exponents, the fractions and the zero points
 * of the first input, the second and the output; then 1 to add or -1 to subtract. */
snug_begin snug_helium_add_rescaled
    ldr constants, [sp]
    push {r4-r10, lr}
    vpush {d8-d15}
    snug_add_spread q2, q3, q4, q5, q6
    ldm constants, {r4-r10}
    dlstp.32 lr, bytes
1:  snug_add_input q0, first, r7, r4, q4
    snug_add_input q1, second, r8, r5, q5
    vmla.s32 q0, q1, r10
    vqrdmulh.s32 q0, q0, r6
    snug_shift_right q0, q6, q7
    vadd.i32 q0, q0, r9
    vmax.s32 q0, q0, q2
    vmin.s32 q0, q0, q3
    vstrb.32 q0, [output], #4
    letp lr, 1b
    vpop {d8-d15}
    pop {r4-r10, pc}
snug_end snug_helium_add_rescaled

  .irp alias, first, second, output, bytes, constants
    .unreq \alias
  .endr
