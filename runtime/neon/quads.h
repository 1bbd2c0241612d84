/* Four sums, to each of which a step adds four products of bytes: in one instruction if the build has the
 * dot-product extension, and otherwise in four. */
#pragma once

#include "neon/lanes.h"

#ifdef __ARM_FEATURE_DOTPROD

typedef int32x4_t snug_quads;

SNUG_TILE_FUNCTION snug_quads snug_start_quads(int32x4_t sums) { return sums; }
SNUG_TILE_FUNCTION int32x4_t snug_sums_of_quads(snug_quads quads) { return quads; }
SNUG_TILE_FUNCTION snug_quads snug_add_quads(snug_quads quads, int8x16_t a, int8x16_t b) {
  return vdotq_s32(quads, a, b);
}

/* Every sum takes the same four bytes of `b`. */
#define SNUG_ADD_QUAD_OF(quads, a, b, lane) vdotq_laneq_s32(quads, a, b, lane)

#else

/* Each sum is two neighbouring lanes. */
typedef snug_eight snug_quads;

SNUG_TILE_FUNCTION snug_quads snug_start_quads(int32x4_t sums) {
  const snug_quads quads = {vzip1q_s32(sums, vdupq_n_s32(0)), vzip2q_s32(sums, vdupq_n_s32(0))};
  return quads;
}
SNUG_TILE_FUNCTION int32x4_t snug_sums_of_quads(snug_quads quads) {
  return vpaddq_s32(quads.low, quads.high);
}
SNUG_TILE_FUNCTION snug_quads snug_add_quads(snug_quads quads, int8x16_t a, int8x16_t b) {
  quads.low = vpadalq_s16(quads.low, vmull_s8(vget_low_s8(a), vget_low_s8(b)));
  quads.high = vpadalq_s16(quads.high, vmull_high_s8(a, b));
  return quads;
}

#define SNUG_ADD_QUAD_OF(quads, a, b, lane) \
  snug_add_quads(quads, a, vreinterpretq_s8_s32(vdupq_laneq_s32(vreinterpretq_s32_s8(b), lane)))

#endif
