// Fixed-point exponentials and their relatives, with every rounding where gemmlowp has it, because
// TensorFlow Lite Micro's results depend on that. Qm is an int32 with m integer bits; Q0's 1 is 2^31 - 1.
#pragma once

#include <cstdint>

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

}  // namespace snugc::ops
