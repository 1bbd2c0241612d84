#include "s16/spread_pairs.h"

void snug_spread_pairs(const snug_spread_pairs_params *p, const snug_call *call) {
  int8_t *output = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *first_row = snug_row(call, 0, snug_walk_at(&p->first.rows, row));
    const int8_t *second_row = snug_row(call, 1, snug_walk_at(&p->second.rows, row));
    for (int32_t block = 0; block < p->blocks; block++) {
      const int8_t *first = first_row + snug_walk_at(&p->first.blocks, block);
      const int8_t *second = second_row + snug_walk_at(&p->second.blocks, block);
      for (int32_t run = 0; run < p->runs; run++, output += p->run_bytes) {
        p->loop(first + run * p->first.step_bytes, second + run * p->second.step_bytes, output, p->run_bytes,
                call->weights);
      }
    }
  }
}
