#include "neon/dots.h"

void snug_neon_dots(uint32_t *sums, int32_t outputs, const int8_t *input, int32_t count,
                    const int8_t *filters, ptrdiff_t filter_bytes) {
  /* The last vector moves back to end where the inputs do. Those that it reads again count as zero. */
  static const int8_t places[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const ptrdiff_t whole = (count - 1) & -16, last = count < 16 ? 0 : count - 16;
  const uint8x16_t is_new = vcgeq_s8(vld1q_s8(places), vdupq_n_s8((int8_t)(whole - last)));
  const int8x16_t rest = vandq_s8(snug_load_bytes(input + last, count), vreinterpretq_s8_u8(is_new));
  for (ptrdiff_t i = 0; i < outputs; i++) {
    const int8_t *weights = filters + i * filter_bytes;
    snug_quads quads =
        snug_add_quads(snug_start_quads(vdupq_n_s32(0)), rest, snug_load_bytes(weights + last, count));
    for (ptrdiff_t at = 0; at < whole; at += 16)
      quads = snug_add_quads(quads, vld1q_s8(input + at), vld1q_s8(weights + at));
    sums[i] += vaddvq_u32(vreinterpretq_u32_s32(snug_sums_of_quads(quads)));
  }
}
