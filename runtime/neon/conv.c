#include "neon/conv.h"

/* As many as leave half the registers for their sums. */
enum { SNUG_NEON_PIXELS = 4 * sizeof(int32x4_t) / sizeof(snug_quads) };

SNUG_TILE_FUNCTION int8x16x4_t snug_load_vectors(const int8_t *from, ptrdiff_t vectors) {
  if (vectors == 4) return vld1q_s8_x4(from);
  const int8x16_t first = vld1q_s8(from), second = vld1q_s8(from + 16 * (vectors - 1));
  const int8x16x4_t some = {{first, second, first, second}};
  return some;
}

/* GCC would start so many loads and products early that it ran out of registers. */
#if !defined(__GNUC__) || defined(__clang__)
#define SNUG_KEEP_ORDER(v, vectors) (void)0
#elif defined(__ARM_FEATURE_DOTPROD)
#define SNUG_KEEP_ORDER(v, vectors) \
  if ((v) + 1 == (vectors)) __asm__ volatile("" : : : "memory")
#else
#define SNUG_KEEP_ORDER(v, vectors) __asm__ volatile("" : : : "memory")
#endif

/* Four inputs of each pixel of a tile, for all its channels. */
#define SNUG_NEON_STEP(lane)                                                   \
  do {                                                                         \
    const int8x16x4_t factors = snug_load_vectors(weights, vectors);           \
    weights += 16 * vectors;                                                   \
    SNUG_TILE_LOOP                                                             \
    for (ptrdiff_t v = 0; v < vectors; v++) {                                  \
      SNUG_TILE_LOOP                                                           \
      for (int i = 0; i < pixels; i++)                                         \
        sums[i][v] = SNUG_ADD_QUAD_OF(sums[i][v], factors.val[v], x[i], lane); \
      SNUG_KEEP_ORDER(v, vectors);                                             \
    }                                                                          \
  } while (0)

typedef struct {
  snug_channel_arrays arrays;
  const int8_t *filters;
  int32_t channels; /* that are left, from the block's first on */
} snug_neon_block;

/* Each is there twice. Lanes beyond the last channel read what follows it among the weights. */
SNUG_TILE_FUNCTION snug_lane_scales snug_load_four_scales(snug_channel_arrays at) {
  const int32x4_t fractions = vreinterpretq_s32_u8(vld1q_u8(at.fractions));
  const int32x4_t exponents = snug_widen_eight(vmovl_s8(vld1_s8(at.exponents))).low;
  const snug_lane_scales scales = {{fractions, fractions}, {exponents, exponents}};
  return scales;
}

SNUG_TILE_FUNCTION void snug_neon_finish(const snug_patches *patches, snug_neon_block block,
                                         snug_quads sums[][4], int8_t *out, int pixels, ptrdiff_t vectors,
                                         int is_simple) {
  const snug_lane_limits limits = snug_spread_limits(patches->limits);
  const ptrdiff_t out_step = patches->out_step_bytes;
  const snug_lane_scales low =
      vectors > 1 ? snug_load_scales(block.arrays, 0) : snug_load_four_scales(block.arrays);
  const snug_lane_scales high = vectors == 4 ? snug_load_scales(block.arrays, 8) : low;
  SNUG_TILE_LOOP
  for (int i = 0; i < pixels; i++) {
    int8_t *const to = out + i * out_step;
    const snug_eight first = {snug_sums_of_quads(sums[i][0]), snug_sums_of_quads(sums[i][vectors > 1])};
    const int16x8_t values = snug_rescale_eight(first, low, is_simple);
    if (vectors == 4) {
      const snug_eight second = {snug_sums_of_quads(sums[i][2]), snug_sums_of_quads(sums[i][3])};
      vst1q_s8(to, snug_saturate_sixteen(values, snug_rescale_eight(second, high, is_simple), limits));
    } else if (vectors == 2) {
      vst1_s8(to, snug_saturate_eight(values, limits));
    } else {
      const uint32_t bytes = vget_lane_u32(vreinterpret_u32_s8(snug_saturate_eight(values, limits)), 0);
      if (block.channels >= 4) {
        memcpy(to, &bytes, 4);
      } else {
        for (int32_t c = 0; c < block.channels; c++) to[c] = (int8_t)(bytes >> 8 * c);
      }
    }
  }
}

