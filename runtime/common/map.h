/* Makes one byte from each element of an input. */
#pragma once

#include "common/call.h"

typedef void snug_map_loop(const void *input, int8_t *output, int32_t count, const uint8_t *weights);

typedef struct {
  snug_map_loop *loop;
  int32_t row_elements;
} snug_map_params;

void snug_map(const snug_map_params *p, const snug_call *call);
