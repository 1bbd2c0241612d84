#include "neon/depthwise.h"

/* The taps of a 3x3 window, which stay in registers from pixel to pixel. */
enum { SNUG_HELD_TAPS = 9 };

SNUG_TILE_FUNCTION int8x16_t snug_load_channels(const int8_t *from, int lanes) {
  return lanes == 16 ? vld1q_s8(from) : vcombine_s8(vld1_s8(from), vdup_n_s8(0));
}

SNUG_TILE_FUNCTION snug_eight snug_subtract_eight(snug_eight sums, int16x8_t x) {
  const snug_eight less = {vsubw_s16(sums.low, vget_low_s16(x)), vsubw_high_s16(sums.high, x)};
  return less;
}

/* Two products of bytes can make 32768, so it is their negative that fits 16 bits. */
SNUG_TILE_FUNCTION void snug_add_two_taps(snug_eight *sums, int8x16_t a, int8x16_t a_weights, int8x16_t b,
                                          int8x16_t b_weights, int lanes) {
  const int16x8_t zero = vdupq_n_s16(0);
  const int16x8_t low = vmlsl_s8(zero, vget_low_s8(a), vget_low_s8(a_weights));
  sums[0] = snug_subtract_eight(sums[0], vmlsl_s8(low, vget_low_s8(b), vget_low_s8(b_weights)));
  if (lanes == 16)
    sums[1] = snug_subtract_eight(sums[1], vmlsl_high_s8(vmlsl_high_s8(zero, a, a_weights), b, b_weights));
}

/* The last three are constants. The last block of channels moves back to end where they do. */
SNUG_TILE_FUNCTION void snug_neon_filter(const snug_patches *patches, int8_t *out, int32_t pixels, int lanes,
                                         int holds_taps, int is_simple) {
  const ptrdiff_t channels = patches->channels, taps = patches->run_count;
  const ptrdiff_t step = patches->step_bytes, out_step = patches->out_step_bytes;
  const snug_lane_limits limits = snug_spread_limits(patches->limits);
  const snug_channel_arrays arrays = snug_arrays_from(patches, 0);
  const int8_t *const *const runs = patches->runs, *const filters = snug_filters_of(patches);
  const int8_t *in[SNUG_HELD_TAPS];
  SNUG_TILE_LOOP
  for (int tap = 0; tap < SNUG_HELD_TAPS; tap++) in[tap] = holds_taps ? runs[tap] : NULL;

  for (ptrdiff_t next = 0; next < channels; next += lanes) {
    const ptrdiff_t channel = next + lanes <= channels ? next : channels - lanes, upper = channel + lanes - 8;
    const snug_lane_scales low = snug_load_scales(arrays, channel), high = snug_load_scales(arrays, upper);
    const snug_eight biases[2] = {snug_load_eight(arrays.biases + 4 * channel),
                                  snug_load_eight(arrays.biases + 4 * upper)};
    int8x16_t held[SNUG_HELD_TAPS];
    SNUG_TILE_LOOP
    for (int tap = 0; tap < SNUG_HELD_TAPS; tap++)
      held[tap] = snug_load_channels(filters + (holds_taps ? tap * channels : 0) + channel, lanes);

    ptrdiff_t at = channel, to = channel;
    for (int32_t left = pixels; left > 0; left--, at += step, to += out_step) {
      snug_eight sums[2] = {biases[0], biases[1]};
      if (holds_taps) {
        snug_add_one_tap(sums, snug_load_channels(in[0] + at, lanes), held[0], lanes);
        SNUG_TILE_LOOP
        for (int tap = 1; tap < SNUG_HELD_TAPS; tap += 2) {
          snug_add_two_taps(sums, snug_load_channels(in[tap] + at, lanes), held[tap],
                            snug_load_channels(in[tap + 1] + at, lanes), held[tap + 1], lanes);
        }
      } else {
        if (taps & 1) snug_add_one_tap(sums, snug_load_channels(runs[0] + at, lanes), held[0], lanes);
        for (ptrdiff_t tap = taps & 1; tap < taps; tap += 2) {
          const int8_t *weights = filters + tap * channels + channel;
          snug_add_two_taps(sums, snug_load_channels(runs[tap] + at, lanes),
                            snug_load_channels(weights, lanes), snug_load_channels(runs[tap + 1] + at, lanes),
                            snug_load_channels(weights + channels, lanes), lanes);
        }
      }
      const int16x8_t values = snug_rescale_eight(sums[0], low, is_simple);
      if (lanes == 16) {
        vst1q_s8(out + to,
                 snug_saturate_sixteen(values, snug_rescale_eight(sums[1], high, is_simple), limits));
      } else {
        vst1_s8(out + to, snug_saturate_eight(values, limits));
      }
    }
  }
}

SNUG_TILE_FUNCTION void snug_neon_filter_lanes(const snug_patches *patches, int8_t *out, int32_t pixels,
                                               int lanes) {
  if (patches->run_count != SNUG_HELD_TAPS) {
    snug_neon_filter(patches, out, pixels, lanes, 0, 0);
  } else if (patches->is_simple) {
    snug_neon_filter(patches, out, pixels, lanes, 1, 1);
  } else {
    snug_neon_filter(patches, out, pixels, lanes, 1, 0);
  }
}

void snug_neon_depthwise(const snug_patches *patches, int8_t *out, int32_t pixels) {
  if (patches->channels >= 16) {
    snug_neon_filter_lanes(patches, out, pixels, 16);
  } else {
    snug_neon_filter_lanes(patches, out, pixels, 8);
  }
}
