#include "avx2/dots.h"

#ifdef __AVX2__

static inline __m256i snug_lane_products(const int8_t *a, const int8_t *b, int32_t count) {
  return _mm256_madd_epi16(_mm256_cvtepi8_epi16(snug_load_lanes(a, count)),
                           _mm256_cvtepi8_epi16(snug_load_lanes(b, count)));
}

static uint32_t snug_lane_dot(const int8_t *a, const int8_t *b, int32_t count) {
  __m256i sums = _mm256_setzero_si256();
  for (; count >= SNUG_AVX2_LANES; count -= SNUG_AVX2_LANES, a += SNUG_AVX2_LANES, b += SNUG_AVX2_LANES) {
    sums = _mm256_add_epi32(sums, snug_lane_products(a, b, SNUG_AVX2_LANES));
  }
  if (count > 0) sums = _mm256_add_epi32(sums, snug_lane_products(a, b, count));
  __m128i total = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
  total = _mm_add_epi32(total, _mm_unpackhi_epi64(total, total));
  return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(total, _mm_srli_epi64(total, 32)));
}

#else

static uint32_t snug_lane_dot(const int8_t *a, const int8_t *b, int32_t count) {
  uint32_t sum = 0;
  for (int32_t i = 0; i < count; i++) sum += (uint32_t)(a[i] * b[i]);
  return sum;
}

#endif

void snug_avx2_dots(uint32_t *sums, int32_t outputs, const int8_t *input, int32_t count,
                    const int8_t *filters, ptrdiff_t filter_bytes) {
  for (ptrdiff_t i = 0; i < outputs; i++) sums[i] += snug_lane_dot(input, filters + i * filter_bytes, count);
}
