#include "dsp/winograd.h"

typedef struct {
  int8_t *top, *bottom; /* the second is NULL if that row is not wanted */
  int32_t columns;      /* that are wanted, or 0 if the whole tile is */
} snug_dsp_winograd_tile;

/* The parts of scratch. */
typedef struct {
  snug_dsp_winograd_tile *tiles;
  uint32_t *inputs, *filters;
  int8_t *spare; /* for a tile that is not wanted whole */
} snug_dsp_winograd_batch;

static void snug_dsp_winograd_ragged(const snug_dsp_winograd_params *params,
                                     const snug_dsp_winograd_tile *tile, const int8_t *spare,
                                     int32_t channel) {
  const int32_t channels = snug_dsp_min(params->output_channels - channel, 4);
  for (int32_t x = 0; x < (tile->columns ? tile->columns : 2); ++x) {
    for (int32_t at = x * params->output_channels, end = at + channels; at < end; ++at) {
      tile->top[channel + at] = spare[at];
      if (tile->bottom) tile->bottom[channel + at] = spare[4 + at];
    }
  }
}

static void snug_dsp_winograd_finish(const snug_dsp_winograd_params *params,
                                     const snug_dsp_winograd_batch *batch, int32_t count,
                                     const uint8_t *weights) {
  const int32_t depth = params->input_channels;
  uint32_t *const filters = batch->filters;
  for (int32_t channel = 0; channel < params->output_channels; channel += 4, weights += 64) {
    params->transform_filters(filters, weights);
    weights += 36 * depth;
    const int lacks_channels = channel + 4 > params->output_channels;
    const snug_dsp_winograd_tile *tile = batch->tiles;
    for (int32_t index = 0; index < count; ++index, ++tile) {
      const uint32_t *const sums = filters + 2 * depth + 4 * (index & 1);
      if (!(index & 1)) params->multiply(filters, batch->inputs + 8 * depth * index);
      if (tile->columns | lacks_channels) {
        params->transform_outputs(sums, weights, batch->spare, batch->spare + 4);
        snug_dsp_winograd_ragged(params, tile, batch->spare, channel);
      } else {
        params->transform_outputs(sums, weights, tile->top + channel, tile->bottom + channel);
      }
    }
  }
}

/* Points at four pixels of each row from `x` on. Any that reach into the padding are put together in `patch`.
 */
static inline void snug_dsp_winograd_gather(const snug_dsp_winograd_params *params, const int8_t *const *rows,
                                            int32_t x, int8_t *patch, const int8_t **starts) {
  const int32_t depth = params->input_channels;
  const int32_t first = x < 0 ? 0 : x, end = snug_dsp_min(x + 4, params->window.x.in);
  for (int32_t y = 0; y < 4; ++y, patch += 4 * depth) {
    if (rows[y] && end - first == 4) {
      starts[y] = rows[y] + x * depth;
      continue;
    }
    starts[y] = memset(patch, params->zero_point, 4 * (size_t)depth);
    if (rows[y] && first < end) {
      memcpy(patch + (first - x) * depth, rows[y] + first * depth, (size_t)((end - first) * depth));
    }
  }
}

void snug_dsp_winograd(const snug_dsp_winograd_params *params, const snug_call *call) {
  const snug_window *window = &params->window;
  const int32_t depth = params->input_channels, row_bytes = window->x.out * params->output_channels;
  snug_dsp_winograd_batch batch;
  batch.tiles = call->scratch;
  batch.inputs = (void *)(batch.tiles + params->most_tiles);
  batch.filters = batch.inputs + 8 * depth * params->most_tiles;
  batch.spare = (int8_t *)(batch.filters + 16 * (2 * depth + 8));
  int8_t *output = call->output;
  int32_t count = 0;
  for (int32_t row = call->first_row, end = row + call->row_count, height; row < end; row += height) {
    const int32_t image = row / window->y.out, y = row - image * window->y.out;
    height = snug_dsp_min(2, snug_dsp_min(end - row, window->y.out - y));
    const int8_t *rows[4], *starts[4];
    for (int32_t tap = 0, at = y - window->y.pad; tap < 4; ++tap, ++at) {
      const int is_read = tap < height + 2 && at >= 0 && at < window->y.in;
      rows[tap] = is_read ? snug_row(call, 0, image * window->y.in + at) : NULL;
    }
    for (int32_t x = 0; x < window->x.out; x += 2) {
      snug_dsp_winograd_tile *const tile = &batch.tiles[count];
      const int32_t columns = snug_dsp_min(2, window->x.out - x);
      tile->top = output + x * params->output_channels;
      tile->bottom = height == 2 ? tile->top + row_bytes : NULL;
      tile->columns = columns + height == 4 ? 0 : columns;
      snug_dsp_winograd_gather(params, rows, x - window->x.pad, (int8_t *)batch.filters, starts);
      params->transform_inputs(batch.inputs + 8 * depth * (count & ~1) + (count & 1), starts);
      if (++count < params->most_tiles) continue;
      snug_dsp_winograd_finish(params, &batch, count, call->weights);
      count = 0;
    }
    output += height * row_bytes;
  }
  if (count) snug_dsp_winograd_finish(params, &batch, count, call->weights);
}
