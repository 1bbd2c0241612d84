/* A convolution, ordinary or depthwise, that reads its patches where they lie. A table points to each run of
 * a patch, or to padding. The pixels of a stretch share one table, and one call if they read no padding. */
#pragma once

#include "common/patches.h"
#include "common/strip.h"

/* Weights: a run of padding, and from `first_group_bytes` on, each group's. */
typedef struct {
  snug_patch_loop *loop;
  snug_patches patches; /* with the bytes of one tap as a run */
  snug_scan scan;
  int32_t groups, first_group_bytes, group_bytes;
  int16_t joins_taps; /* a line of the window is one run, unless padding cuts it */
  int16_t uses_scratch;
  int32_t padded_pixels; /* the padding is long enough for a call of this many */
  int32_t table_at;      /* after the pointers to the window's rows, or over them if a row is one stretch */
} snug_tap_conv_params;

void snug_tap_conv(const snug_tap_conv_params *p, const snug_call *call);
