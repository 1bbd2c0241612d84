#include "linear/f32x4_matmul.h"

void snug_f32x4_matmul(const snug_f32x4_matmul_params *p, const snug_call *call) {
  const snug_f32x4_record *records = (const void *)call->weights;
  const snug_f32x4_rule rule = p->rule;
  snug_f32x4_value *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += p->columns) {
    const snug_f32x4_value *first = (const void *)snug_row(call, 0, snug_walk_at(&p->first_rows, row));
    const snug_f32x4_weight *second = (const void *)snug_row(call, 1, snug_walk_at(&p->second_rows, row));
    first += row % p->first_depth_step;
    for (int32_t column = 0; column < p->columns; column += SNUG_F32X4_VECTORS) {
      int32_t columns[SNUG_F32X4_VECTORS]; /* past the end, the last one again */
      snug_f32x4_sums totals[SNUG_F32X4_VECTORS] = {0};
      SNUG_TILE_LOOP
      for (int v = 0; v < SNUG_F32X4_VECTORS; v++)
        columns[v] = column + v < p->columns ? column + v : p->columns - 1;
      for (int32_t k = 0; k < p->depth;) {
        const int32_t block_end = p->depth - k < SNUG_BLOCK_PRODUCTS ? p->depth : k + SNUG_BLOCK_PRODUCTS;
        snug_f32x4_sums sums[SNUG_F32X4_VECTORS] = {0};
        for (; k < block_end; k++) {
          const snug_f32x4_factors input = snug_f32x4_input(first + k * p->first_depth_step, rule);
          const snug_f32x4_weight *weights = second + k * p->second_depth_step;
          SNUG_TILE_LOOP
          for (int v = 0; v < SNUG_F32X4_VECTORS; v++) {
            sums[v] += input * snug_f32x4_weights(weights + columns[v] * p->second_column_step,
                                                  records + columns[v] * p->record_step);
          }
        }
        SNUG_TILE_LOOP
        for (int v = 0; v < SNUG_F32X4_VECTORS; v++) totals[v] += sums[v];
      }
      SNUG_TILE_LOOP
      for (int v = 0; v < SNUG_F32X4_VECTORS; v++) {
        snug_f32x4_finish(out + columns[v], totals[v], 1, records + columns[v] * p->record_step, rule);
      }
    }
  }
}
