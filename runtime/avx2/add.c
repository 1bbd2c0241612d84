#include "avx2/add.h"

#ifdef __AVX2__

/* On the low eight bytes of each input. */
static inline __m256i snug_linear_form(const snug_avx2_add_params *form, __m128i a, __m128i b) {
  const __m256i first = _mm256_mullo_epi32(_mm256_cvtepi8_epi32(a), _mm256_set1_epi32(form->first));
  const __m256i second = _mm256_mullo_epi32(_mm256_cvtepi8_epi32(b), _mm256_set1_epi32(form->second));
  const __m256i sum = _mm256_add_epi32(_mm256_add_epi32(first, second), _mm256_set1_epi32(form->offset));
  return _mm256_srav_epi32(sum, _mm256_set1_epi32(form->shift));
}

static inline void snug_add_lanes(const snug_avx2_add_params *form, const int8_t *a, const int8_t *b,
                                  int32_t count, int8_t *out) {
  const __m128i first = _mm_shuffle_epi32(snug_load_lanes(a, count), _MM_SHUFFLE(3, 1, 2, 0));
  const __m128i second = _mm_shuffle_epi32(snug_load_lanes(b, count), _MM_SHUFFLE(3, 1, 2, 0));
  const snug_lane_sums values = {
      snug_linear_form(form, first, second),
      snug_linear_form(form, _mm_unpackhi_epi64(first, first), _mm_unpackhi_epi64(second, second))};
  snug_saturate_lanes(out, count, values, form->limits);
}

#else

static inline void snug_add_lanes(const snug_avx2_add_params *form, const int8_t *a, const int8_t *b,
                                  int32_t count, int8_t *out) {
  for (int32_t i = 0; i < count; i++) {
    const uint32_t sum = (uint32_t)a[i] * (uint32_t)form->first + (uint32_t)b[i] * (uint32_t)form->second;
    out[i] = snug_saturate((int32_t)(sum + (uint32_t)form->offset) >> form->shift, form->limits);
  }
}

#endif

void snug_avx2_add(const snug_avx2_add_params *p, const snug_call *call) {
  const snug_avx2_add_params form = *p; /* a copy, which stores to int8_t cannot alias */
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += form.row_bytes) {
    const int8_t *a = snug_row(call, 0, row), *b = snug_row(call, 1, row);
    for (int32_t at = 0; at < form.row_bytes; at += SNUG_AVX2_LANES) {
      snug_add_lanes(&form, a + at, b + at, snug_lesser(form.row_bytes - at, SNUG_AVX2_LANES), out + at);
    }
  }
}
