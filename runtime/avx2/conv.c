#include "avx2/conv.h"

enum { SNUG_TILE_PIXELS = 4, SNUG_PAIR_BYTES = 2 * SNUG_AVX2_LANES };

#ifdef __AVX2__

static inline void snug_widen_16(int16_t *to, const int8_t *from, int16_t zero_point) {
  const __m256i words = _mm256_cvtepi8_epi16(snug_load_128(from));
  _mm256_storeu_si256((__m256i *)(void *)to, _mm256_sub_epi16(words, _mm256_set1_epi16(zero_point)));
}

/* Where `count` is no multiple of the step, the last step overlaps the one before. */
static inline void snug_widen(int16_t *to, const int8_t *from, ptrdiff_t count, int16_t zero_point) {
  if (count >= 16) {
    for (ptrdiff_t at = 0; at < count - 16; at += 16) snug_widen_16(to + at, from + at, zero_point);
    snug_widen_16(to + count - 16, from + count - 16, zero_point);
  } else if (count >= 8) {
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
      own = snug_add_pair(own, patches + at, weights + at * SNUG_AVX2_LANES);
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
    /* With a sum for each weight of a pair, and products that fit 16 bits, compilers vectorise this. */
    uint32_t halves[SNUG_PAIR_BYTES] = {0};
    for (ptrdiff_t at = 0; at < depth; at += 2) {
      const int16_t first = patches[at], second = patches[at + 1];
      const int8_t *pairs = weights + at * SNUG_AVX2_LANES;
      for (ptrdiff_t j = 0; j < SNUG_PAIR_BYTES; j += 2) {
        const int32_t even = (int16_t)(first * pairs[j]), odd = (int16_t)(second * pairs[j + 1]);
        halves[j] += (uint32_t)even;
        halves[j + 1] += (uint32_t)odd;
      }
    }
    for (ptrdiff_t lane = 0; lane < SNUG_AVX2_LANES; lane++)
      sums[i].lanes[lane] += halves[2 * lane] + halves[2 * lane + 1];
  }
}

#endif

/* An output pixel. Moving it along takes no division until it leaves its row. */
typedef struct {
  int32_t row, column;
  snug_taps rows;
} snug_place;

static inline void snug_move(snug_place *place, const snug_window *window, int32_t pixels) {
  place->column += pixels;
  if (place->column < window->x.out) return;
  place->row += place->column / window->x.out;
  place->column %= window->x.out;
  place->rows = snug_row_taps(window, place->row);
}

/* Some output pixels, and where their patches go. */
typedef struct {
  snug_place first;
  int32_t pixels, group;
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
                               const snug_place *place, ptrdiff_t count, int32_t start, int16_t *patches) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const ptrdiff_t depth = p->group_inputs, line_depth = x->size * depth, chunk = p->chunk, stride = x->stride;
  const ptrdiff_t origin = place->column * stride - x->pad,
                  last_origin = x->in - 1 - (x->size - 1) * x->dilation;
  const snug_taps rows = place->rows;
  const int16_t zero_point = (int16_t)p->in_zero_point;

  /* The windows of pixels [plain, plain_end) have no padding to either side. */
  ptrdiff_t plain = 0, plain_end = count;
  while (plain < count && origin + plain * stride < 0) plain++;
  while (plain_end > plain && origin + (plain_end - 1) * stride > last_origin) plain_end--;
  if (plain_end - plain < count || rows.end - rows.first < y->size) {
    memset(patches, 0, (size_t)(count * chunk) * sizeof *patches);
  }
  if (x->dilation > 1 || p->groups > 1) plain = plain_end = 0;

  ptrdiff_t at = rows.first * line_depth - start;
  for (int32_t ty = rows.first; ty < rows.end && at < chunk; ty++, at += line_depth) {
    const ptrdiff_t first = at > 0 ? at : 0, end = at + line_depth < chunk ? at + line_depth : chunk;
    if (first >= end) continue;
    const int8_t *line = snug_row(call, 0, rows.origin + ty * y->dilation) + group * depth;
    for (ptrdiff_t i = plain; i < plain_end; i++) {
      snug_widen(patches + i * chunk + first, line + (origin + i * stride) * depth + (first - at),
                 end - first, zero_point);
    }
    for (ptrdiff_t i = plain > 0 ? 0 : plain_end; i < count; i = i + 1 == plain ? plain_end : i + 1) {
      snug_widen_taps(p, line, place->column + (int32_t)i, (int32_t)at, patches + i * chunk);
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
  snug_place place = batch->first;
  for (int32_t done = 0;;) {
    int16_t *patches = batch->patches + (ptrdiff_t)done * p->chunk;
    const int32_t rows = p->is_pointwise ? snug_adjacent_rows(call, 0, place.row, call->row_count) : 1;
    const int32_t count = snug_lesser(rows * p->window.x.out - place.column, batch->pixels - done);
    if (p->is_pointwise) {
      snug_widen_pixels(p, snug_row(call, 0, place.row) + place.column * p->group_inputs, count, first,
                        patches);
    } else {
      snug_widen_windows(p, call, batch->group, &place, count, first, patches);
    }
    done += count;
    if (done == batch->pixels) return;
    snug_move(&place, &p->window, count);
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
                            weights + (ptrdiff_t)first * SNUG_AVX2_LANES, snug_lesser(chunk, depth - first));
    }
    for (int32_t i = 0; i < pixels; i++, out += out_channels)
      snug_finish_lanes(out, lanes, sums[i], record, limits);
  }
}

void snug_avx2_conv(const snug_avx2_conv_params *p, const snug_call *call) {
  const int32_t pixels = call->row_count * p->window.x.out, channels = p->group_outputs;
  int16_t on_stack[SNUG_STACK_PATCH_ELEMENTS];
  snug_batch batch = {{call->first_row, 0, snug_row_taps(&p->window, call->first_row)}, 0, 0, on_stack};
  if (p->batch_pixels * p->chunk > SNUG_STACK_PATCH_ELEMENTS) batch.patches = call->scratch;
  /* What rounds the depth up has a weight of zero, but it still needs a value. */
  for (int32_t i = 1; i <= snug_lesser(pixels, p->batch_pixels); i++) batch.patches[i * p->chunk - 1] = 0;

  for (int32_t done = 0; done < pixels; done += batch.pixels) {
    snug_move(&batch.first, &p->window, batch.pixels);
    const uint8_t *record = call->weights;
    int8_t *out = (int8_t *)call->output + (size_t)done * (size_t)(p->groups * channels);
    batch.pixels = snug_lesser(p->batch_pixels, pixels - done);
    for (batch.group = 0; batch.group < p->groups; batch.group++, out += channels) {
      if (p->chunk == p->depth) snug_widen_batch(p, call, &batch, 0);
      for (int32_t block = 0; block * SNUG_AVX2_LANES < channels; block++) {
        snug_conv_block(p, call, &batch, record, snug_lesser(channels, SNUG_AVX2_LANES),
                        out + snug_block_start(block, channels));
        record += SNUG_RECORD_BYTES + (size_t)p->depth * SNUG_AVX2_LANES;
      }
    }
  }
}
