#pragma once

#include "common/call.h"

/* Drops the oldest bytes of the first input, in place if need be, and appends as many of the second's. */
typedef struct {
  int32_t kept_bytes, fresh_bytes;
  int32_t skipped_bytes; /* of the second input */
} snug_slide_params;

void snug_slide(const snug_slide_params *p, const snug_call *call);
