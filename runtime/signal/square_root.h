#pragma once

#include "common/call.h"

/* Inputs: uint64 values, and the int32 count of bits by which their uint32 roots are shifted right. */
typedef struct {
  int32_t count;
} snug_square_root_params;

void snug_square_root(const snug_square_root_params *p, const snug_call *call);
