#pragma once

#include "common/call.h"

/* Inputs: int16 values, and the int32 count of bits. */
typedef struct {
  int32_t count;
} snug_shift_left_params;

void snug_shift_left(const snug_shift_left_params *p, const snug_call *call);
