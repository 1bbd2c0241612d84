#include "ops/transcendental.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "ops/fixed_point.h"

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

}  // namespace snugc::ops
