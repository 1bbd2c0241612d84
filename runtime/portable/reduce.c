#include "portable/reduce.h"

void snug_reduce(const snug_reduce_params *p, const snug_call *call) {
  const int32_t width = p->width, block_bytes = p->height * width;
  int32_t *results = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    if (row % p->fold == 0) {
      if (row != call->first_row) results += p->row_results;
      for (int32_t i = 0; i < p->row_results; i++) results[i] = p->takes_maximum ? INT8_MIN : 0;
    }
    for (int32_t block = 0; block < p->blocks; block++, in += block_bytes) {
      int32_t *target = results + snug_walk_at(&p->targets, block);
      if (p->takes_maximum) {
        for (int32_t at = 0; at < block_bytes; at += width) {
          for (int32_t i = 0; i < width; i++) target[i] = in[at + i] > target[i] ? in[at + i] : target[i];
        }
      } else {
        for (int32_t at = 0; at < block_bytes; at += width) {
          for (int32_t i = 0; i < width; i++)
            target[i] = (int32_t)((uint32_t)target[i] + (uint32_t)in[at + i]);
        }
      }
    }
  }
}
