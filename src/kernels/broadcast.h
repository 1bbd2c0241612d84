#pragma once

#include "kernels/backend.h"
#include "kernels/drivers.h"
#include "kernels/narrowing.h"

namespace snugc {

// Any broadcast, on a snug_pair_loop; see runtime/common/broadcast.h.
Kernel broadcast_kernel(const BroadcastLayer& layer, const InnerLoop& loop, const KernelLookup& lookup);

// As snug_load_narrowing() reads it.
std::vector<int32_t> words_of(const Narrowing& narrowing);

// What a snug_pair_loop in C reads for a multiply, or for an add that has a linear form.
std::optional<Constant> plain_pair_weights(const BinaryLayer& layer, bool is_updatable);

// Of int8: each input is rescaled by a table, and the square of their difference is narrowed.
struct SquaredDifference {
  static constexpr int table_bytes = 512;

  Constant tables;  // int16, for each stored byte of the first input and then of the second
  Narrowing result;
};
std::optional<SquaredDifference> squared_difference_of(const BroadcastLayer& layer);

// A back end's snug_pair_loop for each kind of operator.
struct PairLoops {
  InnerLoop (*extreme)(const Prices& prices, bool takes_maximum);
  InnerLoop (*squares)(const Prices& prices, const SquaredDifference& layer);
  std::optional<InnerLoop> (*binary)(const Prices& prices, const BinaryLayer& layer);
};
// On the loop that suits the layer, if one does.
Kernels broadcast_kernels(const BroadcastLayer& layer, const PairLoops& loops, const KernelLookup& lookup);

}  // namespace snugc
