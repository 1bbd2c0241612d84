#pragma once

#include "common/call.h"

/* By how many bits all its int16 inputs can be shifted left; 0 for silence. */
typedef struct {
  int32_t count;
} snug_headroom_params;

void snug_headroom(const snug_headroom_params *p, const snug_call *call);
