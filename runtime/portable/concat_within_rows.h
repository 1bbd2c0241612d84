#pragma once

#include "common/call.h"

/* Each row of each input is `runs` equal runs, which interleave in the output. */
typedef struct {
  int32_t inputs, runs, row_bytes;
} snug_concat_within_rows_params;

void snug_concat_within_rows(const snug_concat_within_rows_params *p, const snug_call *call);
