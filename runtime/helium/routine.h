#pragma once

#include "common/call.h"

/* Assembly for one shape of layer, which makes `pixels` evenly spaced output pixels: at least one. */
typedef void snug_routine(const void *input, int8_t *output, const uint8_t *weights, int32_t pixels);

/* A layer may be cut into equal slices of channels, each with its own call of the routine. */
typedef struct {
  int32_t count;
  int32_t input_bytes, output_bytes, weight_bytes; /* from one slice to the next */
} snug_slices;
