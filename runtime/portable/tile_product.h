/* A matrix times an int8 vector, a tile of the matrix's rows at a time. The work is done by the target's
 * kernel for a dense layer whose input arrives in rows: each tile is one of those rows, and all are the same
 * vector. */
#pragma once

#include "common/stage.h"

enum { SNUG_SUMS_ON_STACK = 32 };

static inline void snug_tile_product(const snug_stage *stage, const snug_call *call, void *scratch,
                                     int32_t tile, const void *vector, uint32_t *sums, int32_t count) {
  static const snug_rows every_row = {.row_bytes = 0};
  const uint8_t *memory = vector;
  const snug_call inner = {.memories = &memory,
                           .inputs = &every_row,
                           .output = sums,
                           .scratch = scratch,
                           .weights = call->weights + stage->weights,
                           .first_row = tile,
                           .row_count = 1};
  /* The sums have room for a multiple of four. A call of memset would take longer. */
  for (int32_t i = 0; tile > 0 && i < count; i += 4) sums[i] = sums[i + 1] = sums[i + 2] = sums[i + 3] = 0;
  stage->run(stage->params, &inner);
}
