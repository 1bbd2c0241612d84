#include "floats/matmul.h"

#include "typed/lanes.h"

enum { SNUG_MATMUL_SUMS = 4 };

/* A constant number of vectors along a row, of `count` columns each. */
SNUG_TILE_FUNCTION void snug_sum_columns(const snug_float_matmul_params *p, float *out, const float *first,
                                         const float *second, int vectors, int32_t count) {
  snug_lanes sums[SNUG_MATMUL_SUMS];
  SNUG_TILE_LOOP
  for (int v = 0; v < vectors; v++) sums[v] = snug_splat(0.0f);
  for (int32_t k = 0; k < p->depth; k++) {
    const float *line = second + k * p->columns;
    SNUG_TILE_LOOP
    for (int v = 0; v < vectors; v++)
      sums[v] = snug_add_multiple(sums[v], snug_load_floats(line + v * SNUG_LANES, count),
                                  first[k * p->first_depth_step]);
  }
  SNUG_TILE_LOOP
  for (int v = 0; v < vectors; v++) snug_store_floats(out + v * SNUG_LANES, sums[v], count);
}

/* A constant number of columns, with vectors along the depth. */
SNUG_TILE_FUNCTION void snug_dot_columns(int32_t depth, float *out, const float *first, const float *second,
                                         int columns) {
  snug_lanes sums[SNUG_MATMUL_SUMS];
  SNUG_TILE_LOOP
  for (int c = 0; c < columns; c++) sums[c] = snug_splat(0.0f);
  for (int32_t k = 0; k < depth; k += SNUG_LANES) {
    const snug_lanes x = snug_load_floats(first + k, depth - k);
    SNUG_TILE_LOOP
    for (int c = 0; c < columns; c++)
      sums[c] = snug_add_product(sums[c], x, snug_load_floats(second + c * depth + k, depth - k));
  }
  SNUG_TILE_LOOP
  for (int c = 0; c < columns; c++) out[c] = snug_sum_of_lanes(sums[c]);
}

void snug_float_matmul(const snug_float_matmul_params *p, const snug_call *call) {
  const int32_t columns = p->columns, depth = p->depth;
  const float *biases = (const void *)call->weights;
  const snug_f32_range range = p->range;
  float *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += columns) {
    const float *first = (const void *)snug_row(call, 0, snug_walk_at(&p->first_rows, row));
    const float *second = (const void *)snug_row(call, 1, snug_walk_at(&p->second_rows, row));
    int32_t c = 0;
    first += row % p->first_depth_step;
    if (p->transposes_second) {
      for (; c <= columns - SNUG_MATMUL_SUMS; c += SNUG_MATMUL_SUMS)
        snug_dot_columns(depth, out + c, first, second + c * depth, SNUG_MATMUL_SUMS);
      for (; c < columns; c++) snug_dot_columns(depth, out + c, first, second + c * depth, 1);
    } else {
      for (; c <= columns - SNUG_MATMUL_SUMS * SNUG_LANES; c += SNUG_MATMUL_SUMS * SNUG_LANES)
        snug_sum_columns(p, out + c, first, second + c, SNUG_MATMUL_SUMS, SNUG_LANES);
      for (; c < columns; c += SNUG_LANES) snug_sum_columns(p, out + c, first, second + c, 1, columns - c);
    }
    if (!p->has_biases && range.min == -INFINITY && range.max == INFINITY) continue;
    SNUG_FOR_LANES(i, n, columns, {
      const snug_lanes x = snug_load_floats(out + i, n);
      snug_store_floats(
          out + i,
          snug_clip_lanes(p->has_biases ? x + snug_load_floats(biases + i, n) : x, range.min, range.max), n);
    });
  }
}
