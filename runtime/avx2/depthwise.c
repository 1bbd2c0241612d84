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

/* Fills the table for one output, and returns how many outputs from there on can share it. */
static int32_t snug_find_taps(const snug_avx2_depthwise_params *p, const snug_call *call, snug_taps rows,
                              int32_t column, const int8_t **table) {
  const snug_axis y = p->window.y, x = p->window.x;
  const snug_taps columns = snug_taps_at(&x, column);
  const int is_padded = rows.end - rows.first < y.size || columns.end - columns.first < x.size;
  for (int32_t tap = 0; is_padded && tap < p->taps; tap++) table[tap] = (const int8_t *)call->weights;
  for (int32_t ty = rows.first; ty < rows.end; ty++) {
    const int8_t *line = snug_row(call, 0, rows.origin + ty * y.dilation);
    for (int32_t tx = columns.first; tx < columns.end; tx++) {
      table[ty * x.size + tx] = line + (columns.origin + tx * x.dilation) * p->in_channels;
    }
  }
  if (y.size * x.size < p->taps) table[p->taps - 1] = table[0];
  if (is_padded) return 1;
  return snug_lesser(x.out - column, (x.in - 1 - (x.size - 1) * x.dilation - columns.origin) / x.stride + 1);
}

/* Every channel of `count` outputs, where each block reads sixteen inputs as they lie. */
static void snug_depthwise_run(const snug_avx2_depthwise_params *p, const uint8_t *record,
                               const int8_t *const *table, int32_t count, int8_t *out) {
  const int32_t channels = p->out_channels;
  const ptrdiff_t taps = p->taps, step = (ptrdiff_t)p->window.x.stride * channels;
  const snug_limits limits = p->limits;
  for (int32_t block = 0; block * SNUG_AVX2_LANES < channels; block++) {
    const uint8_t *weights = record + SNUG_RECORD_BYTES + SNUG_AVX2_LANES;
    const ptrdiff_t start = snug_block_start(block, channels);
    for (ptrdiff_t i = 0, at = start; i < count; i++, at += step) {
      snug_lane_sums sums = snug_start_lanes(record);
      for (ptrdiff_t tap = 0; tap < taps; tap += 2) {
        sums = snug_add_taps(sums, snug_load_lanes(table[tap] + at, SNUG_AVX2_LANES),
                             snug_load_lanes(table[tap + 1] + at, SNUG_AVX2_LANES),
                             weights + tap * SNUG_TAP_BYTES);
      }
      snug_finish_lanes(out + i * channels + start, SNUG_AVX2_LANES, sums, record, limits);
    }
    record = weights + taps * SNUG_TAP_BYTES;
  }
}

/* The same where a block reads fewer: the layer is narrow, or each input has several outputs. */
static void snug_depthwise_spread_run(const snug_avx2_depthwise_params *p, const uint8_t *record,
                                      const int8_t *const *table, int32_t count, int8_t *out) {
  const int32_t channels = p->out_channels, copies = channels / p->in_channels;
  const int32_t lanes = snug_lesser(channels, SNUG_AVX2_LANES);
  const ptrdiff_t taps = p->taps, step = (ptrdiff_t)p->window.x.stride * p->in_channels;
  const snug_limits limits = p->limits;
  for (int32_t block = 0; block * SNUG_AVX2_LANES < channels; block++) {
    const uint8_t *sources = record + SNUG_RECORD_BYTES, *weights = sources + SNUG_AVX2_LANES;
    const int32_t start = snug_block_start(block, channels), inputs = sources[lanes - 1] + 1;
    for (ptrdiff_t i = 0, at = start / copies; i < count; i++, at += step) {
      /* A whole load is quicker, and safe while it ends within what later outputs read. */
      const int32_t loaded = (count - 1 - i) * step + inputs >= SNUG_AVX2_LANES ? SNUG_AVX2_LANES : inputs;
      snug_lane_sums sums = snug_start_lanes(record);
      for (ptrdiff_t tap = 0; tap < taps; tap += 2) {
        sums = snug_add_taps(sums, snug_spread_lanes(snug_load_lanes(table[tap] + at, loaded), sources),
                             snug_spread_lanes(snug_load_lanes(table[tap + 1] + at, loaded), sources),
                             weights + tap * SNUG_TAP_BYTES);
      }
      snug_finish_lanes(out + i * channels + start, lanes, sums, record, limits);
    }
    record = weights + taps * SNUG_TAP_BYTES;
  }
}

void snug_avx2_depthwise(const snug_avx2_depthwise_params *p, const snug_call *call) {
  const int8_t *on_stack[SNUG_STACK_TAPS], **table = on_stack;
  /* Scratch is aligned to 4 bytes, and has 4 to spare. */
  if (p->taps > SNUG_STACK_TAPS) table = (void *)((char *)call->scratch + (uintptr_t)call->scratch % 8);
  const int spreads = p->in_channels < SNUG_AVX2_LANES || p->in_channels != p->out_channels;
  int8_t *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_taps rows = snug_row_taps(&p->window, row);
    for (int32_t column = 0, count; column < p->window.x.out;
         column += count, out += count * p->out_channels) {
      count = snug_find_taps(p, call, rows, column, table);
      (spreads ? snug_depthwise_spread_run : snug_depthwise_run)(p, call->weights + p->padding_bytes, table,
                                                                 count, out);
    }
  }
}
