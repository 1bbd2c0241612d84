#include "floats/dense_rows.h"

void snug_float_dense_rows(const snug_float_dense_rows_params *p, const snug_call *call) {
  float *const sums = call->output;
  snug_stretch some;
  snug_float_tile tile = {&some, &some + 1, call->weights, sums, 0, 0, 0, NULL, 0, sums + p->panels.outputs};
  snug_tile_function *const run = snug_size_tile(&tile, &p->panels, 1);
  for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {
    rows = snug_adjacent_rows(call, 0, row, end - row);
    tile.done_steps = some.first_step = row * p->row_depth;
    some.steps = rows * p->row_depth;
    some.inputs[0] = snug_row(call, 0, row);
    run(&tile, &p->panels);
  }
}

void snug_float_dense_sums(const snug_float_dense_sums_params *p, const snug_call *call) {
  const snug_float_tile tile = {NULL, NULL, call->weights, call->output, 0, 0, 1, (const void *)call->weights,
                                1,    NULL};
  memcpy(call->output, snug_row(call, 0, 0), (size_t)p->panels.outputs * sizeof(float));
  p->panels.tiles[0](&tile, &p->panels);
}
