/* A convolution or dense layer. The inputs that an output pixel reads are its patch. A batch of patches is
 * widened to 16 bits, less the zero point, and multiplied four pixels by sixteen channels at a time.
 * (The 8-bit multiply of AVX2 saturates its sums, so it cannot be exact.) */
#pragma once

#include "avx2/lanes.h"
#include "common/window.h"

/* Patches lie on the stack if this many elements hold them, and in scratch otherwise. */
enum { SNUG_STACK_PATCH_ELEMENTS = 256 };

/* Weights, for each group and each block of its channels: a record, then int8 [depth / 2, 16 lanes, 2]. */
typedef struct {
  snug_window window;
  int32_t groups, group_inputs, group_outputs;
  int32_t is_pointwise;
  int32_t depth;        /* of a patch, rounded up to even */
  int32_t chunk;        /* how much of each patch is held. If it is not all, each block widens them again */
  int32_t batch_pixels; /* at most four, unless patches are held whole */
  int32_t in_zero_point;
  snug_limits limits;
} snug_avx2_conv_params;

void snug_avx2_conv(const snug_avx2_conv_params *p, const snug_call *call);