/* `pixels` and `vectors` are constants. */
SNUG_TILE_FUNCTION void snug_neon_tile(const snug_patches *patches, snug_neon_block block, ptrdiff_t offset,
                                       int8_t *out, int pixels, ptrdiff_t vectors) {
  const ptrdiff_t step = patches->step_bytes, bytes = patches->run_bytes;
  const int8_t *weights = block.filters;
  snug_quads sums[SNUG_NEON_PIXELS][4];
  int8x16_t x[SNUG_NEON_PIXELS];
  SNUG_TILE_LOOP
  for (ptrdiff_t v = 0; v < vectors; v++) {
    const int32x4_t biases = vreinterpretq_s32_u8(vld1q_u8(block.arrays.biases + 16 * v));
    SNUG_TILE_LOOP
    for (int i = 0; i < pixels; i++) sums[i][v] = snug_start_quads(biases);
  }
  const int8_t *const *run = patches->runs, *const *const last = run + patches->run_count;
  do {
    const int8_t *in = *run + offset;
    for (const int8_t *end = in + (bytes & -16); in != end; in += 16) {
      SNUG_TILE_LOOP
      for (int i = 0; i < pixels; i++) x[i] = vld1q_s8(in + i * step);
      SNUG_NEON_STEP(0);
      SNUG_NEON_STEP(1);
      SNUG_NEON_STEP(2);
      SNUG_NEON_STEP(3);
    }
    if (bytes & 8) {
      SNUG_TILE_LOOP
      for (int i = 0; i < pixels; i++) x[i] = vcombine_s8(vld1_s8(in + i * step), vdup_n_s8(0));
      SNUG_NEON_STEP(0);
      SNUG_NEON_STEP(1);
      in += 8;
    }
    if (bytes & 4) {
      SNUG_TILE_LOOP
      for (int i = 0; i < pixels; i++) {
        int32_t quad;
        memcpy(&quad, in + i * step, 4);
        x[i] = vreinterpretq_s8_s32(vdupq_n_s32(quad));
      }
      SNUG_NEON_STEP(0);
    }
  } while (++run != last);
  if (patches->is_simple) {
    snug_neon_finish(patches, block, sums, out, pixels, vectors, 1);
  } else {
    snug_neon_finish(patches, block, sums, out, pixels, vectors, 0);
  }
}

/* As many blocks of one width as fit, from `channel` on. It returns the channel that follows them. */
SNUG_TILE_FUNCTION int32_t snug_neon_blocks(const snug_patches *patches, int8_t *out, int32_t pixels,
                                            int32_t channel, ptrdiff_t vectors) {
  const ptrdiff_t depth = (ptrdiff_t)patches->run_count * patches->run_bytes;
  const ptrdiff_t step = patches->step_bytes, out_step = patches->out_step_bytes;
  for (; patches->channels - channel >= (vectors > 1 ? 4 * vectors : 1); channel += 4 * (int32_t)vectors) {
    const snug_neon_block block = {snug_arrays_from(patches, channel),
                                   snug_filters_of(patches) + channel * depth, patches->channels - channel};
    ptrdiff_t pixel = 0;
    for (; pixel + SNUG_NEON_PIXELS <= pixels; pixel += SNUG_NEON_PIXELS)
      snug_neon_tile(patches, block, pixel * step, out + pixel * out_step + channel, SNUG_NEON_PIXELS,
                     vectors);
    if (SNUG_NEON_PIXELS > 2 && vectors == 4 && pixel + 2 <= pixels) {
      snug_neon_tile(patches, block, pixel * step, out + pixel * out_step + channel, 2, vectors);
      pixel += 2;
    }
    for (; pixel < pixels; pixel++)
      snug_neon_tile(patches, block, pixel * step, out + pixel * out_step + channel, 1, vectors);
  }
  return channel;
}

void snug_neon_conv(const snug_patches *patches, int8_t *out, int32_t pixels) {
  const snug_patches own = *patches; /* a copy, which stores to int8_t cannot alias */
  int32_t channel = snug_neon_blocks(&own, out, pixels, 0, 4);
  channel = snug_neon_blocks(&own, out, pixels, channel, 2);
  snug_neon_blocks(&own, out, pixels, channel, 1);
}
