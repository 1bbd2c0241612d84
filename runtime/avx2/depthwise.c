#include "avx2/depthwise.h"

enum { SNUG_TAP_BYTES = 2 * SNUG_AVX2_LANES };

#ifdef __AVX2__

static inline snug_lane_bytes snug_spread_lanes(snug_lane_bytes inputs, const uint8_t *sources) {
  return _mm_shuffle_epi8(inputs, snug_load_128(sources));
}

static inline snug_lane_sums snug_add_taps(snug_lane_sums sums, snug_lane_bytes first, snug_lane_bytes second,
                                           const uint8_t *weights) {
  const __m256i a = _mm256_cvtepi8_epi16(first), b = _mm256_cvtepi8_epi16(second);
  const __m256i low = _mm256_madd_epi16(_mm256_unpacklo_epi16(a, b), snug_load_256(weights));
  const __m256i high = _mm256_madd_epi16(_mm256_unpackhi_epi16(a, b), snug_load_256(weights + 32));
  sums.low = _mm256_add_epi32(sums.low, low);
  sums.high = _mm256_add_epi32(sums.high, high);
  return sums;
}

#else

static inline snug_lane_bytes snug_spread_lanes(snug_lane_bytes inputs, const uint8_t *sources) {
  snug_lane_bytes spread;
  for (int32_t channel = 0; channel < SNUG_AVX2_LANES; channel++)
    spread.channels[channel] = inputs.channels[sources[channel]];
  return spread;
}

static inline snug_lane_bytes snug_in_lane_order(snug_lane_bytes bytes) {
  snug_lane_bytes lanes = bytes;
  memcpy(lanes.channels + 4, bytes.channels + 8, 4);
  memcpy(lanes.channels + 8, bytes.channels + 4, 4);
  return lanes;
}

static inline snug_lane_sums snug_add_taps(snug_lane_sums sums, snug_lane_bytes first, snug_lane_bytes second,
                                           const uint8_t *weights) {
  const snug_lane_bytes a = snug_in_lane_order(first), b = snug_in_lane_order(second);
  for (ptrdiff_t lane = 0; lane < SNUG_AVX2_LANES; lane++) {
    const int32_t pair = snug_load_s32(weights + 4 * lane);
    sums.lanes[lane] +=
        (uint32_t)(a.channels[lane] * (int16_t)pair + b.channels[lane] * (int16_t)(pair >> 16));
  }
  return sums;
}

#endif

/* Every channel of `count` outputs, where each block reads sixteen inputs as they lie. */
static void snug_depthwise_run(const snug_patches *p, int8_t *out, int32_t count) {
  const int8_t *const *const table = p->runs;
  const uint8_t *record = p->weights;
  const int32_t channels = p->channels;
  const ptrdiff_t taps = p->run_count, step = p->step_bytes;
  const snug_limits limits = p->limits;
  for (int32_t block = 0; block * SNUG_AVX2_LANES < channels; block++) {
    const uint8_t *weights = record + SNUG_RECORD_BYTES + SNUG_AVX2_LANES;
    const ptrdiff_t start = snug_block_start(block, channels);
    for (ptrdiff_t i = 0, at = start; i < count; i++, at += step) {
      snug_lane_sums sums = snug_start_lanes(record);
      ptrdiff_t tap = 0;
      for (; tap + 1 < taps; tap += 2) {
        sums = snug_add_taps(sums, snug_load_lanes(table[tap] + at, SNUG_AVX2_LANES),
                             snug_load_lanes(table[tap + 1] + at, SNUG_AVX2_LANES),
                             weights + tap * SNUG_TAP_BYTES);
      }
      if (tap < taps) {
        const snug_lane_bytes last = snug_load_lanes(table[tap] + at, SNUG_AVX2_LANES);
        sums = snug_add_taps(sums, last, last, weights + tap * SNUG_TAP_BYTES);
      }
      snug_finish_lanes(out + i * channels + start, SNUG_AVX2_LANES, sums, record, limits);
    }
    record = weights + (taps + taps % 2) * SNUG_TAP_BYTES;
  }
}

/* The same where a block reads fewer: the layer is narrow, or each input has several outputs. */
static void snug_depthwise_spread_run(const snug_patches *p, int8_t *out, int32_t count) {
  const int8_t *const *const table = p->runs;
  const uint8_t *record = p->weights;
  const int32_t channels = p->channels, copies = channels / p->run_bytes;
  const int32_t lanes = snug_lesser(channels, SNUG_AVX2_LANES);
  const ptrdiff_t taps = p->run_count, step = p->step_bytes;
  const snug_limits limits = p->limits;
  for (int32_t block = 0; block * SNUG_AVX2_LANES < channels; block++) {
    const uint8_t *sources = record + SNUG_RECORD_BYTES, *weights = sources + SNUG_AVX2_LANES;
    const int32_t start = snug_block_start(block, channels), inputs = sources[lanes - 1] + 1;
    for (ptrdiff_t i = 0, at = start / copies; i < count; i++, at += step) {
      /* A whole load is quicker, and safe while it ends within what later outputs read. */
      const int32_t loaded = (count - 1 - i) * step + inputs >= SNUG_AVX2_LANES ? SNUG_AVX2_LANES : inputs;
      snug_lane_sums sums = snug_start_lanes(record);
      for (ptrdiff_t tap = 0; tap < taps; tap += 2) {
        sums = snug_add_taps(
            sums, snug_spread_lanes(snug_load_lanes(table[tap] + at, loaded), sources),
            snug_spread_lanes(snug_load_lanes(table[tap + 1 < taps ? tap + 1 : tap] + at, loaded), sources),
            weights + tap * SNUG_TAP_BYTES);
      }
      snug_finish_lanes(out + i * channels + start, lanes, sums, record, limits);
    }
    record = weights + (taps + taps % 2) * SNUG_TAP_BYTES;
  }
}

void snug_avx2_depthwise(const snug_patches *patches, int8_t *out, int32_t pixels) {
  const int spreads = patches->run_bytes < SNUG_AVX2_LANES || patches->run_bytes != patches->channels;
  (spreads ? snug_depthwise_spread_run : snug_depthwise_run)(patches, out, pixels);
}
