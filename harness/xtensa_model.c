/* A model of the instructions that an ESP32 or ESP32-S3 has and QEMU's de233_fpu lacks. src/run/xtensa.cc
 * reads their names and operands from this file, numbers them in its order, and sends each here. */
#include <stdint.h>

uint32_t model_registers[17]; /* a0 to a15, then SAR */

#define A(n) model_registers[operands[n]]

static uint32_t high_product(uint32_t x, uint32_t y) {
  const uint32_t a = x >> 16, b = x & 65535, c = y >> 16, d = y & 65535;
  const volatile uint32_t middle = a * d + (b * d >> 16); /* or Clang makes a 64-bit product of it all */
  return a * c + (middle >> 16) + ((b * c + (middle & 65535)) >> 16);
}

/* `words` is the instruction's number, and then its operands. */
void model_execute(const int16_t *words) {
  const int16_t *const operands = words + 1;
  enum { FIRST_LINE = __LINE__ + 6 };
  /* clang-format off */
#define OP(form) break; case __LINE__ - FIRST_LINE:
  switch (words[0]) {
    default:
    /* One to a line. */
    OP("muluh a, a, a") A(0) = high_product(A(1), A(2));
    OP("mulsh a, a, a") A(0) = high_product(A(1), A(2)) - (A(1) >> 31 ? A(2) : 0) - (A(2) >> 31 ? A(1) : 0);
  }
  /* clang-format on */
}
