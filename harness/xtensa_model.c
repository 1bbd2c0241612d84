/* A model of the instructions that an ESP32 or ESP32-S3 has and QEMU's de233_fpu lacks: the high multiplies,
 * and those of the S3's vector instructions that the kernels use. src/run/xtensa.cc reads their names and
 * operands from this file, numbers them in its order, and sends each here.
 *
 * It is stricter than the chip. That ignores the low bits of an address, and saturates; here each ends the
 * run. */
#include <stdint.h>

#include "process.h"

typedef union {
  int8_t s8[16];
  int16_t s16[8];
  int32_t s32[4];
} vector;

uint32_t model_registers[17]; /* a0 to a15, then SAR */
static vector q[8];
static uint32_t sar_byte;
static int64_t accx;
/* QACC is either of these, from one time that it is cleared to the next. */
static int32_t narrow_lanes[16]; /* of 20 bits */
static int64_t wide_lanes[8];    /* of 40 */

#define A(n) model_registers[operands[n]]
#define Q(n) q[operands[n]]
#define NUMBER(n) ((uint32_t)operands[n])
#define EACH(count) for (int i = 0; i < (count); i++)
#define REQUIRE(holds, fault) ((holds) ? (void)0 : stop(fault "\n", sizeof(fault)))

/* This file is not called as the others are, so it makes its own system calls. */
__attribute__((noinline)) static void stop(const char *text, uint32_t bytes) {
#ifdef __xtensa__
  __asm__ volatile(
      "mov a3, %0\n mov a4, %1\n movi a6, 2\n movi a2, %2\n syscall\n movi a6, 1\n movi a2, %3\n syscall"
      :
      : "r"(text), "r"(bytes), "i"(SYS_WRITE), "i"(SYS_EXIT)
      : "a2", "a3", "a4", "a6");
#endif
  (void)text, (void)bytes;
}

