#include "dsp/quantize.h"

#include "dsp/cpu.h"

/* 2x, rounded toward zero and limited to 12 bits; 0 for NaN. */
static inline int32_t snug_dsp_halves(float x) {
#if defined(__ARM_FP) && __ARM_FP
  int32_t halves;
  __asm("vcvt.s32.f32 %[x], %[x], #1\n\tvmov %[halves], %[x]\n\tssat %[halves], #12, %[halves]"
        : [halves] "=r"(halves), [x] "+t"(x));
  return halves;
#else
  return x >= -1024.0f ? (x < 1024.0f ? (int32_t)(2 * x) : 2047) : (x < 0 ? -2048 : 0);
#endif
}

void snug_dsp_quantize(const void *input, int8_t *output, int32_t count, const uint8_t *weights) {
  struct {
    float scale;
    int32_t zero_point, flip; /* 128 makes the result a uint8 */
  } constants;
  memcpy(&constants, weights, sizeof constants);
#ifdef __GNUC__
  input = __builtin_assume_aligned(input, sizeof(float));
#endif
  const uint8_t *in = input;
  for (const int8_t *end = output + count; output != end; in += sizeof(float)) {
    float x;
    memcpy(&x, in, sizeof x);
    int32_t value = snug_dsp_halves(x / constants.scale);
    value += (value >> 31) + 2 * constants.zero_point + 1;
    __asm("ssat %0, #8, %0, asr #1" : "+r"(value));
    *output++ = (int8_t)(value ^ constants.flip);
  }
}
