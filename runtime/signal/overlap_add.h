#pragma once

#include "common/call.h"

/* Inputs: the frames of each signal; and unless `kept` is 0, that many samples that earlier ones left over.
 * Samples are floats, or else int16. */
typedef struct {
  int32_t signals, frames, step, kept;
  int32_t sample_bytes;
} snug_overlap_add_params;

void snug_overlap_add(const snug_overlap_add_params *p, const snug_call *call);
