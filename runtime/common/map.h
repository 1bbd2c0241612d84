/* Makes an output from the elements of an input, one by one. Its counts are of the output's bytes. */
#pragma once

#include "common/call.h"

typedef void snug_map_loop(const void *input, int8_t *output, int32_t count, const uint8_t *weights);

typedef struct {
  snug_map_loop *loop;
  int32_t row_elements;
} snug_map_params;

void snug_map(const snug_map_params *p, const snug_call *call);
