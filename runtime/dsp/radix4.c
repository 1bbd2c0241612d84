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

/* From four values that have been turned. */
static inline void snug_dsp_butterfly(int8_t *x, int32_t span_bytes, int32_t a, int32_t b, int32_t c,
                                      int32_t d) {
  const int32_t sum = __sadd16(b, d), odd = __ssub16(b, d), both = __sadd16(a, c), even = __ssub16(a, c);
  snug_dsp_store(x, __sadd16(both, sum));
  snug_dsp_store(x + span_bytes, __ssax(even, odd));
  snug_dsp_store(x + 2 * span_bytes, __ssub16(both, sum));
  snug_dsp_store(x + 3 * span_bytes, __sasx(even, odd));
}

void snug_dsp_radix4(const snug_pass *pass) {
  const int32_t span_bytes = 4 * pass->span, groups = pass->groups;
  int8_t *const first = pass->values, *const end = first + 4 * span_bytes * groups;
  /* The first turn is so near 1 that it changes no quartered value. */
  for (int8_t *x = first; x != end; x += 4 * span_bytes) {
    snug_dsp_butterfly(x, span_bytes, snug_dsp_quartered(x), snug_dsp_quartered(x + span_bytes),
                       snug_dsp_quartered(x + 2 * span_bytes), snug_dsp_quartered(x + 3 * span_bytes));
  }
  const int32_t *const turns = pass->turns;
  for (int8_t *group = first; span_bytes > 4 && group != end; group += 4 * span_bytes) {
    int32_t turn = groups;
    for (int8_t *x = group + 4; x != group + span_bytes; x += 4, turn += groups) {
      const int32_t b = snug_dsp_turned(snug_dsp_quartered(x + span_bytes), turns[turn]);
      const int32_t c = snug_dsp_turned(snug_dsp_quartered(x + 2 * span_bytes), turns[2 * turn]);
      const int32_t d = snug_dsp_turned(snug_dsp_quartered(x + 3 * span_bytes), turns[3 * turn]);
      snug_dsp_butterfly(x, span_bytes, snug_dsp_quartered(x), b, c, d);
    }
  }
}
