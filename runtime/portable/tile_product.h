/* A matrix times an int8 vector, a tile of the matrix's rows at a time. The work is done by the target's
 * kernel for a dense layer whose input arrives in rows: each tile is one of those rows, and all are the same
 * vector. */
#pragma once

#include "common/stage.h"

/* The stage's scratch follows the sums. */
static inline void snug_tile_product(const snug_stage *stage, const snug_call *call, int32_t tile,
                                     const void *vector, uint32_t *sums, int32_t count) {
  static const snug_rows every_row = {.row_bytes = 0};
  const uint8_t *memory = vector;
  const snug_call inner = {.memories = &memory,
                           .inputs = &every_row,
                           .output = sums,
                           .scratch = sums + count,
                           .weights = call->weights + stage->weights,
                           .first_row = tile,
                           .row_count = 1};
  if (tile > 0) memset(sums, 0, (size_t)count * sizeof *sums);
  stage->run(stage->params, &inner);
}
