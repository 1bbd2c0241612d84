/* Folds the pixels of each `fold` input rows into one int32 for each channel: its sum or its maximum. */
#pragma once

#include "common/call.h"

enum { SNUG_MOST_FOLDED_PIXELS = 256 }; /* in one call of a loop, so that its sums fit 16 bits */

typedef void snug_fold_loop(const int8_t *input, int32_t *results, int32_t channels, int32_t pixels);

typedef struct {
  snug_fold_loop *loop;
  int32_t fold, row_pixels, channels, pixel_bytes;
  int32_t initial;
} snug_fold_params;

void snug_fold(const snug_fold_params *p, const snug_call *call);
