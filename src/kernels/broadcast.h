#pragma once

#include "kernels/backend.h"
#include "kernels/drivers.h"
#include "kernels/narrowing.h"

namespace snugc {

// Any broadcast, on a snug_pair_loop; see runtime/common/broadcast.h.
Kernel broadcast_kernel(const BroadcastLayer& layer, const InnerLoop& loop, const KernelLookup& lookup);

// Of int8: each input is rescaled by a table, and the square of their difference is narrowed.
struct SquaredDifference {
  static constexpr int table_bytes = 512;

  Constant tables;  // int16, for each stored byte of the first input and then of the second
  Narrowing result;
};
std::optional<SquaredDifference> squared_difference_of(const BroadcastLayer& layer);

}  // namespace snugc
