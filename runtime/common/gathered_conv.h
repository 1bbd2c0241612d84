/* A convolution whose runs are too short for its loop. A batch of patches is first copied, each into one run.
 */
#pragma once

#include "common/patches.h"
#include "common/strip.h"

/* Weights: each group's. */
typedef struct {
  snug_patch_loop *loop;
  snug_patches patches; /* whose run may be longer than a filter, with weights of zero for the rest */
  snug_scan scan;
  int32_t groups, group_bytes;
  int32_t tap_bytes; /* of one group */
  int32_t batch_pixels;
  int16_t in_zero_point;
  int16_t scratch_alignment; /* 0 if it has no scratch */
} snug_gathered_conv_params;

void snug_gathered_conv(const snug_gathered_conv_params *p, const snug_call *call);
