#include "dsp/radix4.h"

#include <arm_acle.h>

#include "dsp/cpu.h"

/* The upper halves of two words. */
static inline int32_t snug_dsp_complex(int32_t re, int32_t im) {
  __asm__("pkhtb %0, %1, %0, asr #16" : "+r"(re) : "r"(im));
  return re;
}

static inline int32_t snug_dsp_quartered(const int8_t *at) {
  enum { QUARTER = 2 * (INT16_MAX / 4), HALF_STEP = 1 << 15 };
  const int32_t z = (int32_t)snug_dsp_load(at);
  int32_t re, im;
  __asm__("smlabb %0, %1, %2, %3" : "=r"(re) : "r"(z), "r"(QUARTER), "r"(HALF_STEP));
  __asm__("smlatb %0, %1, %2, %3" : "=r"(im) : "r"(z), "r"(QUARTER), "r"(HALF_STEP));
  return snug_dsp_complex(re, im);
}

static inline int32_t snug_dsp_turned(int32_t z, int32_t turn) {
  int32_t re = __smlsd(z, turn, 1 << 14);
  __asm__("pkhtb %0, %1, %0, asr #15" : "+r"(re) : "r"((uint32_t)__smladx(z, turn, 1 << 14) << 1));
  return re;
}

static inline void snug_dsp_store(int8_t *at, int32_t z) { memcpy(at, &z, sizeof z); }

void snug_dsp_radix4(const snug_pass *pass) {
  const int32_t *const turns = pass->turns;
  const int32_t groups = pass->groups, span_bytes = 4 * pass->span;
  const int is_inverse = turns[pass->span * groups] > 0;
  for (int32_t k = 0; k < pass->span; k++) {
    const int32_t once = turns[k * groups], twice = turns[2 * k * groups], thrice = turns[3 * k * groups];
    int8_t *const first = (int8_t *)pass->values + 4 * k;
    for (int32_t group = 0; group < groups; group++) {
      int8_t *const x = first + 4 * span_bytes * group, *const y = x + span_bytes;
      const int32_t b = snug_dsp_turned(snug_dsp_quartered(y), once);
      const int32_t d = snug_dsp_turned(snug_dsp_quartered(y + 2 * span_bytes), thrice);
      const int32_t sum = __sadd16(b, d), odd = is_inverse ? __ssub16(b, d) : __ssub16(d, b);
      const int32_t c = snug_dsp_turned(snug_dsp_quartered(x + 2 * span_bytes), twice);
      const int32_t a = snug_dsp_quartered(x), even = __ssub16(a, c), both = __sadd16(a, c);
      snug_dsp_store(x, __sadd16(both, sum));
      snug_dsp_store(x + 2 * span_bytes, __ssub16(both, sum));
      snug_dsp_store(y, __sasx(even, odd));
      snug_dsp_store(y + 2 * span_bytes, __ssax(even, odd));
    }
  }
}
