#include "kernels/portable/portable.h"
#include "lower/builder.h"

namespace snugc {

void lower_op(Builder& builder, const Softmax& /*op*/) {
  const Shape& shape = builder.input().shape;
  const int64_t depth = shape.empty() ? 1 : shape.back();
  const int64_t rows = builder.flexible_rows(0, depth);
  const int64_t row_bytes = element_count(shape) / rows;

  const std::array<int32_t, 256> all = softmax_exponentials(builder.graph, builder.node);
  std::vector<int32_t> table(all.begin(), all.end());
  while (!table.empty() && table.back() == 0) table.pop_back();

  const Fields fields = {
      {"row_vectors", row_bytes / depth}, {"depth", depth}, {"exponentials", table.size()}};
  builder.write(
      rows, {builder.read_same_rows(0, rows)},
      {portable_kernel("softmax", fields, row_bytes / depth * (110 + 60 * depth), owned_constant(table))});
}

}  // namespace snugc
