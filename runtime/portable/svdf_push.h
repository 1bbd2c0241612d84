#pragma once

#include "portable/svdf.h"
#include "portable/tile_product.h"

/* What a loop in assembly has built in. */
typedef struct {
  snug_svdf size;
  snug_multiplier multiplier;
  int32_t zero_point;
} snug_svdf_rule;

/* Turns the sums of some filters into the newest values of their histories. */
typedef void snug_svdf_append(const uint32_t *sums, const uint8_t *biases, uint8_t *newest, int32_t filters,
                              const snug_svdf_rule *rule);

/* Weights: each filter's 32-bit share of the input's zero point, then the stage's. */
typedef struct {
  snug_svdf_append *append;
  snug_svdf_rule rule;
  int32_t tile_filters;
  snug_stage product;
} snug_svdf_push_params;

void snug_svdf_push(const snug_svdf_push_params *p, const snug_call *call);
