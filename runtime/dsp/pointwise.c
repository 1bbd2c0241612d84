#include "dsp/pointwise.h"

typedef struct {
  const int8_t *a, *b;
  int32_t overlap;
} snug_dsp_points;

static inline void snug_dsp_fill_points(const void *pixels, int32_t first, int32_t count, uint32_t *panel) {
  const snug_dsp_points *points = pixels;
  snug_dsp_widen(panel, points->a, points->b, points->overlap, first, count);
}

void snug_dsp_pointwise(const snug_dsp_pointwise_params *params, const snug_call *call) {
  const snug_dsp_product *product = &params->product;
  int32_t sums[SNUG_DSP_TOTALS + 2 * SNUG_DSP_BLOCK_CHANNELS];
  snug_dsp_pass pass = snug_dsp_whole_pass(product, call->scratch, sums + SNUG_DSP_TOTALS);
  snug_dsp_points points = {NULL, NULL, params->overlap};
  int8_t *output = call->output;
  const int32_t end_row = call->first_row + call->row_count;
  for (int32_t row = call->first_row; row < end_row;) {
    int32_t input_row = row, rows = 1;
    if (params->flat) {
      rows = snug_adjacent_rows(call, 0, row, end_row - row);
    } else {
      input_row = row / params->output_height * params->input_height;
      input_row += row % params->output_height * params->row_stride;
    }
    const int8_t *input = snug_row(call, 0, input_row);
    row += rows;
    for (int32_t left = rows * params->output_width; left > 0; --left, input += params->step_bytes) {
      const snug_dsp_phases *phases = &product->pair;
      if (!points.a) {
        points.a = input;
        if (left > 1) {
          --left, input += params->step_bytes;
        } else if (row < end_row) {
          break; /* its partner is in the next row */
        } else {
          phases = &product->single;
        }
      }
      points.b = input;
      snug_dsp_multiply(product, phases, snug_dsp_fill_points, &points, &pass, call->weights, output);
      points.a = NULL;
      output += 2 * product->pixel_bytes;
    }
  }
}
