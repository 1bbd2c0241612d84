#pragma once

#include "common/call.h"

/* Each output row is part of an input row, and may lie over it. */
typedef struct {
  int32_t row_bytes;
  int32_t skipped_rows, skipped_bytes;
} snug_copy_params;

void snug_copy(const snug_copy_params *p, const snug_call *call);
