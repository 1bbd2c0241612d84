#include "avx2/conv.h"

enum { SNUG_TILE_PIXELS = 4, SNUG_PAIR_BYTES = 2 * SNUG_LANES };

#ifdef __AVX2__

/* Where `count` is no multiple of the step, the last step overlaps the one before. */
static inline void snug_widen(int16_t *to, const int8_t *from, ptrdiff_t count, int16_t zero_point) {
  if (count >= 16) {
    for (ptrdiff_t at = 0;; at += 16) {
      if (at > count - 16) at = count - 16;
      const __m256i words = _mm256_cvtepi8_epi16(snug_load_128(from + at));
      _mm256_storeu_si256((__m256i *)(void *)(to + at),
                          _mm256_sub_epi16(words, _mm256_set1_epi16(zero_point)));
      if (at == count - 16) return;
    }
  }
  if (count >= 8) {
    const __m128i ends =
        _mm_unpacklo_epi64(_mm_loadl_epi64((const __m128i *)(const void *)from),
                           _mm_loadl_epi64((const __m128i *)(const void *)(from + count - 8)));
    const __m256i words = _mm256_sub_epi16(_mm256_cvtepi8_epi16(ends), _mm256_set1_epi16(zero_point));
    _mm_storeu_si128((__m128i *)(void *)to, _mm256_castsi256_si128(words));
    _mm_storeu_si128((__m128i *)(void *)(to + count - 8), _mm256_extracti128_si256(words, 1));
  } else if (count >= 4) {
    const uint8_t *bytes = (const uint8_t *)from;
    const __m128i ends = _mm_setr_epi32(snug_load_s32(bytes), snug_load_s32(bytes + count - 4), 0, 0);
    const __m128i words = _mm_sub_epi16(_mm_cvtepi8_epi16(ends), _mm_set1_epi16(zero_point));
    _mm_storel_epi64((__m128i *)(void *)to, words);
    _mm_storel_epi64((__m128i *)(void *)(to + count - 4), _mm_unpackhi_epi64(words, words));
  } else {
    for (ptrdiff_t at = 0; at < count; at++) to[at] = (int16_t)(from[at] - zero_point);
  }
}

static inline snug_lane_sums snug_add_pair(snug_lane_sums sums, const int16_t *pair, const int8_t *weights) {
  int32_t both;
  memcpy(&both, pair, sizeof both);
  const __m256i inputs = _mm256_set1_epi32(both);
  const __m256i low = _mm256_cvtepi8_epi16(snug_load_128(weights));
  const __m256i high = _mm256_cvtepi8_epi16(snug_load_128(weights + 16));
  sums.low = _mm256_add_epi32(sums.low, _mm256_madd_epi16(inputs, low));
  sums.high = _mm256_add_epi32(sums.high, _mm256_madd_epi16(inputs, high));
  return sums;
}

static inline void snug_multiply_patches(snug_lane_sums *sums, int32_t pixels, const int16_t *patches,
                                         ptrdiff_t pitch, const int8_t *weights, ptrdiff_t depth) {
  if (pixels == SNUG_TILE_PIXELS) {
    snug_lane_sums a = sums[0], b = sums[1], c = sums[2], d = sums[3];
    for (const int16_t *end = patches + depth; patches != end; patches += 2, weights += SNUG_PAIR_BYTES) {
      a = snug_add_pair(a, patches, weights);
      b = snug_add_pair(b, patches + pitch, weights);
      c = snug_add_pair(c, patches + 2 * pitch, weights);
      d = snug_add_pair(d, patches + 3 * pitch, weights);
    }
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
    return;
  }
  for (int32_t i = 0; i < pixels; i++, patches += pitch) {
    snug_lane_sums own = sums[i];
    for (ptrdiff_t at = 0; at < depth; at += 2)
      own = snug_add_pair(own, patches + at, weights + at * SNUG_LANES);
    sums[i] = own;
  }
}

#else

static inline void snug_widen(int16_t *to, const int8_t *from, ptrdiff_t count, int16_t zero_point) {
  for (ptrdiff_t at = 0; at < count; at++) to[at] = (int16_t)(from[at] - zero_point);
}

