#include "floats/pointwise.h"

void snug_float_pointwise(const snug_float_pointwise_params *p, const snug_call *call) {
  const int32_t pixel_bytes = p->panels.pixel_bytes, out_bytes = 4 * p->panels.outputs;
  snug_stretch all;
  snug_float_tile tile = {&all,
                          &all + 1,
                          call->weights + p->panels_offset,
                          call->output,
                          out_bytes,
                          0,
                          0,
                          (const void *)call->weights,
                          0,
                          call->scratch};
  all.first_step = 0, all.steps = p->panels.depth;

  for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {
    const int8_t *in = snug_row(call, 0, row);
    rows = snug_adjacent_rows(call, 0, row, end - row);
    for (int32_t left = rows * p->row_pixels; left > 0; left -= tile.pixels) {
      snug_tile_function *const run = snug_size_tile(&tile, &p->panels, left);
      for (int32_t i = 0; i < tile.pixels; i++, in += pixel_bytes) all.inputs[i] = in;
      run(&tile, &p->panels);
      tile.out = snug_floats_after(tile.out, tile.pixels * out_bytes);
    }
  }
}
