#include "portable/dequantize.h"

void snug_dequantize(const snug_dequantize_params *p, const snug_call *call) {
  /* Flipping the top bit of an int8 adds 128 and makes it a uint8. */
  const int32_t flip = p->is_unsigned ? 0 : 128, zero_point = p->zero_point + flip, count = p->row_elements;
  const float scale = p->scale;
  uint8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const uint8_t *in = (const uint8_t *)snug_row(call, 0, row);
#if defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE & 2 && defined(__GNUC__)
    /* Vectors flush a subnormal number to zero, which no product of a normal scale is. */
    if (scale >= 0x1p-126f) {
      uint8_t *to = out;
      out += count * 4;
      __asm__ volatile(
          "vdup.32 q1, %[flip]\n"
          "dlstp.32 lr, %[count]\n"
          "1: vldrb.u32 q0, [%[in]], #4\n"
          "veor q0, q0, q1\n"
          "vsub.i32 q0, q0, %[zero_point]\n"
          "vcvt.f32.s32 q0, q0\n"
          "vmul.f32 q0, q0, %[scale]\n"
          "vstrw.32 q0, [%[to]], #16\n"
          "letp lr, 1b"
          : [in] "+&l"(in), [to] "+&r"(to)
          : [flip] "r"(flip), [count] "r"(count), [zero_point] "r"(zero_point), [scale] "r"(scale)
          : "lr", "d0", "d1", "d2", "d3", "memory");
      continue;
    }
#endif
    for (int32_t i = 0; i < count; i++, out += sizeof(float)) {
      const float x = scale * (float)((in[i] ^ flip) - zero_point);
      memcpy(out, &x, sizeof x);
    }
  }
}
