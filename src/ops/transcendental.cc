#include "ops/transcendental.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace snugc::ops {
namespace {

constexpr int32_t q0_one = std::numeric_limits<int32_t>::max();
constexpr int32_t q2_one = 1 << 29;

int32_t saturating_shift(int32_t value, int shift) {
  return static_cast<int32_t>(std::clamp<int64_t>(int64_t{value} << shift, -q0_one - 1, q0_one));
}

// For x in [-1/4, 0): the Taylor series about -1/8, to the fourth power.
int32_t exp_of_last_quarter(int32_t x) {
  constexpr int32_t exp_of_centre = 1895147668, third = 715827883;
  const int32_t d = x + (1 << 28);
  const int32_t d2 = high_product(d, d), d3 = high_product(d2, d), d4 = high_product(d2, d2);
  const int32_t higher_terms = round_shift(high_product(round_shift(d4, 2) + d3, third) + d2, 1);
  return exp_of_centre + high_product(exp_of_centre, d + higher_terms);
}

// 2 / (1 + x), from Q0 to Q2: three Newton steps from the estimate 48/17 - 32/17 * (1 + x) / 2.
int32_t two_over_one_plus(int32_t x) {
  const auto half = static_cast<int32_t>((int64_t{x} + q0_one + 1) / 2);
  int32_t estimate = 1515870810 + high_product(half, -1010580540);
  for (int step = 0; step < 3; ++step)
    estimate += saturating_shift(high_product(estimate, q2_one - high_product(half, estimate)), 2);
  return estimate;
}

int leading_zeros(int32_t value) { return std::countl_zero(static_cast<uint32_t>(value)); }

constexpr int32_t sqrt_half = 1518500250;

// The logistic function in steps of 2^-(16 + bits), where `position` counts entries of the table in 2^bits.
// Past its end, the function is `limit`.
int32_t interpolate_sigmoid(int32_t position, int bits, int32_t limit) {
  const int32_t entry = position >> bits, rest = position - (entry << bits);
  if (entry >= 255) return limit;
  const int32_t low = sigmoid_table()[entry], high = sigmoid_table()[entry + 1];
  return (low << bits) + rest * (high - low);
}

}  // namespace

int32_t exp_of_negative(int32_t x, int integer_bits) {
  // exp(-1/4), exp(-1/2), exp(-1) ... exp(-16)
  constexpr std::array factors{1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242};
  if (x == 0) return q0_one;
  const int32_t quarter = 1 << (29 - integer_bits);
  const int32_t last_quarter = (x & (quarter - 1)) - quarter;
  const int32_t whole_quarters = (last_quarter - x) / quarter;
  int32_t result = exp_of_last_quarter(saturating_shift(last_quarter, integer_bits));
  for (size_t bit = 0; bit < factors.size(); ++bit) {
    if ((whole_quarters >> bit & 1) != 0) result = high_product(result, factors[bit]);
  }
  return result;
}

int32_t reciprocal_of_one_plus(int32_t x) { return saturating_shift(two_over_one_plus(x), 1); }

int32_t fixed_logistic(int32_t x) {
  if (x == 0) return 1 << 30;
  const int32_t upper = reciprocal_of_one_plus(exp_of_negative(-std::abs(x), 4));
  return x > 0 ? upper : q0_one - upper;
}

int32_t fixed_tanh(int32_t x) {
  if (x == 0) return 0;
  // Read as Q5, the same bits are 2x.
  const int32_t magnitude = saturating_shift(two_over_one_plus(exp_of_negative(-std::abs(x), 5)) - q2_one, 2);
  return x > 0 ? magnitude : -magnitude;
}

double input_radius(double real, int integer_bits) {
  int exponent = 0;
  std::frexp(real, &exponent);
  return std::floor(std::ldexp((1 << integer_bits) - 1, 31 - integer_bits - exponent));
}

