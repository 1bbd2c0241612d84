#include "lower/linear.h"

#include "kernels/linear/linear.h"
#include "kernels/zdnn/zdnn.h"
#include "lower/rows.h"
#include "lower/walk.h"
#include "ops/strided.h"

namespace snugc {
namespace {

Products products_of(const Builder& builder, Activation activation) {
  Products products{.arithmetic = arithmetic_of(builder.graph, builder.node),
                    .channels = static_cast<int>(builder.output().shape.back()),
                    .weight_quantization = builder.input(1).quantization,
                    .range = stored_range(activation, builder.output())};
  if (builder.node.inputs.size() > 2) {
    products.bias_type = builder.input(2).type;
    products.bias = builder.input(2).constant.value();
  }
  if (builder.input().type != DType::float32) {
    products.multipliers = channel_multipliers(builder.graph, builder.node);
    products.input_zero_point = builder.input().quantization.zero_point;
    products.output_zero_point = builder.output().quantization.zero_point;
  }
  return products;
}

LinearLayer layer_of(const Builder& builder, const Sliding& sliding, LinearLayer::Kind kind,
                     Activation activation) {
  const Tensor& weights = builder.input(1);
  const int group_inputs = kind == LinearLayer::Kind::depthwise ? 1 : static_cast<int>(weights.shape.back());
  return {sliding,
          kind,
          sliding.input.channels / group_inputs,
          weights.constant.value(),
          products_of(builder, activation),
          builder.tuned().float_lanes};
}

bool takes_sticks(const Builder& builder) {
  return builder.tuned().sticks && builder.input(1).constant && builder.input(1).type == DType::float32;
}

Kernel kernel_for(const Builder& builder, const LinearLayer& layer) {
  if (!takes_sticks(builder)) return linear_kernel(layer);
  return zdnn::linear_kernel(layer, builder.input(1),
                             builder.node.inputs.size() > 2 ? &builder.input(2) : nullptr);
}

TaskId write_image(Builder& builder, const Sliding& sliding, Reach reach, Kernel kernel) {
  const int64_t images = builder.input().shape[0];
  return builder.write(images * sliding.output.height,
                       {builder.read(0, images * sliding.input.height, std::move(reach))},
                       {std::move(kernel)});
}

template <typename Op>
void lower_convolution(Builder& builder, const Op& op, LinearLayer::Kind kind) {
  const LinearLayer layer = layer_of(
      builder, sliding_of(builder.input().shape, builder.output().shape, op.window), kind, op.activation);
  const bool transposed = kind == LinearLayer::Kind::transposed;
  const TaskId task = write_image(builder, layer, transposed ? transposed_reach(layer) : window_reach(layer),
                                  kernel_for(builder, layer));
  if (transposed || takes_sticks(builder)) return;
  const auto kernels = [layer, updatable = builder.tuned().updatable](const Sliding& sliding) {
    LinearLayer moved = layer;
    static_cast<Sliding&>(moved) = sliding;
    return std::vector{updatable ? with_learned_parameters(linear_kernel(moved)) : linear_kernel(moved)};
  };
  builder.note_convolution(task, {layer, layer.groups, element_bytes(builder.input().type),
                                  layer.products.input_zero_point, kernels});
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
  const Loops a = matrix_loops(batches(first), product, rows_each),
              b = matrix_loops(batches(second), product, 1);
  const MatMulLayer layer{.first_rows = walk_initializer(a, 0),
                          .second_rows = walk_initializer(b, 0),
                          .depth = first[first.size() - (op.transposes_first ? 2 : 1)],
                          .first_depth_step = op.transposes_first ? height : 1,
                          .transposes_second = op.transposes_second,
                          .products = products_of(builder, activation)};
  std::vector<Operand> operands = {read_matrices(builder, 0, element_count(batches(first)) * rows_each, a)};
  if (!takes_sticks(builder))
    operands.push_back(read_matrices(builder, 1, element_count(batches(second)), b));
  builder.write(
      element_count(product) / product.back(), std::move(operands),
      {takes_sticks(builder) ? zdnn::matmul_kernel(layer, builder.input(1)) : matmul_kernel(layer)});
}

std::string pooling_name(Pool::Kind kind) {
  return kind == Pool::Kind::max  ? "SNUG_POOL_MAX"
         : kind == Pool::Kind::l2 ? "SNUG_POOL_L2"
                                  : "SNUG_POOL_AVERAGE";
}

}  // namespace

bool needs_linear_kernel(const Builder& builder) {
  return arithmetic_of(builder.graph, builder.node) != Arithmetic::int8 || !builder.input(1).constant;
}

Reach transposed_reach(const Sliding& sliding) {
  return per_image(sliding.input.height, sliding.output.height, [y = sliding.window.y](Range rows) {
    return Range{floor_div(rows.first + y.pad - y.span(), y.stride) + 1,
                 floor_div(rows.end - 1 + y.pad, y.stride) + 1};
  });
}

void lower_linear(Builder& builder, const Conv& op) {
  lower_convolution(builder, op, LinearLayer::Kind::ordinary);
}

void lower_linear(Builder& builder, const DepthwiseConv& op) {
  lower_convolution(builder, op, LinearLayer::Kind::depthwise);
}

void lower_linear(Builder& builder, const TransposedConv& op) {
  lower_convolution(builder, op, LinearLayer::Kind::transposed);
}

void lower_linear(Builder& builder, const Dense& op) {
  const Shape& weights = builder.input(1).shape;
  const int outputs = static_cast<int>(weights[0]), depth = static_cast<int>(weights[1]);
  const int vectors = static_cast<int>(element_count(builder.input().shape) / depth);
  if (!builder.input(1).constant) {
    return write_matmul(builder, {.transposes_second = true}, {vectors, depth}, weights, {vectors, outputs},
                        op.activation);
  }
  const int rows = static_cast<int>(builder.flexible_rows(0, depth));
  const LinearLayer layer =
      layer_of(builder, {{rows, vectors / rows, depth}, {rows, vectors / rows, outputs}, {}},
               LinearLayer::Kind::ordinary, op.activation);

  // After a flatten, holding the sums and one row beats holding the image.
  const Value& source = builder.source();
  if (vectors == 1 && !takes_sticks(builder) && depth % source.rows == 0 &&
      source.row_bytes + int64_t{sum_bytes(layer.products.arithmetic)} * outputs < source.size_bytes()) {
    DenseByRows kernels = dense_by_rows(layer, static_cast<int>(source.rows));
    builder.write_through_sums(source.rows, 1, {std::move(kernels.accumulate)}, std::move(kernels.finish),
                               kernels.kept_bytes);
  } else {
    builder.write(rows, {builder.read_same_rows(0, rows)}, {kernel_for(builder, layer)});
  }
}

void lower_op(Builder& builder, const MatMul& op) {
  write_matmul(builder, op, builder.input().shape, builder.input(1).shape, builder.output().shape,
               Activation::none);
}

void lower_typed_pool(Builder& builder, const Pool& op, const Sliding& sliding, bool is_global) {
  const DType type = builder.input().type;
  const RealClamp range = stored_range(op.activation, builder.output());
  const ImageSize& in = sliding.input;
  if (is_global) {
    const int64_t images = builder.input().shape[0];
    const Fields fields = {{"height", in.height},
                           {"width", in.width},
                           {"channels", in.channels},
                           {"kind", pooling_name(op.kind)}};
    builder.write_through_sums(
        images * in.height, images,
        {typed_kernel(type, "pool_rows", "pool_rows", fields, range,
                      in.width * (12 + int64_t{7} * in.channels))},
        typed_kernel(type, "pool_rows", "pool_totals", fields, range, int64_t{24} * in.channels));
    return;
  }
  const int64_t taps = int64_t{sliding.window.y.size} * sliding.window.x.size;
  const Fields fields = {
      {"window", window_initializer(sliding)}, {"channels", in.channels}, {"kind", pooling_name(op.kind)}};
  write_image(builder, sliding, window_reach(sliding),
              typed_kernel(type, "pool", "pool", fields, range,
                           sliding.output.width * (60 + 25 * taps + in.channels * (8 * taps + 22))));
}

}  // namespace snugc
