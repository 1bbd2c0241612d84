/* What an ESP8266 has in ROM, so that its libgcc lacks it: some arithmetic of integers, floats and doubles.
 * An ESP32 has these in ROM too, with other counts of instructions. */
#include <stdint.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): libgcc's names */

int32_t __divsi3(int32_t a, int32_t b) { return a / b; }
uint32_t __udivsi3(uint32_t a, uint32_t b) { return a / b; }
uint32_t __umodsi3(uint32_t a, uint32_t b) { return a % b; }

uint64_t __umulsidi3(uint32_t x, uint32_t y) {
  const uint32_t a = x >> 16, b = x & 65535, c = y >> 16, d = y & 65535;
  const volatile uint32_t middle = a * d + (b * d >> 16); /* or Clang makes a 64-bit product of it all */
  return (uint64_t)(a * c + (middle >> 16) + ((b * c + (middle & 65535)) >> 16)) << 32 | (uint32_t)(x * y);
}

uint64_t __muldi3(uint64_t a, uint64_t b) {
  const volatile uint32_t high = (uint32_t)(a >> 32) * (uint32_t)b + (uint32_t)a * (uint32_t)(b >> 32);
  return __umulsidi3((uint32_t)a, (uint32_t)b) + ((uint64_t)high << 32);
}

uint64_t __udivmoddi4(uint64_t a, uint64_t b, uint64_t *remainder);
int64_t __divmoddi4(int64_t a, int64_t b, int64_t *remainder);

uint64_t __udivdi3(uint64_t a, uint64_t b) { return __udivmoddi4(a, b, &a); }
uint64_t __umoddi3(uint64_t a, uint64_t b) { return __udivmoddi4(a, b, &a), a; }
int64_t __divdi3(int64_t a, int64_t b) { return __divmoddi4(a, b, &a); }

/* ---- Floats, on the FPU. ---- */

float __addsf3(float a, float b) { return a + b; }
float __subsf3(float a, float b) { return a - b; }
float __mulsf3(float a, float b) { return a * b; }
float __floatsisf(int32_t a) { return (float)a; }
float __floatunsisf(uint32_t a) { return (float)a; }
uint32_t __fixunssfsi(float a) { return (uint32_t)a; }

/* ---- Doubles, as their bits, which travel in the same registers. They round to the nearest even. ---- */

typedef struct {
  int fraction_bits, exponent_bits;
} format;
static const format binary32 = {23, 8}, binary64 = {52, 11};

/* Its size is digits * 2^exponent. The digits' last bit stands for any beyond it. */
typedef struct {
  uint64_t digits;
  int exponent, is_negative;
} number;

enum { SPECIAL = 1 << 20 }; /* the exponent of infinity, and of NaN, which has digits */
static const uint64_t sign_bit = (uint64_t)1 << 63, nan_bits = (uint64_t)0xFFF << 51;

static uint64_t shifted_right(uint64_t digits, int bits) {
  return bits > 63 ? digits != 0 : digits >> bits | (digits >> bits << bits != digits);
}

/* With its first digit in bit 62. */
static number normalised(number x) {
  if (x.digits == 0 || x.exponent == SPECIAL) return x;
  const int bits = __builtin_clzll(x.digits) - 1;
  return (number){bits < 0 ? shifted_right(x.digits, 1) : x.digits << bits, x.exponent - bits, x.is_negative};
}

static number unpacked(uint64_t bits, format f) {
  const uint64_t one = (uint64_t)1 << f.fraction_bits;
  const int all = (1 << f.exponent_bits) - 1, field = (int)(bits >> f.fraction_bits) & all;
  const int is_negative = (int)(bits >> (f.fraction_bits + f.exponent_bits));
  if (field == all) return (number){bits & (one - 1), SPECIAL, is_negative};
  return normalised((number){(bits & (one - 1)) | (field ? one : 0),
                             (field ? field : 1) - all / 2 - f.fraction_bits, is_negative});
}

static uint64_t packed(number x, format f) {
  const int all = (1 << f.exponent_bits) - 1;
  const uint64_t sign = (uint64_t)x.is_negative << (f.fraction_bits + f.exponent_bits);
  const uint64_t infinity = (uint64_t)all << f.fraction_bits;
  if (x.exponent == SPECIAL) return sign | infinity | (uint64_t)(x.digits != 0) << (f.fraction_bits - 1);
  if (x.digits == 0) return sign;
  x = normalised(x);
  const int field = x.exponent + 62 + all / 2;
  if (field >= all) return sign | infinity;
  const uint64_t quarters = shifted_right(x.digits, 60 - f.fraction_bits + (field < 1 ? 1 - field : 0));
  const uint64_t rounded = (quarters + 1 + (quarters >> 2 & 1)) >> 2;
  return sign | (((uint64_t)(field < 1 ? 0 : field - 1) << f.fraction_bits) + rounded);
}

