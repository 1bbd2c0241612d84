#include "neon/lookup.h"

void snug_neon_lookup(const void *input, int8_t *output, int32_t count, const uint8_t *weights) {
  const uint8x16x4_t first = vld1q_u8_x4(weights), second = vld1q_u8_x4(weights + 64);
  const uint8x16x4_t third = vld1q_u8_x4(weights + 128), fourth = vld1q_u8_x4(weights + 192);
  SNUG_FOR_BYTES(i, n, count, {
    const uint8x16_t x = vreinterpretq_u8_s8(snug_load_bytes((const int8_t *)input + i, n));
    uint8x16_t found = vqtbx4q_u8(vqtbl4q_u8(first, x), second, veorq_u8(x, vdupq_n_u8(64)));
    found = vqtbx4q_u8(found, third, veorq_u8(x, vdupq_n_u8(128)));
    found = vqtbx4q_u8(found, fourth, veorq_u8(x, vdupq_n_u8(192)));
    snug_store_bytes(output + i, vreinterpretq_s8_u8(found), n);
  });
}
