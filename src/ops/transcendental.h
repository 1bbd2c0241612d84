// Fixed-point exponentials and their relatives, with every rounding where gemmlowp has it, because
// TensorFlow Lite Micro's results depend on that. Qm is an int32 with m integer bits; Q0's 1 is 2^31 - 1.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "ops/fixed_point.h"

namespace snugc::ops {

// exp(x) in Q0, for x <= 0 in Q`integer_bits`, which is at most 5.
int32_t exp_of_negative(int32_t x, int integer_bits);

// 1 / (1 + x), from Q0 to Q0, for x >= 0.
int32_t reciprocal_of_one_plus(int32_t x);

// From Q4 to Q0.
int32_t fixed_logistic(int32_t x);
int32_t fixed_tanh(int32_t x);

// The largest magnitude that `real` scales to at most 2^integer_bits - 1 in Q`integer_bits`, judged by
// the power of two above `real`.
double input_radius(double real, int integer_bits);

// log(x), from Q12 to Q5, for x >= 1.
int32_t fixed_log(int32_t x);

// 1 / sqrt(x), for a whole number x. Anything below 1 counts as 1.
Multiplier inverse_sqrt(int32_t x);

// From 2^20 / sqrt(stored input) to the steps of an output.
Multiplier root_multiplier(float input_scale, float output_scale);

// The logistic function of 0, 1/24, 2/24 ... in steps of 2^-16.
const std::array<uint16_t, 256>& sigmoid_table();

// From steps of 1/12288 to Q0.15, by interpolating in that table.
int32_t logistic16(int32_t x);
int32_t tanh16(int32_t x);

// A function from int16 to int16, as the ends of 512 straight pieces.
using Curve = std::array<int16_t, 513>;
Curve fit_curve(const std::function<float(float)>& function, float input_scale, int32_t input_zero_point,
                float output_scale);
int32_t follow_curve(const Curve& curve, int32_t x);

}  // namespace snugc::ops
