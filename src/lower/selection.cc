// Operators that keep the best of many candidates.
#include <numeric>

#include "lower/builder.h"

namespace snugc {

// Scores that arrive in rows shorter than a vector fold into the best so far, and so are never whole.
void lower_op(Builder& builder, const TopK& /*op*/) {
  const int64_t depth = builder.input().shape.back(), vectors = element_count(builder.input().shape) / depth;
  const int64_t source_rows = builder.source().rows;
  const int64_t fold = source_rows % vectors == 0 ? std::gcd(source_rows / vectors, depth) : 1;
  const int64_t rows = fold > 1 ? vectors : std::gcd(builder.flexible_rows(0, depth), vectors);
  Task task{.fold = fold};
  for (int index = 0; index < std::ssize(builder.node.inputs); ++index)
    task.inputs.push_back(builder.read_same_rows(index, rows * fold));
  task.kernels = builder.kernels_for(TopKLayer{builder.operation(), vectors / rows, fold,
                                               record_offsets(builder.graph, builder.node, rows)});
  builder.write_outputs(std::move(task), rows);
}

// A later box may hide the one that hid an earlier one, so no candidate can be dropped before all are known.
// The anchors are the kernel's weights.
void lower_op(Builder& builder, const SuppressBoxes& /*op*/) {
  const SuppressionLayer layer{builder.operation(), record_offsets(builder.graph, builder.node)};
  builder.write_outputs(
      {.inputs = {builder.read_whole(0), builder.read_whole(1)}, .kernels = builder.kernels_for(layer)});
}

}  // namespace snugc
