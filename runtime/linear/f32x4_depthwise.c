#include "linear/f32x4_depthwise.h"

enum { SNUG_F32X4_KNOWN_LINES = 8, SNUG_F32X4_BLOCK = 4 };

/* One output pixel. The input rows of its first taps are looked up once for the whole row. */
typedef struct {
  snug_taps rows, columns;
  const int8_t *lines[SNUG_F32X4_KNOWN_LINES];
  snug_f32x4_value *out;
} snug_f32x4_pixel;

/* `vectors` vectors, a constant number, of `lanes` channels each. */
SNUG_TILE_FUNCTION void snug_f32x4_depthwise_block(const snug_f32x4_depthwise_params *p,
                                                   const snug_call *call, const snug_f32x4_pixel *pixel,
                                                   int32_t channel, int vectors, int32_t lanes) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const int32_t channels = p->channels, taps = pixel->columns.end - pixel->columns.first;
  const snug_f32x4_record *records = (const snug_f32x4_record *)(const void *)call->weights + channel;
  const snug_f32x4_weight *filter = (const void *)(records - channel + channels);
  const snug_f32x4_rule rule = p->rule;
  const snug_f32x4_sums zero = {0};
  snug_f32x4_sums sums[SNUG_F32X4_BLOCK];
  (void)lanes;

  SNUG_TILE_LOOP
  for (int v = 0; v < vectors; v++) sums[v] = zero;
  for (int32_t ty = pixel->rows.first; ty < pixel->rows.end; ty++) {
    const snug_f32x4_value *line =
        (const void *)(ty < SNUG_F32X4_KNOWN_LINES
                           ? pixel->lines[ty]
                           : snug_row(call, 0, pixel->rows.origin + ty * y->dilation));
    int32_t input = (pixel->columns.origin + pixel->columns.first * x->dilation) * channels + channel;
    int32_t weight = (ty * x->size + pixel->columns.first) * channels + channel;
    for (int32_t left = taps; left > 0; left--, input += x->dilation * channels, weight += channels) {
      SNUG_TILE_LOOP
      for (int v = 0; v < vectors; v++) {
        const int at = v * SNUG_F32X4_LANES;
        const snug_f32x4_factors factors = snug_f32x4_weights(filter + weight + at, records + at);
        sums[v] += factors * snug_f32x4_inputs(line + input + at, lanes, rule);
      }
    }
  }
  SNUG_TILE_LOOP
  for (int v = 0; v < vectors; v++) {
    const int at = v * SNUG_F32X4_LANES;
    snug_f32x4_finish(pixel->out + channel + at, sums[v], lanes, records + at, rule);
  }
}

void snug_f32x4_depthwise(const snug_f32x4_depthwise_params *p, const snug_call *call) {
  enum { LANES = SNUG_F32X4_LANES, BLOCK = SNUG_F32X4_BLOCK * LANES };
  snug_f32x4_pixel pixel;
  pixel.out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    pixel.rows = snug_row_taps(&p->window, row);
    for (int32_t ty = pixel.rows.first; ty < pixel.rows.end && ty < SNUG_F32X4_KNOWN_LINES; ty++) {
      pixel.lines[ty] = snug_row(call, 0, pixel.rows.origin + ty * p->window.y.dilation);
    }
    for (int32_t column = 0; column < p->window.x.out; column++, pixel.out += p->channels) {
      int32_t channel = 0;
      pixel.columns = snug_taps_at(&p->window.x, column);
      for (; channel + BLOCK <= p->channels; channel += BLOCK) {
        snug_f32x4_depthwise_block(p, call, &pixel, channel, SNUG_F32X4_BLOCK, LANES);
      }
      for (; channel < p->channels; channel += LANES) {
        snug_f32x4_depthwise_block(p, call, &pixel, channel, 1, p->channels - channel);
      }
    }
  }
}