static int is_nan(number x) { return x.exponent == SPECIAL && x.digits != 0; }
static int is_zero(number x) { return x.exponent != SPECIAL && x.digits == 0; }

uint64_t __adddf3(uint64_t a, uint64_t b) {
  const int is_ordered = a << 1 >= b << 1;
  number x = unpacked(is_ordered ? a : b, binary64);
  const number y = unpacked(is_ordered ? b : a, binary64);
  const int subtracts = x.is_negative != y.is_negative;
  if (x.exponent == SPECIAL) return y.exponent == SPECIAL && subtracts ? nan_bits : packed(x, binary64);
  const uint64_t other = y.digits ? shifted_right(y.digits, x.exponent - y.exponent) : 0;
  x.digits = subtracts ? x.digits - other : x.digits + other;
  return x.digits == 0 && subtracts ? 0 : packed(x, binary64);
}

uint64_t __subdf3(uint64_t a, uint64_t b) { return __adddf3(a, b ^ sign_bit); }

uint64_t __muldf3(uint64_t a, uint64_t b) {
  const number x = unpacked(a, binary64), y = unpacked(b, binary64);
  const int is_negative = x.is_negative != y.is_negative;
  if (x.exponent == SPECIAL || y.exponent == SPECIAL)
    return packed((number){is_nan(x) || is_nan(y) || is_zero(x) || is_zero(y), SPECIAL, is_negative},
                  binary64);
  const uint32_t x1 = (uint32_t)(x.digits >> 32), x0 = (uint32_t)x.digits;
  const uint32_t y1 = (uint32_t)(y.digits >> 32), y0 = (uint32_t)y.digits;
  const uint64_t middle = __umulsidi3(x1, y0) + __umulsidi3(x0, y1) + (__umulsidi3(x0, y0) >> 32);
  const uint64_t digits = (__umulsidi3(x1, y1) + (middle >> 32)) | ((uint32_t)middle != 0 || x0 * y0 != 0);
  return packed((number){digits, x.exponent + y.exponent + 64, is_negative}, binary64);
}

uint64_t __divdf3(uint64_t a, uint64_t b) {
  const number x = unpacked(a, binary64), y = unpacked(b, binary64);
  number z = {0, x.exponent - y.exponent - 59, x.is_negative != y.is_negative};
  if (is_nan(x) || is_nan(y) || (x.exponent == SPECIAL && y.exponent == SPECIAL) ||
      (is_zero(x) && is_zero(y)))
    return nan_bits;
  if (x.exponent == SPECIAL || is_zero(y)) return packed((number){0, SPECIAL, z.is_negative}, binary64);
  if (y.exponent == SPECIAL) return packed(z, binary64);
  uint64_t rest = x.digits;
  for (int bit = 0; bit < 60; bit++, rest <<= 1) {
    z.digits = z.digits << 1 | (rest >= y.digits);
    if (z.digits & 1) rest -= y.digits;
  }
  z.digits |= rest != 0;
  return packed(z, binary64);
}

uint64_t __extendsfdf2(uint32_t a) { return packed(unpacked(a, binary32), binary64); }
uint32_t __truncdfsf2(uint64_t a) { return (uint32_t)packed(unpacked(a, binary64), binary32); }
uint64_t __floatunsidf(uint32_t a) { return packed((number){a, 0, 0}, binary64); }
uint64_t __floatsidf(int32_t a) {
  return a < 0 ? __floatunsidf(0u - (uint32_t)a) | sign_bit : __floatunsidf((uint32_t)a);
}

uint32_t __fixunsdfsi(uint64_t a) {
  const number x = unpacked(a, binary64);
  return x.exponent < -62 ? 0 : x.exponent > -31 ? UINT32_MAX : (uint32_t)(x.digits >> -x.exponent);
}

int32_t __fixdfsi(uint64_t a) {
  const uint32_t size = __fixunsdfsi(a);
  return size > INT32_MAX ? (a & sign_bit ? INT32_MIN : INT32_MAX)
         : a & sign_bit   ? -(int32_t)size
                          : (int32_t)size;
}

/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */
