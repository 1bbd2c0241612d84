// Frames, their transforms, and the steps of an audio front end. A signal streams a frame to a row.
#include <numeric>

#include "lower/builder.h"
#include "lower/rows.h"
#include "ops/fourier.h"

namespace snugc {
namespace {

int64_t rows_of(Builder& builder, const SignalStep& step) {
  if (std::holds_alternative<ApplyWindow>(step))
    return builder.flexible_rows(0, element_count(builder.input(1).shape));
  const bool takes_any_pairs = std::holds_alternative<Energy>(step) && builder.input().type == DType::float32;
  return takes_any_pairs ? std::gcd(builder.source().rows, element_count(builder.output().shape)) : 1;
}

}  // namespace

void lower_op(Builder& builder, const Frames& op) {
  const Tensor& input = builder.input();
  const FramesLayer layer{sliding_of(input.shape, builder.output().shape, op.window),
                          input.shape[3] * element_bytes(input.type)};
  builder.write(input.shape[0] * layer.output.height,
                {builder.read(0, input.shape[0] * layer.input.height, window_reach(layer))},
                builder.kernels_for(layer));
}

void lower_op(Builder& builder, const Fourier& op) {
  const Tensor& input = builder.input();
  const int64_t length = fourier_length(op, input.shape);
  const int64_t unit = !op.is_real ? 2 * length : op.is_inverse ? length + 2 : length;
  const int64_t rows = builder.flexible_rows(0, unit);
  builder.write(
      rows, {builder.read_same_rows(0, rows)},
      builder.kernels_for(FourierLayer{op, input.type, element_count(input.shape) / unit / rows, length}));
}

// A window and a table of gains are among their kernels' weights.
void lower_op(Builder& builder, const Signal& op) {
  const bool is_window = std::holds_alternative<ApplyWindow>(op.step);
  const int64_t rows = rows_of(builder, op.step);
  std::vector<Operand> operands{builder.read_same_rows(0, rows)};
  if (!is_window && builder.node.inputs.size() > 1) operands.push_back(builder.read_whole(1));
  builder.write(
      rows, std::move(operands),
      builder.kernels_for(SignalLayer{builder.operation(), element_count(builder.input().shape) / rows}));
}

}  // namespace snugc
