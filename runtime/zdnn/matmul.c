#include "zdnn/matmul.h"

void snug_zdnn_matmul(const snug_zdnn_matmul_params *p, const snug_call *call) {
  const size_t pitch = snug_strip_bytes(p->depth);
  const size_t matrix_bytes = ((size_t)p->columns + SNUG_STICK_CELLS - 1) / SNUG_STICK_CELLS * pitch;
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += p->columns) {
    const float *first = (const void *)snug_row(call, 0, snug_walk_at(&p->first_rows, row));
    const uint8_t *matrix = call->weights + (size_t)snug_walk_at(&p->matrices, row) * matrix_bytes;
    memset(out, 0, (size_t)p->columns * sizeof *out);
    for (int32_t column = 0; column < p->columns; column += SNUG_STICK_CELLS) {
      const int32_t count = p->columns - column < SNUG_STICK_CELLS ? p->columns - column : SNUG_STICK_CELLS;
      snug_add_columns(out + column, count, snug_column(matrix, pitch, column),
                       first + row % p->first_depth_step, p->depth, p->first_depth_step);
    }
  }
}
