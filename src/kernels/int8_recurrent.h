// What the back ends share of the int8 LSTM and SVDF.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/backend.h"
#include "kernels/narrowing.h"
#include "ops/recurrent.h"

namespace snugc {

// The gates of an LSTM, in the order of its weights.
enum Gate { input_gate, forget_gate, cell_gate, output_gate, gate_count };

// The cell that the forget gate keeps is their product divided by 2^15.
constexpr Multiplier from_q15 = {1 << 30, -14};

Field sequence_field(const RecurrentLayer& layer);  // a snug_sequence
Field svdf_size_field(const Operation& operation);  // a snug_svdf

// For each row of an int8 LSTM's input `weights_index`, 1 or 2. These three hold the zero points' share.
std::vector<int32_t> lstm_biases(const Operation& operation, int weights_index);
std::vector<int32_t> svdf_feature_biases(const Operation& operation);
std::vector<int32_t> svdf_time_biases(const Operation& operation);

// The sigmoid table as lines: each word is (entry - 32768) << 16, plus the rise to the next entry. One more
// word comes first, as if the table were flat before it began.
Constant sigmoid_lines();

// What turns a tile of sums into results.
struct TileLoop {
  std::string function;
  SourceRef source;
  Fields rule;  // that it does not have built in
  Work per_call;
  Work per_result;
};

// These multiply with the CPU's kernel for a PartialDenseLayer. They take a snug_lstm_gates for any size of
// tile, and a snug_svdf_append.
Kernels staged_lstm_kernels(const RecurrentLayer& layer, const KernelLookup& lookup, const Constant& table,
                            const std::function<TileLoop(int64_t tile_units)>& gates_for);
Kernel staged_svdf_kernel(const Operation& operation, const KernelLookup& lookup, const TileLoop& append);

// What an integer SVDF's phase makes of each sum.
Narrowing svdf_narrowing(const SvdfLayer& layer);

// For a snug_svdf_routine that does the whole phase for one item of the batch.
Kernel svdf_items_kernel(std::string name, const SvdfLayer& layer, const KernelLookup& lookup,
                         const SourceRef& routine, Constant weights, Work item);

}  // namespace snugc
