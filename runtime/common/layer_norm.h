/* The layer or RMS normalisation of int8 vectors. Each value x becomes n = x * slope + offset, which has
 * `fraction_bits`, and then the byte ((n * gain >> 32) + bias) >> 12.
 * Weights: for each four channels, their 32-bit gains and then their biases. */
#pragma once

#include "common/fixed_point.h"
#include "common/moments.h"

typedef void snug_normalize_loop(const int8_t *input, int8_t *output, int32_t count, const uint8_t *weights,
                                 uint32_t slope, uint32_t offset);

typedef struct {
  snug_moments_loop *moments;
  snug_normalize_loop *normalize;
  int32_t row_vectors, depth;
  int32_t fraction_bits;
  int32_t centres; /* 0 leaves the mean in, for an RMS norm */
  int32_t zero_point;
  uint32_t epsilon_low, epsilon_high; /* times depth^2, in squared steps of 1/64 */
} snug_layer_norm_params;

void snug_layer_norm(const snug_layer_norm_params *p, const snug_call *call);