// With x = r * 2^power and r near 2^(-1/4), log(r) is a ratio of polynomials in their difference.
int32_t fixed_log(int32_t x) {
  constexpr int32_t log_two = 1488522236, centre = 1805811301, quarter = 1 << 23;
  // Two ways to split x, half a power of two apart. Powers are in Q6.
  const int zeros = leading_zeros(x), other_shift = leading_zeros(high_product(x, sqrt_half)) - 1;
  const int32_t r = std::min(saturating_shift(high_product(x << (zeros - 1), sqrt_half), 1),
                             saturating_shift(x, other_shift));
  const int32_t power = std::max(((12 - zeros) << 25) + quarter, ((12 - other_shift) << 25) - quarter);

  const auto middle = static_cast<int32_t>((int64_t{r} + centre + 1) / 2);
  const int32_t d = 2 * (r - centre), d2 = high_product(d, d);
  const int32_t above = high_product(d, r) + high_product(high_product(d, d2), 117049297);
  const int32_t below =
      high_product(middle, 1057819769 + d + high_product(d2, 127690142)) + high_product(d, 638450708);
  return 2 *
         (high_product(power, log_two) + high_product(round_shift(above, 6), reciprocal_of_one_plus(below)));
}

// Five Newton steps in Q3, after powers of four have brought x into [2^27, 2^29).
Multiplier inverse_sqrt(int32_t x) {
  if (x <= 1) return {q0_one, 0};
  int exponent = -11;
  for (; x >= 1 << 29; x /= 4) --exponent;
  for (; x < 1 << 27; x *= 4) ++exponent;
  const int32_t half = round_shift(x / 2, 1);
  int32_t estimate = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const int32_t cube = saturating_shift(high_product(high_product(estimate, estimate), estimate), 6);
    estimate = saturating_shift(high_product(3 << 27, estimate) - high_product(half, cube), 3);
  }
  return {high_product(estimate, sqrt_half) << std::max(exponent, 0), std::min(exponent, 0)};
}

Multiplier root_multiplier(float input_scale, float output_scale) {
  constexpr int saturating_exponent = 4;  // a larger one could overflow, and changes no int16
  const Multiplier whole = to_multiplier(1.0 / (std::sqrt(input_scale) * output_scale));
  return {whole.fraction, std::clamp(whole.exponent - 20, -31, saturating_exponent)};
}

// Each entry is raised by half of what a straight line to the next would miss in the middle.
const std::array<uint16_t, 256>& sigmoid_table() {
  static const std::array<uint16_t, 256> table = [] {
    const auto exact = [](double entry) { return 65536 / (1 + std::exp(-entry / 24)); };
    std::array<uint16_t, 256> entries{};
    for (int i = 0; i < 255; ++i) {
      const double missed = exact(i + 0.5) - (exact(i) + exact(i + 1)) / 2;
      entries[i] = static_cast<uint16_t>(std::lround(exact(i) + missed / 2));
    }
    entries.back() = UINT16_MAX;
    return entries;
  }();
  return table;
}

int32_t logistic16(int32_t x) {
  const int32_t upper = interpolate_sigmoid(std::abs(x), 9, INT16_MAX << 10);
  return ((x >= 0 ? upper : (1 << 25) - 1 - upper) + (1 << 9)) >> 10;
}

int32_t tanh16(int32_t x) {
  const int32_t magnitude = interpolate_sigmoid(std::abs(x), 8, UINT16_MAX << 8) - (1 << 23);
  return ((x >= 0 ? magnitude : -1 - magnitude) + (1 << 7)) >> 8;
}

// In float, with each rounding where TensorFlow Lite Micro has it.
Curve fit_curve(const std::function<float(float)>& function, float input_scale, int32_t input_zero_point,
                float output_scale) {
  const float first = input_scale * static_cast<float>(INT16_MIN - input_zero_point);
  const float last = input_scale * static_cast<float>(INT16_MAX - input_zero_point);
  const float step = (last - first) / 512;
  const float to_steps = 65536 / (output_scale * INT16_MAX - output_scale * INT16_MIN);
  const auto stored = [](float steps) {
    return static_cast<int16_t>(std::isnan(steps) ? 0 : std::clamp<float>(steps, INT16_MIN, INT16_MAX));
  };
  Curve curve{};
  for (int i = 0; i < 512; ++i) {
    const float x = first + static_cast<float>(i) * step;
    const float here = std::round(function(x) * to_steps);
    const float next = function(first + static_cast<float>(i + 1) * step) * to_steps;
    const float excess = std::round((next + here) / 2) - std::round(function(x + step / 2) * to_steps);
    curve[i] = stored(std::isfinite(excess) ? here - std::round(excess / 2) : here);
  }
  curve.back() = stored(std::round(function(last) * to_steps));
  return curve;
}

int32_t follow_curve(const Curve& curve, int32_t x) {
  const int32_t piece = 256 + (x >> 7);
  return curve[piece] + (((curve[piece + 1] - curve[piece]) * (x & 127) + 64) >> 7);
}

}  // namespace snugc::ops
