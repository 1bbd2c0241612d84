#include "helium/macros.S"

    sums .req r0
    input .req r1
    weights .req r2
    depth .req r3

snug_begin snug_helium_dot_1
    push {lr}
    ldr r12, [sums]
    dlstp.8 lr, depth
1:  vldrb.8 q0, [input], #16
    vldrb.8 q1, [weights], #16
    vmladava.s8 r12, q0, q1
    letp lr, 1b
    str r12, [sums]
    pop {pc}
snug_end snug_helium_dot_1

/* Sums in r4, r6, r8 and r10. The weights of the last three are at r5, r7 and r9. */
snug_begin snug_helium_dot_4
    push {r4-r10, lr}
    ldr r12, [sp, #32]
    add r5, weights, r12
    add r7, r5, r12
    add r9, r7, r12
    ldrd r4, r6, [sums]
    ldrd r8, r10, [sums, #8]
    dlstp.8 lr, depth
1:  vldrb.8 q0, [input], #16
    vldrb.8 q1, [weights], #16
    vmladava.s8 r4, q0, q1
    vldrb.8 q2, [r5], #16
    vmladava.s8 r6, q0, q2
    vldrb.8 q1, [r7], #16
    vmladava.s8 r8, q0, q1
    vldrb.8 q2, [r9], #16
    vmladava.s8 r10, q0, q2
    letp lr, 1b
    strd r4, r6, [sums]
    strd r8, r10, [sums, #8]
    pop {r4-r10, pc}
snug_end snug_helium_dot_4

  .irp alias, sums, input, weights, depth
    .unreq \alias
  .endr
