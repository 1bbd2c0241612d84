#include "neon/spread_depthwise.h"

typedef struct {
  int32_t biases[16], fractions[16];
  int8_t exponents[16];
  uint8_t inputs[16], weights[16]; /* places in a vector that is loaded */
} snug_lane_table;

/* For `width` channels from `first` on, of `pixels` pixels. Weights are loaded so as to end at the last of
 * those channels, which never reads beyond the filters. */
static void snug_fill_lane_table(snug_lane_table *table, const snug_patches *patches, int32_t first,
                                 int32_t width, int32_t pixels) {
  const snug_channel_arrays at = snug_arrays_from(patches, first);
  const int32_t copies = patches->channels / patches->run_bytes;
  memset(table, 0, sizeof *table);
  for (int32_t i = 0; i < width; i++) {
    for (int32_t pixel = 0, lane = i; pixel < pixels; pixel++, lane += width) {
      table->biases[lane] = snug_load_aligned_s32(at.biases + 4 * (ptrdiff_t)i);
      table->fractions[lane] = snug_load_aligned_s32(at.fractions + 4 * (ptrdiff_t)i);
      table->exponents[lane] = at.exponents[i];
      table->inputs[lane] = (uint8_t)(pixel * patches->step_bytes + (first + i) / copies - first / copies);
      table->weights[lane] = (uint8_t)(16 - width + i);
    }
  }
}

/* Each tap is `bytes` bytes from `at` on. */
SNUG_TILE_FUNCTION void snug_add_spread_taps(snug_eight *sums, const snug_patches *patches,
                                             const int8_t *weights, uint8x16_t of_weights, ptrdiff_t at,
                                             int32_t bytes, uint8x16_t of_inputs) {
  for (ptrdiff_t tap = 0; tap < patches->run_count; tap++) {
    const int8x16_t x = vqtbl1q_s8(snug_load_bytes(patches->runs[tap] + at, bytes), of_inputs);
    snug_add_one_tap(sums, x, vqtbl1q_s8(vld1q_s8(weights + tap * patches->channels), of_weights), 16);
  }
}

void snug_neon_spread_depthwise(const snug_patches *patches, int8_t *out, int32_t pixels) {
  const int32_t channels = patches->channels, inputs = patches->run_bytes, step = patches->step_bytes;
  const ptrdiff_t in_end = (ptrdiff_t)(pixels - 1) * step + inputs, out_end = (ptrdiff_t)pixels * channels;
  const snug_lane_limits limits = snug_spread_limits(patches->limits);
  int32_t at_once = 1;
  while (at_once < pixels && (at_once + 1) * channels <= 16 && at_once * step + inputs <= 16) at_once++;

  for (int32_t first = 0; first < channels; first += 16) {
    const int32_t width = channels - first < 16 ? channels - first : 16;
    snug_lane_table table;
    snug_fill_lane_table(&table, patches, first, width, at_once);
    const snug_channel_arrays lanes = {(const uint8_t *)table.biases, (const uint8_t *)table.fractions,
                                       table.exponents};
    const snug_lane_scales low = snug_load_scales(lanes, 0), high = snug_load_scales(lanes, 8);
    const uint8x16_t of_inputs = vld1q_u8(table.inputs), of_weights = vld1q_u8(table.weights);
    const int8_t *const weights = snug_filters_of(patches) + first + width - 16;
    for (ptrdiff_t pixel = 0; pixel < pixels; pixel += at_once) {
      const ptrdiff_t at = pixel * step + first / (channels / inputs), to = pixel * channels + first;
      snug_eight sums[2] = {snug_load_eight(lanes.biases), snug_load_eight(lanes.biases + 32)};
      if (in_end >= 16) {
        const ptrdiff_t back = at + 16 > in_end ? at + 16 - in_end : 0; /* so as to end where the inputs do */
        snug_add_spread_taps(sums, patches, weights, of_weights, at - back, 16,
                             vaddq_u8(of_inputs, vdupq_n_u8((uint8_t)back)));
      } else {
        snug_add_spread_taps(sums, patches, weights, of_weights, at, (int32_t)(in_end - at), of_inputs);
      }
      /* Spare lanes may go where later pixels will. */
      const ptrdiff_t room = channels <= 16 ? out_end - to : width;
      snug_store_bytes(out + to,
                       snug_saturate_sixteen(snug_rescale_eight(sums[0], low, 0),
                                             snug_rescale_eight(sums[1], high, 0), limits),
                       room < 16 ? (int32_t)room : 16);
    }
  }
}
