#include "common/matmul.h"

void snug_matmul(const snug_matmul_params *p, const snug_call *call) {
  int8_t *out = call->output;
  for (int32_t row = call->first_row, end = row + call->row_count; row < end;) {
    const int8_t *matrix = snug_row(call, 1, snug_walk_at(&p->second_rows, row));
    int32_t first_row = snug_walk_at(&p->first_rows, row);
    do {
      const int8_t *vector = snug_row(call, 0, first_row++);
      if (p->first_depth_step > 1) {
        int8_t *column = call->scratch;
        vector += row % p->first_depth_step;
        for (int32_t k = 0; k < p->depth; k++) column[k] = vector[k * p->first_depth_step];
        vector = column;
      }
      p->make_row(vector, matrix, out, p->depth, p->columns, &p->rule);
      out += p->columns;
      ++row;
    } while (row < end && row % p->sharing_rows != 0);
  }
}
