#pragma once

#include "portable/rank.h"

/* Inputs: scores, and an item for each unless item_bytes is 0. A row has `row_vectors` whole vectors, or one
 * `fold`th of one. An output row has the best scores of those vectors, their indices, and their items. */
typedef struct {
  int32_t type, sign, kept;
  int32_t row_vectors, row_depth, fold;
  int32_t score_bytes, item_bytes;
  int32_t indices_at, items_at, record_bytes;
} snug_top_k_params;

void snug_top_k(const snug_top_k_params *p, const snug_call *call);