static void snug_multiply_patches(snug_lane_sums *sums, int32_t pixels, const int16_t *patches,
                                  ptrdiff_t pitch, const int8_t *weights, ptrdiff_t depth) {
  for (int32_t i = 0; i < pixels; i++, patches += pitch) {
    snug_lane_sums own = sums[i];
    for (ptrdiff_t at = 0; at < depth; at += 2) {
      const int16_t first = patches[at], second = patches[at + 1];
      const int8_t *pair = weights + at * SNUG_LANES;
      /* Each product fits 16 bits. Saying so lets a compiler use narrow vector lanes. */
      for (ptrdiff_t lane = 0; lane < SNUG_LANES; lane++) {
        own.lanes[lane] +=
            (uint32_t)((int16_t)(first * pair[2 * lane]) + (int16_t)(second * pair[2 * lane + 1]));
      }
    }
    sums[i] = own;
  }
}

#endif

/* Some output pixels, counted from the call's first, and where their patches go. */
typedef struct {
  int32_t first_pixel, pixels, group;
  int16_t *patches;
} snug_batch;

/* One line of a window that is dilated, grouped or partly padding. It starts at `line_at` of the chunk. */
static void snug_widen_taps(const snug_avx2_conv_params *p, const int8_t *line, int32_t column,
                            int32_t line_at, int16_t *patch) {
  const snug_axis *x = &p->window.x;
  const snug_taps columns = snug_taps_at(x, column);
  const int32_t depth = p->group_inputs;
  const int32_t joined = x->dilation == 1 && p->groups == 1 ? columns.end - columns.first : 1;
  for (int32_t tx = columns.first; tx < columns.end; tx += joined) {
    const int32_t at = line_at + tx * depth, first = at > 0 ? at : 0,
                  end = snug_lesser(at + joined * depth, p->chunk);
    if (first >= end) continue;
    const int8_t *in = line + (columns.origin + tx * x->dilation) * depth * p->groups + (first - at);
    snug_widen(patch + first, in, end - first, (int16_t)p->in_zero_point);
  }
}

/* The chunk from `start` on of the patches of `count` pixels in one output row. */
static void snug_widen_windows(const snug_avx2_conv_params *p, const snug_call *call, int32_t group,
                               int32_t row, int32_t column, int32_t count, int32_t start, int16_t *patches) {
  const snug_axis y = p->window.y, x = p->window.x;
  const int32_t depth = p->group_inputs, line_depth = x.size * depth, chunk = p->chunk;
  const int32_t first_origin = column * x.stride - x.pad, last_inside = x.in - 1 - (x.size - 1) * x.dilation;
  const int joins_taps = x.dilation == 1 && p->groups == 1;
  const int16_t zero_point = (int16_t)p->in_zero_point;
  const snug_taps rows = snug_row_taps(&p->window, row);
  for (ptrdiff_t i = 0, origin = first_origin; i < count; i++, origin += x.stride) {
    const int is_padded = rows.end - rows.first < y.size || origin < 0 || origin > last_inside;
    if (is_padded) memset(patches + i * chunk, 0, (size_t)chunk * sizeof *patches);
  }
  for (int32_t ty = rows.first; ty < rows.end; ty++) {
    const int32_t at = ty * line_depth - start, first = at > 0 ? at : 0,
                  end = snug_lesser(at + line_depth, chunk);
    if (first >= end) continue;
    const int8_t *line = snug_row(call, 0, rows.origin + ty * y.dilation) + group * depth;
    for (ptrdiff_t i = 0, origin = first_origin; i < count; i++, origin += x.stride) {
      if (joins_taps && origin >= 0 && origin <= last_inside) {
        snug_widen(patches + i * chunk + first, line + origin * depth + (first - at), end - first,
                   zero_point);
      } else {
        snug_widen_taps(p, line, column + (int32_t)i, at, patches + i * chunk);
      }
    }
  }
}

