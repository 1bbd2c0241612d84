/* Either half of an integer SVDF, by a routine that takes one item of the batch. */
#pragma once

#include "common/call.h"

typedef void snug_svdf_routine(const int8_t *input, int8_t *output, const uint8_t *weights);

typedef struct {
  snug_svdf_routine *routine;
  int32_t batch, input_bytes, output_bytes; /* of an item */
  int32_t dropped_bytes; /* unless 0, the output is first the second input without so many bytes */
} snug_svdf_items_params;

void snug_svdf_items(const snug_svdf_items_params *p, const snug_call *call);
