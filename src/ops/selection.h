// How TopK and SuppressBoxes rank scores.
#pragma once

#include <cstdint>

#include "ops/ops.h"

namespace snugc {

// The rank that only NaN has among floats.
constexpr int32_t worst_rank = INT32_MIN;

// An integer that rises with the score.
int32_t rank_of(float score);

// The least rank of a score that SuppressBoxes keeps. That of an integer is its stored value.
int32_t least_rank(const SuppressBoxes& op, const Tensor& scores);

// The real number for a stored one.
float real_value(const Tensor& tensor, float stored);

}  // namespace snugc