/* The same for a 1x1 layer, whose pixels run on through adjacent rows. */
static void snug_widen_pixels(const snug_avx2_conv_params *p, const int8_t *in, int32_t count, int32_t first,
                              int16_t *patches) {
  const int32_t channels = p->group_inputs, chunk = p->chunk;
  const int32_t joined = chunk == channels ? count : 1,
                length = joined * snug_lesser(chunk, channels - first);
  for (int32_t i = 0; i < count; i += joined) {
    snug_widen(patches + i * chunk, in + i * channels + first, length, (int16_t)p->in_zero_point);
  }
}

static void snug_widen_batch(const snug_avx2_conv_params *p, const snug_call *call, const snug_batch *batch,
                             int32_t first) {
  const int32_t width = p->window.x.out;
  for (int32_t done = 0, count; done < batch->pixels; done += count) {
    const int32_t pixel = batch->first_pixel + done, row = call->first_row + pixel / width,
                  column = pixel % width;
    int16_t *patches = batch->patches + done * p->chunk;
    const int32_t rows = p->is_pointwise ? snug_adjacent_rows(call, 0, row, call->row_count) : 1;
    count = snug_lesser(rows * width - column, batch->pixels - done);
    if (p->is_pointwise) {
      snug_widen_pixels(p, snug_row(call, 0, row) + column * p->group_inputs, count, first, patches);
    } else {
      snug_widen_windows(p, call, batch->group, row, column, count, first, patches);
    }
  }
}

/* One block of output channels, for every pixel of a batch. */
static void snug_conv_block(const snug_avx2_conv_params *p, const snug_call *call, const snug_batch *batch,
                            const uint8_t *record, int32_t lanes, int8_t *out) {
  const int32_t depth = p->depth, chunk = p->chunk, out_channels = p->groups * p->group_outputs;
  const snug_limits limits = p->limits;
  const int8_t *weights = (const int8_t *)record + SNUG_RECORD_BYTES;
  for (int32_t done = 0; done < batch->pixels; done += SNUG_TILE_PIXELS) {
    const int32_t pixels = snug_lesser(SNUG_TILE_PIXELS, batch->pixels - done);
    const snug_lane_sums bias = snug_start_lanes(record);
    snug_lane_sums sums[SNUG_TILE_PIXELS] = {bias, bias, bias, bias};
    for (int32_t first = 0; first < depth; first += chunk) {
      if (chunk < depth) snug_widen_batch(p, call, batch, first);
      snug_multiply_patches(sums, pixels, batch->patches + done * chunk, chunk,
                            weights + (ptrdiff_t)first * SNUG_LANES, snug_lesser(chunk, depth - first));
    }
    for (int32_t i = 0; i < pixels; i++, out += out_channels)
      snug_finish_lanes(out, lanes, sums[i], record, limits);
  }
}

void snug_avx2_conv(const snug_avx2_conv_params *p, const snug_call *call) {
  const int32_t pixels = call->row_count * p->window.x.out, channels = p->group_outputs;
  int16_t on_stack[SNUG_STACK_PATCH_ELEMENTS];
  snug_batch batch = {.patches = on_stack};
  if (p->batch_pixels * p->chunk > SNUG_STACK_PATCH_ELEMENTS) batch.patches = call->scratch;
  /* What rounds the depth up has a weight of zero, but it still needs a value. */
  for (int32_t i = 1; i <= snug_lesser(pixels, p->batch_pixels); i++) batch.patches[i * p->chunk - 1] = 0;

  for (; batch.first_pixel < pixels; batch.first_pixel += batch.pixels) {
    const uint8_t *record = call->weights;
    int8_t *out = (int8_t *)call->output + (size_t)batch.first_pixel * (size_t)(p->groups * channels);
    batch.pixels = snug_lesser(p->batch_pixels, pixels - batch.first_pixel);
    for (batch.group = 0; batch.group < p->groups; batch.group++, out += channels) {
      if (p->chunk == p->depth) snug_widen_batch(p, call, &batch, 0);
      for (int32_t block = 0; block * SNUG_LANES < channels; block++) {
        snug_conv_block(p, call, &batch, record, snug_lesser(channels, SNUG_LANES),
                        out + snug_block_start(block, channels));
        record += SNUG_RECORD_BYTES + (size_t)p->depth * SNUG_LANES;
      }
    }
  }
}