static inline int32_t *words_at(uint32_t address, uint32_t alignment) {
  REQUIRE(address % alignment == 0, "a vector instruction was given a misaligned address");
  return (int32_t *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline void load(vector *to, uint32_t address, int words) {
  const int32_t *from = words_at(address, 4 * (uint32_t)words);
  EACH(words) to->s32[i] = from[i];
}

static inline void store(const vector *from, uint32_t address, int words) {
  int32_t *to = words_at(address, 4 * (uint32_t)words);
  EACH(words) to[i] = from->s32[i];
}

static inline int64_t within(int64_t value, int bits) {
  REQUIRE(value >> (bits - 1) == value >> 63, "a vector instruction would have saturated");
  return value;
}

static void dot(const vector *x, const vector *y) {
  int32_t sum = 0;
  EACH(16) sum += x->s8[i] * y->s8[i];
  accx = within(accx + sum, 40);
}

static void add_narrow(const vector *x, const vector *y) {
  EACH(16) narrow_lanes[i] = (int32_t)within(narrow_lanes[i] + x->s8[i] * y->s8[i], 20);
}

static void add_wide(const vector *x, const int16_t *y, int step) {
  EACH(8) wide_lanes[i] = within(wide_lanes[i] + (int32_t)(x->s16[i] * y[i * step]), 40);
}

/* Some of the five words that a half of the narrow lanes fills. */
static void store_lanes(uint32_t address, int half, int first_word, int words) {
  uint32_t packed[6] = {0};
  EACH(8) {
    const uint32_t bits = (uint32_t)narrow_lanes[8 * half + i] & 0xFFFFF, word = 20 * (uint32_t)i / 32;
    packed[word] |= bits << 20 * i % 32;
    packed[word + 1] |= bits >> 1 >> (31 - 20 * i % 32);
  }
  int32_t *to = words_at(address, 4 * (uint32_t)words);
  EACH(words) to[i] = (int32_t)packed[first_word + i];
}

static void join(vector *to, const vector *low, const vector *high) {
  const vector both[2] = {*low, *high};
  EACH(16) to->s8[i] = ((const int8_t *)both)[(uint32_t)i + sar_byte];
}

/* Interleaves elements of `size` bytes, or undoes that. */
static inline void zip(vector *x, vector *y, int size, int undoes) {
  const vector in[2] = {*x, *y};
  vector out[2];
  EACH(32) {
    const int element = i / size, apart = element % 2 * 16 + element / 2 * size + i % size;
    ((int8_t *)out)[undoes ? apart : i] = ((const int8_t *)in)[undoes ? i : apart];
  }
  *x = out[0], *y = out[1];
}

static uint32_t high_product(uint32_t x, uint32_t y) {
  const uint32_t a = x >> 16, b = x & 65535, c = y >> 16, d = y & 65535;
  const volatile uint32_t middle = a * d + (b * d >> 16); /* or Clang makes a 64-bit product of it all */
  return a * c + (middle >> 16) + ((b * c + (middle & 65535)) >> 16);
}

/* `words` is the instruction's number, and then its operands. */
void model_execute(const int16_t *words) {
  const int16_t *const operands = words + 1;
  /* clang-format off */
  enum { FIRST_LINE = __LINE__ + 5 };
#define OP(form) break; case __LINE__ - FIRST_LINE:
  switch (words[0]) {
    default:
    /* One to a line, with no gaps. */
    OP("muluh a, a, a") A(0) = high_product(A(1), A(2));
    OP("mulsh a, a, a") A(0) = high_product(A(1), A(2)) - (A(1) >> 31 ? A(2) : 0) - (A(2) >> 31 ? A(1) : 0);
    OP("rur.accx_0 a") A(0) = (uint32_t)accx;
    OP("mv.qr q, q") Q(0) = Q(1);
    OP("ld.qr q, a, -128:112:16") load(&Q(0), A(1) + NUMBER(2), 4);
    OP("st.qr q, a, -128:112:16") store(&Q(0), A(1) + NUMBER(2), 4);
    OP("ee.zero.q q") EACH(4) Q(0).s32[i] = 0;
    OP("ee.zero.accx") accx = 0;
    OP("ee.zero.qacc") EACH(8) wide_lanes[i] = narrow_lanes[i] = narrow_lanes[8 + i] = 0;
    OP("ee.movi.32.q q, a, 0:3:1") Q(0).s32[NUMBER(2)] = (int32_t)A(1);
    OP("ee.vld.128.ip q, a, -2048:2032:16") load(&Q(0), A(1), 4), A(1) += NUMBER(2);
    OP("ee.vld.l.64.ip q, a, -1024:1016:8") load(&Q(0), A(1), 2), A(1) += NUMBER(2);
    OP("ee.ld.128.usar.ip q, a, -2048:2032:16") sar_byte = A(1) % 16, load(&Q(0), A(1) - sar_byte, 4), A(1) += NUMBER(2);
    OP("ee.vst.128.ip q, a, -2048:2032:16") store(&Q(0), A(1), 4), A(1) += NUMBER(2);
    OP("ee.vst.l.64.ip q, a, -1024:1016:8") store(&Q(0), A(1), 2), A(1) += NUMBER(2);
    OP("ee.st.qacc_l.l.128.ip a, -2048:2032:16") store_lanes(A(0), 0, 0, 4), A(0) += NUMBER(1);
    OP("ee.st.qacc_l.h.32.ip a, -512:508:4") store_lanes(A(0), 0, 4, 1), A(0) += NUMBER(1);
    OP("ee.st.qacc_h.l.128.ip a, -2048:2032:16") store_lanes(A(0), 1, 0, 4), A(0) += NUMBER(1);
    OP("ee.st.qacc_h.h.32.ip a, -512:508:4") store_lanes(A(0), 1, 4, 1), A(0) += NUMBER(1);
    OP("ee.src.q q, q, q") join(&Q(0), &Q(1), &Q(2));
    OP("ee.vzip.8 q, q") zip(&Q(0), &Q(1), 1, 0);
    OP("ee.vzip.16 q, q") zip(&Q(0), &Q(1), 2, 0);
    OP("ee.vunzip.8 q, q") zip(&Q(0), &Q(1), 1, 1);
    OP("ee.vunzip.16 q, q") zip(&Q(0), &Q(1), 2, 1);
    OP("ee.andq q, q, q") EACH(4) Q(0).s32[i] = Q(1).s32[i] & Q(2).s32[i];
    OP("ee.orq q, q, q") EACH(4) Q(0).s32[i] = Q(1).s32[i] | Q(2).s32[i];
    OP("ee.vcmp.lt.s8 q, q, q") EACH(16) Q(0).s8[i] = Q(1).s8[i] < Q(2).s8[i] ? -1 : 0;
    OP("ee.vcmp.lt.s16 q, q, q") EACH(8) Q(0).s16[i] = Q(1).s16[i] < Q(2).s16[i] ? -1 : 0;
    OP("ee.vmin.s32 q, q, q") EACH(4) Q(0).s32[i] = Q(1).s32[i] < Q(2).s32[i] ? Q(1).s32[i] : Q(2).s32[i];
    OP("ee.vmax.s32 q, q, q") EACH(4) Q(0).s32[i] = Q(1).s32[i] > Q(2).s32[i] ? Q(1).s32[i] : Q(2).s32[i];
    OP("ee.vadds.s16 q, q, q") EACH(8) Q(0).s16[i] = (int16_t)within(Q(1).s16[i] + Q(2).s16[i], 16);
    OP("ee.vmulas.s8.accx q, q") dot(&Q(0), &Q(1));
    OP("ee.vmulas.s8.accx.ld.ip q, a, -512:496:16, q, q") dot(&Q(3), &Q(4)), load(&Q(0), A(1), 4), A(1) += NUMBER(2);
    OP("ee.vmulas.s8.qacc q, q") add_narrow(&Q(0), &Q(1));
    OP("ee.vmulas.s8.qacc.ld.xp q, a, a, q, q") add_narrow(&Q(3), &Q(4)), load(&Q(0), A(1), 4), A(1) += A(2);
    OP("ee.vmulas.s16.qacc q, q") add_wide(&Q(0), Q(1).s16, 1);
    OP("ee.vsmulas.s16.qacc q, q, 0:7:1") add_wide(&Q(0), Q(1).s16 + NUMBER(2), 0);
    OP("ee.srcmb.s16.qacc q, a, 0:0:1") EACH(8) Q(0).s16[i] = (int16_t)within(wide_lanes[i] >>= A(1) % 64, 16);
  }
  /* clang-format on */
}
