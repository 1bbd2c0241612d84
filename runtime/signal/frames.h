#pragma once

#include "common/call.h"

/* Each output row is `size` input rows. Both count on through the batch. */
typedef struct {
  int32_t samples, frames; /* of one signal */
  int32_t size, step;
  int32_t sample_bytes;
} snug_frames_params;

void snug_frames(const snug_frames_params *p, const snug_call *call);
