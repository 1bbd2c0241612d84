// Operators that sum products: the convolutions, the dense layer and the product of matrices.
#include "ops/linear.h"

#include <cstring>

#include "base/limits.h"
#include "ops/block_sum.h"
#include "ops/families.h"
#include "ops/numbers.h"
#include "ops/parameters.h"
#include "ops/strided.h"
#include "ops/turns.h"

namespace snugc {
namespace {

bool is_convolution(const Node& node) {
  return !std::holds_alternative<Dense>(node.op) && !std::holds_alternative<MatMul>(node.op);
}

int output_channel_axis(const Graph& graph, const Node& node) {
  if (const auto* matmul = std::get_if<MatMul>(&node.op))
    return static_cast<int>(graph.input(node, 1).shape.size()) - (matmul->transposes_second ? 2 : 1);
  return std::holds_alternative<DepthwiseConv>(node.op) ? 3 : 0;
}

int64_t output_channels(const Graph& graph, const Node& node) {
  return graph.input(node, 1).shape[output_channel_axis(graph, node)];
}

bool has_zero_points(const Quantization& quantization) {
  if (quantization.zero_points.empty()) return quantization.zero_point != 0;
  return std::ranges::any_of(quantization.zero_points, [](int32_t zero) { return zero != 0; });
}

void check_values(const Tensor& tensor, DType type, std::string_view role) {
  if (tensor.type != type)
    fail(Fault::unsupported, "its {} is {}, not {}", role, name_of(tensor.type), name_of(type));
  if (type != DType::float32) ops::expect_affine(tensor, role);
}

void check_weights(const Graph& graph, const Node& node) {
  const DType type = graph.input(node).type;
  const Tensor& weights = graph.input(node, 1);
  const Quantization& quantization = weights.quantization;
  const bool may_match = type == DType::float32 || std::holds_alternative<MatMul>(node.op);
  if (weights.type != DType::int8 && !(may_match && weights.type == type))
    fail(Fault::unsupported, "its weights are {}, not {}", name_of(weights.type),
         name_of(may_match ? type : DType::int8));
  if (!weights.constant && is_convolution(node)) fail(Fault::unsupported, "its weights are not constant");
  if (weights.type == DType::float32) return;
  if (quantization.scales.empty()) fail(Fault::unsupported, "its weights have no quantisation scale");
  if (quantization.scales.size() > 1 && quantization.axis != output_channel_axis(graph, node))
    fail(Fault::unsupported, "its weights have scales along axis {}, not per output", quantization.axis);
  if (type != DType::int8 && has_zero_points(quantization))
    fail(Fault::unsupported, "its weights have a zero point, and its input is {}", name_of(type));
}

void check_bias(const Graph& graph, const Node& node) {
  if (node.inputs.size() < 3) return;
  const DType type = graph.input(node).type;
  const Tensor& bias = graph.input(node, 2);
  const DType usual = type == DType::float32 ? type : DType::int32;
  if (bias.type != usual &&
      !(type == DType::int16 && (bias.type == DType::int64 || bias.type == DType::int16)))
    fail(Fault::unsupported, "its bias is {}, not {}", name_of(bias.type), name_of(usual));
  if (!bias.constant) fail(Fault::unsupported, "its bias is not constant");
  if (element_count(bias.shape) != output_channels(graph, node)) {
    fail(Fault::invalid, "its bias is {} for {} output channels", to_text(bias.shape),
         output_channels(graph, node));
  }
}

// The weights have their rank.
void check_types(const Graph& graph, const Node& node) {
  const DType type = graph.input(node).type;
  if (type != DType::int8 && type != DType::int16 && type != DType::float32)
    fail(Fault::unsupported, "its input is {}, not int8, int16 or float32", name_of(type));
  check_values(graph.input(node), type, "input");
  check_values(graph.output(node), type, "output");
  check_weights(graph, node);
  check_bias(graph, node);
  const Arithmetic arithmetic = arithmetic_of(graph, node);
  if (arithmetic != Arithmetic::int16_wide && arithmetic != Arithmetic::int16_int16) return;
  if (arithmetic == Arithmetic::int16_int16) {
    ops::expect_quantized(graph.input(node), "input");
    ops::expect_quantized(graph.output(node), "output");
  }
  const double largest = double{graph.input(node).quantization.scale()} *
                         std::ranges::max(graph.input(node, 1).quantization.scales) /
                         graph.output(node).quantization.scale();
  if (to_multiplier(largest).exponent >= most_wide_exponent)
    fail(Fault::unsupported, "it multiplies its 64-bit sums by {:g}", largest);
}

[[noreturn]] void fail_weights(const Graph& graph, const Node& node) {
  fail(Fault::invalid, "weights of {} cannot take {} to {}", to_text(graph.input(node, 1).shape),
       to_text(graph.input(node).shape), to_text(graph.output(node).shape));
}

void check_convolution(const Window& window, const Graph& graph, const Node& node) {
  ops::expect_inputs(node, 2, 3);
  ops::expect_rank(graph.input(node, 1), 4, "weights");
  check_types(graph, node);
  ops::expect_images(graph, node);
  const Shape& weights = graph.input(node, 1).shape;
  if (weights[1] != window.y.size || weights[2] != window.x.size)
    fail(Fault::invalid, "its weights are {} for a {}x{} window", to_text(weights), window.y.size,
         window.x.size);
  if (output_channels(graph, node) != graph.output(node).shape[3]) fail_weights(graph, node);
}

void check_groups(const Graph& graph, const Node& node) {
  const ops::Image in(graph.input(node)), filter(graph.input(node, 1)), out(graph.output(node));
  if (in.channels % filter.channels != 0 || out.channels % (in.channels / filter.channels) != 0)
    fail_weights(graph, node);
}

// Integers come less their zero points.
template <typename Number>
std::vector<Number> factors_of(const Tensor& tensor, const Bytes& bytes) {
  std::vector<Number> factors = numbers_of<Number>(tensor.type, bytes);
  const Quantization& quantization = tensor.quantization;
  if (tensor.type == DType::float32 || !has_zero_points(quantization)) return factors;
  const int64_t channels = std::ssize(quantization.scales);
  const int64_t run =
      channels > 1 ? whole_view(tensor.shape).strides[quantization.axis] : std::ssize(factors);
  for (int64_t first = 0; first < std::ssize(factors); first += run) {
    const auto zero = static_cast<Number>(quantization.zero(first / run % channels));
    for (int64_t i = first; i < first + run; ++i) factors[i] -= zero;
  }
  return factors;
}

template <typename Number, typename Sum, typename Products, typename Finish>
Bytes sum_as(const Graph& graph, const Node& node, ops::Inputs inputs, Products products, Finish finish) {
  const std::vector<Number> values = factors_of<Number>(graph.input(node), *inputs[0]);
  const std::vector<Number> weights = factors_of<Number>(graph.input(node, 1), *inputs[1]);
  const int64_t channels = output_channels(graph, node);
  const std::vector<Sum> biases =
      inputs.size() > 2 ? numbers_of<Sum>(graph.input(node, 2).type, *inputs[2]) : std::vector<Sum>(channels);
  std::vector<Number> results(element_count(graph.output(node).shape));
  for (int64_t index = 0; index < std::ssize(results); ++index) {
    BlockSum<Sum> sum(product_block_terms);
    products(index, [&](int64_t term, int64_t value, int64_t weight, int64_t count) {
      for (int64_t i = 0; i < count; ++i) sum.add(term + i, values[value + i] * weights[weight + i]);
    });
    results[index] = finish(sum.total(), biases[index % channels], index % channels);
  }
  return bytes_of(graph.output(node), results);
}

// products(i, add) calls add(term, value, weight, count) for each run of products that output element i sums.
// The first three are the indices of its start: within the sum, the input and the weights.
template <typename Products>
Bytes sum_products(Activation activation, const Graph& graph, const Node& node, ops::Inputs inputs,
                   Products products) {
  const Arithmetic arithmetic = arithmetic_of(graph, node);
  if (graph.input(node).type == DType::float32) {
    const RealClamp range = real_clamp(activation);
    const Quantization& weights = graph.input(node, 1).quantization;
    return sum_as<float, float>(graph, node, inputs, products, [&](float sum, float bias, int64_t channel) {
      return std::clamp((arithmetic == Arithmetic::hybrid ? weights.scale(channel) * sum : sum) + bias,
                        range.min, range.max);
    });
  }
  const std::vector<Multiplier> multipliers = channel_multipliers(graph, node);
  const int64_t zero_point = graph.output(node).quantization.zero_point;
  const Clamp limits = activation_clamp(activation, graph.output(node));
  const bool wide = arithmetic == Arithmetic::int16_wide || arithmetic == Arithmetic::int16_int16;
  return sum_as<int32_t, int64_t>(
      graph, node, inputs, products, [&](uint64_t sum, uint64_t bias, int64_t channel) {
        int32_t scaled = 0;
        if (wide) {
          const auto [fraction, shift] = to_wide(multipliers[channel]);
          scaled = static_cast<int32_t>(
              static_cast<int64_t>((sum + bias) * fraction + (uint64_t{1} << (shift - 1))) >> shift);
        } else {
          scaled = rescale(static_cast<int32_t>(sum + bias), multipliers[channel]);
        }
        return clamped(zero_point + scaled, limits);
      });
}

// source(axis, output index, tap) is the input index that a tap reads.
template <typename Op, typename Source>
Bytes convolve(const Op& conv, const Graph& graph, const Node& node, ops::Inputs inputs, Source source) {
  const ops::Image in(graph.input(node)), filter(graph.input(node, 1)), out(graph.output(node));
  constexpr bool depthwise = std::is_same_v<Op, DepthwiseConv>;
  const int64_t depth = depthwise ? 1 : filter.channels, group_outputs = out.channels / (in.channels / depth);
  const bool sums_in_blocks = !depthwise || group_outputs > 1;
  return sum_products(conv.activation, graph, node, inputs, [&](int64_t index, const auto& add) {
    const int64_t pixel = index / out.channels, row = pixel / out.columns, channel = index % out.channels;
    for (int64_t tap_y = 0; tap_y < filter.rows; ++tap_y) {
      for (int64_t tap_x = 0; tap_x < filter.columns; ++tap_x) {
        const int64_t y = source(conv.window.y, row % out.rows, tap_y);
        const int64_t x = source(conv.window.x, pixel % out.columns, tap_x);
        if (!in.contains(y, x)) continue;
        add(sums_in_blocks ? (tap_y * filter.columns + tap_x) * depth : 0,
            in.index(row / out.rows, y, x, channel / group_outputs * depth),
            depthwise ? filter.index(0, tap_y, tap_x, channel) : filter.index(channel, tap_y, tap_x, 0),
            depth);
      }
    }
  });
}

// The last two axes of an input of a MatMul, as the product sees them, and those before.
struct Matrices {
  Shape batches;
  int64_t rows, columns, row_step, column_step;
};

Matrices matrices_of(const Shape& shape, bool transposed) {
  const int64_t height = shape[shape.size() - 2], width = shape.back();
  const Shape batches(shape.begin(), shape.end() - 2);
  return transposed ? Matrices{batches, width, height, 1, width} : Matrices{batches, height, width, width, 1};
}

}  // namespace

Arithmetic arithmetic_of(const Graph& graph, const Node& node) {
  const Tensor& weights = graph.input(node, 1);
  switch (graph.input(node).type) {
    case DType::float32: return weights.type == DType::float32 ? Arithmetic::float32 : Arithmetic::hybrid;
    case DType::int16:
      if (weights.type == DType::int16) return Arithmetic::int16_int16;
      return node.inputs.size() > 2 && graph.input(node, 2).type == DType::int32 ? Arithmetic::int16
                                                                                 : Arithmetic::int16_wide;
    default: return has_zero_points(weights.quantization) ? Arithmetic::int8_offset : Arithmetic::int8;
  }
}

std::optional<Shape> product_shape(const MatMul& matmul, const Shape& first, const Shape& second) {
  if (first.size() < 2 || second.size() < 2) return std::nullopt;
  const Matrices a = matrices_of(first, matmul.transposes_first),
                 b = matrices_of(second, matmul.transposes_second);
  std::optional<Shape> shape = broadcast_shape(a.batches, b.batches);
  if (!shape || a.columns != b.rows) return std::nullopt;
  shape->insert(shape->end(), {a.rows, b.columns});
  return shape;
}

WideMultiplier to_wide(Multiplier multiplier) {
  return {
      static_cast<int32_t>(std::min<int64_t>((int64_t{multiplier.fraction} + (1 << 15)) >> 16, INT16_MAX)),
      15 - multiplier.exponent};
}

RealClamp stored_range(Activation activation, const Tensor& output) {
  if (output.type == DType::float32) return real_clamp(activation);
  const Clamp clamp =
      activation == Activation::none ? limits_of(output.type) : activation_clamp(activation, output);
  return {static_cast<float>(clamp.min), static_cast<float>(clamp.max)};
}

std::vector<Multiplier> channel_multipliers(const Graph& graph, const Node& node) {
  const float input = graph.input(node).quantization.scale();
  const Quantization& weights = graph.input(node, 1).quantization;
  const double output = graph.output(node).quantization.scale();
  // TensorFlow Lite Micro rounds the product to a float in this one case.
  const bool float_product = !is_convolution(node) && weights.scales.size() == 1;
  const bool rounds_once = std::visit(
      [](const auto& op) {
        if constexpr (requires { op.rounding == Rounding::once; }) return op.rounding == Rounding::once;
        return false;
      },
      node.op);
  std::vector<Multiplier> multipliers;
  for (int64_t channel = 0; channel < output_channels(graph, node); ++channel) {
    const float weight = weights.scale(channel);
    multipliers.push_back(to_multiplier((float_product ? input * weight : double{input} * weight) / output));
    if (rounds_once && graph.input(node).type == DType::int8)
      multipliers.back() = rounding_once(multipliers.back());
  }
  return multipliers;
}

int64_t count_macs(const Graph& graph, const Node& node) {
  const auto macs_of = [](const Graph& inner) {
    int64_t macs = 0;
    for (const Node& each : inner.nodes) macs += count_macs(inner, each);
    return macs;
  };
  if (const auto* branch = std::get_if<If>(&node.op))
    return std::max(macs_of(*branch->then_branch), macs_of(*branch->else_branch));
  if (const auto* loop = std::get_if<While>(&node.op))
    return over_turns(*loop, macs_of(*loop->condition) + macs_of(*loop->body));
  if (const auto* scan = std::get_if<ScanLoop>(&node.op))
    return std::min(saturating_product(scan->steps, macs_of(*scan->body)), work_limit.most + 1);
  if (std::holds_alternative<Recurrent>(node.op) || std::holds_alternative<Svdf>(node.op)) {
    const Shape& input = graph.input(node).shape;
    return saturating_product(
        element_count(input) / input.back(),
        element_count(graph.input(node, 1).shape) + element_count(graph.input(node, 2).shape));
  }
  if (const auto* matmul = std::get_if<MatMul>(&node.op)) {
    return element_count(graph.output(node).shape) *
           matrices_of(graph.input(node).shape, matmul->transposes_first).columns;
  }
  const bool gathers = std::holds_alternative<Conv>(node.op) ||
                       std::holds_alternative<DepthwiseConv>(node.op) ||
                       std::holds_alternative<Dense>(node.op);
  if (!gathers && !std::holds_alternative<TransposedConv>(node.op)) return 0;
  // Each weight is used once for each pixel: of the output, or for a transposed convolution of the input.
  const Shape& pixels = gathers ? graph.output(node).shape : graph.input(node).shape;
  return saturating_product(element_count(pixels) / pixels.back(), element_count(graph.input(node, 1).shape));
}

int64_t count_work(const Graph& graph, const Node& node) {
  const auto* pool = std::get_if<Pool>(&node.op);
  const double taps = pool == nullptr ? 0 : 1.0 * pool->window.y.size * pool->window.x.size;
  const double work = taps * static_cast<double>(element_count(graph.output(node).shape)) +
                      static_cast<double>(count_macs(graph, node));
  return static_cast<int64_t>(std::min(work, work_limit.most + 1.0));
}

namespace ops {

void check(const Conv& conv, const Graph& graph, const Node& node) {
  check_convolution(conv.window, graph, node);
  check_groups(graph, node);
  expect_window(conv.window, graph.input(node), graph.output(node).shape);
}

Bytes compute(const Conv& conv, const Graph& graph, const Node& node, Inputs inputs) {
  return convolve(conv, graph, node, inputs, tap_index);
}

void check(const DepthwiseConv& conv, const Graph& graph, const Node& node) {
  check_convolution(conv.window, graph, node);
  const Image in(graph.input(node)), filter(graph.input(node, 1)), out(graph.output(node));
  if (filter.batches != 1 || out.channels % in.channels != 0) fail_weights(graph, node);
  expect_short_sums(graph.input(node), filter.rows * filter.columns);
  expect_window(conv.window, graph.input(node), graph.output(node).shape);
}

Bytes compute(const DepthwiseConv& conv, const Graph& graph, const Node& node, Inputs inputs) {
  return convolve(conv, graph, node, inputs, tap_index);
}

void check(const TransposedConv& conv, const Graph& graph, const Node& node) {
  check_convolution(conv.window, graph, node);
  check_groups(graph, node);
  expect_window(conv.window, graph.output(node), graph.input(node).shape);
}

Bytes compute(const TransposedConv& conv, const Graph& graph, const Node& node, Inputs inputs) {
  return convolve(conv, graph, node, inputs, [](const WindowAxis& axis, int64_t index, int64_t tap) {
    const int64_t strided = index + axis.pad - tap * axis.dilation;
    return strided % axis.stride == 0 ? strided / axis.stride : -1;
  });
}

void check(const Dense&, const Graph& graph, const Node& node) {
  expect_inputs(node, 2, 3);
  expect_rank(graph.input(node, 1), 2, "weights");
  check_types(graph, node);
  const Shape& weights = graph.input(node, 1).shape;
  const Shape& output = graph.output(node).shape;
  if (output.empty() || output.back() != weights[0] ||
      element_count(output) / weights[0] * weights[1] != element_count(graph.input(node).shape)) {
    fail_weights(graph, node);
  }
}

Bytes compute(const Dense& dense, const Graph& graph, const Node& node, Inputs inputs) {
  const int64_t channels = graph.input(node, 1).shape[0], depth = graph.input(node, 1).shape[1];
  return sum_products(dense.activation, graph, node, inputs, [&](int64_t index, const auto& add) {
    add(0, index / channels * depth, index % channels * depth, depth);
  });
}

void check(const MatMul& matmul, const Graph& graph, const Node& node) {
  expect_inputs(node, 2, 2);
  const Shape &first = graph.input(node).shape, &second = graph.input(node, 1).shape;
  const std::optional<Shape> shape = product_shape(matmul, first, second);
  if (!shape) fail(Fault::invalid, "it cannot multiply {} by {}", to_text(first), to_text(second));
  check_types(graph, node);
  expect_output_shape(graph.output(node), *shape);
}

Bytes compute(const MatMul& matmul, const Graph& graph, const Node& node, Inputs inputs) {
  const Matrices a = matrices_of(graph.input(node).shape, matmul.transposes_first);
  const Matrices b = matrices_of(graph.input(node, 1).shape, matmul.transposes_second);
  const Shape batches = matrices_of(graph.output(node).shape, false).batches;
  const StridedView firsts = broadcast_view(a.batches, batches), seconds = broadcast_view(b.batches, batches);
  return sum_products(Activation::none, graph, node, inputs, [&](int64_t index, const auto& add) {
    const int64_t row = index / b.columns, batch = row / a.rows;
    const int64_t first = firsts.locate(batch) * a.rows * a.columns + row % a.rows * a.row_step;
    const int64_t second = seconds.locate(batch) * b.rows * b.columns + index % b.columns * b.column_step;
    for (int64_t k = 0; k < a.columns; ++k) add(k, first + k * a.column_step, second + k * b.row_step, 1);
  });
}

}  // namespace ops
}  // namespace snugc
