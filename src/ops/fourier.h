// What the interpreter and the kernels must agree on, for a Fourier to give the same bits in both.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/ops.h"

namespace snugc {

// The n of a transform, given its input's shape.
int64_t fourier_length(const Fourier& op, const Shape& input);

// The complex values in a transform of that length. Real ones go in pairs.
inline int64_t complex_count(const Fourier& op, int64_t length) { return op.is_real ? length / 2 : length; }

// The factors of that count: fours, and then rising primes. The first is the radix of the last pass.
std::vector<int64_t> radices_of(int64_t count);

// Complex numbers of this type: each power of the count's root of unity; and for real values, the count / 2
// more that tell the even ones from the odd.
Bytes fourier_turns(const Fourier& op, DType type, int64_t count);

}  // namespace snugc
