// Convolutions, dense layers and products of matrices.
#include "kernels/bands.h"
#include "lower/builder.h"
#include "lower/rows.h"
#include "ops/strided.h"

namespace snugc {
namespace {

template <typename Stored>
std::vector<int64_t> widened(const Constant& constant) {
  const std::vector<Stored> values = constant.elements<Stored>();
  return {values.begin(), values.end()};
}

std::vector<int64_t> integers_of(const Tensor& bias) {
  const Constant& values = bias.constant.value();
  return bias.type == DType::int16   ? widened<int16_t>(values)
         : bias.type == DType::int32 ? widened<int32_t>(values)
                                     : widened<int64_t>(values);
}

Products products_of(const Builder& builder, Activation activation) {
  const Tensor& weights = builder.input(1);
  const Tensor* bias = builder.node.inputs.size() > 2 ? &builder.input(2) : nullptr;
  Products products{output_limits(activation, builder.output()), arithmetic_of(builder.graph, builder.node),
                    weights.constant.value_or(Constant()), weights.quantization};
  products.is_updatable = builder.is_updatable();
  products.activation = activation;
  products.weights_shape = weights.shape;
  products.is_published = builder.publishes_weights();
  products.weights_name = weights.name;
  if (bias) products.bias_name = bias->name;
  if (products.has_float_sums()) {
    if (bias) products.float_bias = bias->constant.value();
    return products;
  }
  products.multipliers = channel_multipliers(builder.graph, builder.node);
  products.bias = bias ? integers_of(*bias) : std::vector<int64_t>(products.multipliers.size());
  products.input_zero_point = builder.input().quantization.zero_point;
  products.output_zero_point = builder.output().quantization.zero_point;
  return products;
}

ConvLayer conv_layer(const Builder& builder, const Sliding& sliding, ConvLayer::Kind kind,
                     Activation activation) {
  const int group_inputs =
      kind == ConvLayer::Kind::depthwise ? 1 : static_cast<int>(builder.input(1).shape.back());
  return {sliding, products_of(builder, activation), kind, sliding.input.channels / group_inputs};
}

Reach transposed_reach(const Sliding& sliding) {
  return per_image(sliding.input.height, sliding.output.height, [y = sliding.window.y](Range rows) {
    return Range{floor_div(rows.first + y.pad - y.span(), y.stride) + 1,
                 floor_div(rows.end - 1 + y.pad, y.stride) + 1};
  });
}

// Writes a layer whose weights are 0 outside narrow bands, if to skip those is faster than its own kernels.
bool write_bands(Builder& builder, const ConvLayer& layer, int64_t rows, const Kernels& kernels) {
  if (builder.publishes_weights() || builder.shares_weights() || builder.suits_npu(layer)) return false;
  const std::optional<BandedLayer> banded = as_banded(layer);
  if (!banded) return false;
  Kernels lean = builder.kernels_for(*banded);
  const auto cycles = [&](const Kernel& kernel) { return builder.cycles_of(kernel, {rows, rows}); };
  if (std::ranges::any_of(kernels, [&](const Kernel& kernel) { return cycles(kernel) < cycles(lean[0]); }))
    return false;
  builder.write(rows, {.inputs = {builder.read_same_rows(0, rows)},
                       .macs = rows * layer.output.width * band_weights(*banded),
                       .kernels = std::move(lean)});
  return true;
}

void write_convolution(Builder& builder, ConvLayer::Kind kind, const Window& window, Activation activation) {
  ConvLayer layer = convolution_layer(builder, kind, window, activation);
  const bool transposed = kind == ConvLayer::Kind::transposed;
  const int64_t images = builder.input().shape[0];
  Kernels kernels = builder.kernels_for(layer);
  if (write_bands(builder, layer, images * layer.output.height, kernels)) return;
  const TaskId task =
      builder.write(images * layer.output.height,
                    {builder.read(0, images * layer.input.height,
                                  transposed ? transposed_reach(layer) : window_reach(layer))},
                    std::move(kernels));
  if (!transposed && !builder.publishes_weights()) builder.note_convolution(task, std::move(layer));
}

// From the rows of a product of matrices to those of an input, which has `rows_each` for each matrix: one, or
// one for each row of the product.
Loops matrix_loops(const Shape& batches, const Shape& product, int64_t rows_each) {
  const StridedView view = broadcast_view(batches, {product.begin(), product.end() - 2});
  Loops loops;
  for (size_t axis = 0; axis < view.shape.size(); ++axis)
    loops.push_back({view.shape[axis], {view.strides[axis] * rows_each}});
  loops.push_back({product[product.size() - 2], {rows_each > 1 ? 1 : 0}});
  return merged(loops);
}

Operand read_matrices(Builder& builder, int index, int64_t rows, const Loops& loops) {
  return builder.read(index, rows, [loops](Range own) { return positions(loops, 0, own); });
}

// The inputs and the output are seen as having these shapes.
void write_matmul(Builder& builder, const MatMul& op, const Shape& first, const Shape& second,
                  const Shape& product, Activation activation) {
  const auto batches = [](const Shape& shape) { return Shape(shape.begin(), shape.end() - 2); };
  const int64_t height = product[product.size() - 2];
  const int64_t rows_each = op.transposes_first ? 1 : height;
  MatMulLayer layer{products_of(builder, activation), matrix_loops(batches(first), product, rows_each),
                    matrix_loops(batches(second), product, 1)};
  layer.depth = first[first.size() - (op.transposes_first ? 2 : 1)];
  layer.columns = product.back();
  layer.first_depth_step = op.transposes_first ? height : 1;
  layer.transposes_second = op.transposes_second;
  std::vector<Operand> operands = {
      read_matrices(builder, 0, element_count(batches(first)) * rows_each, layer.first_rows)};
  if (!builder.publishes_weights())
    operands.push_back(read_matrices(builder, 1, element_count(batches(second)), layer.second_rows));
  builder.write(element_count(product) / product.back(), std::move(operands), builder.kernels_for(layer));
}

}  // namespace

ConvLayer convolution_layer(const Builder& builder, ConvLayer::Kind kind, const Window& window,
                            Activation activation) {
  return conv_layer(builder, sliding_of(builder.input().shape, builder.output().shape, window), kind,
                    activation);
}

void lower_op(Builder& builder, const Conv& op) {
  write_convolution(builder, ConvLayer::Kind::ordinary, op.window, op.activation);
}

void lower_op(Builder& builder, const DepthwiseConv& op) {
  write_convolution(builder, ConvLayer::Kind::depthwise, op.window, op.activation);
}

void lower_op(Builder& builder, const TransposedConv& op) {
  write_convolution(builder, ConvLayer::Kind::transposed, op.window, op.activation);
}

void lower_op(Builder& builder, const Dense& op) {
  const Shape& weights = builder.input(1).shape;
  const int outputs = static_cast<int>(weights[0]), depth = static_cast<int>(weights[1]);
  const int vectors = static_cast<int>(element_count(builder.input().shape) / depth);
  if (!builder.input(1).constant) {
    return write_matmul(builder, {.transposes_second = true}, {vectors, depth}, weights, {vectors, outputs},
                        op.activation);
  }
  const int rows = static_cast<int>(builder.flexible_rows(0, depth));
  const ConvLayer layer =
      conv_layer(builder, {{rows, vectors / rows, depth}, {rows, vectors / rows, outputs}, {}},
                 ConvLayer::Kind::ordinary, op.activation);

  Kernels kernels = builder.kernels_for(layer);
  if (write_bands(builder, layer, rows, kernels)) return;

  // After a flatten, holding the sums and one row beats holding the image. And sums need nothing but the
  // weights, so layers that differ only in their scales or biases then store them once.
  const Value& source = builder.source();
  const bool is_coded =
      !kernels[0].weights.empty() && kernels[0].weights.size_bytes() < layer.weights.size_bytes();
  const bool saves_ram = depth % source.rows == 0 && !is_coded &&
                         source.row_bytes + int64_t{layer.sum_bytes()} * outputs < source.size_bytes();
  if (vectors == 1 && (saves_ram || builder.shares_weights()) && !builder.publishes_weights() &&
      !builder.suits_npu(layer)) {
    const DenseRowsLayer by_rows{layer, saves_ram ? static_cast<int>(source.rows) : 1};
    builder.write_through_sums(by_rows.rows, 1, by_rows, DenseRowsLayer{layer, by_rows.rows, Phase::finish},
                               by_rows.kept_bytes());
  } else {
    builder.write(rows, {builder.read_same_rows(0, rows)}, std::move(kernels));
  }
}

void lower_op(Builder& builder, const MatMul& op) {
  write_matmul(builder, op, builder.input().shape, builder.input(1).shape, builder.output().shape,
               Activation::none);
}

}  // namespace snugc
