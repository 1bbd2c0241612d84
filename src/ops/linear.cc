// Operators that sum products with constant weights: the convolutions and the dense layer.
#include <cstring>

#include "ops/families.h"
#include "ops/parameters.h"

namespace snugc {
namespace {

int output_channel_axis(const Node& node) { return std::holds_alternative<DepthwiseConv>(node.op) ? 3 : 0; }

int64_t output_channels(const Graph& graph, const Node& node) {
  return graph.input(node, 1).shape[output_channel_axis(node)];
}

void check_weights(const Graph& graph, const Node& node, int rank) {
  const Tensor& weights = graph.input(node, 1);
  const Quantization& quantization = weights.quantization;
  if (weights.type != DType::int8)
    fail(Fault::unsupported, "its weights are {}, not int8", name_of(weights.type));
  if (!weights.constant) fail(Fault::unsupported, "its weights are not constant");
  if (quantization.scales.empty()) fail(Fault::unsupported, "its weights have no quantisation scale");
  if (quantization.zero_point != 0)
    fail(Fault::unsupported, "its weights have the zero point {}, not 0", quantization.zero_point);
  ops::expect_rank(weights, rank, "weights");
  if (quantization.scales.size() > 1 && quantization.axis != output_channel_axis(node))
    fail(Fault::unsupported, "its weights have scales along axis {}, not per output", quantization.axis);
}

void check_bias(const Graph& graph, const Node& node) {
  if (node.inputs.size() < 3) return;
  const Tensor& bias = graph.input(node, 2);
  if (bias.type != DType::int32) fail(Fault::unsupported, "its bias is {}, not int32", name_of(bias.type));
  if (!bias.constant) fail(Fault::unsupported, "its bias is not constant");
  if (element_count(bias.shape) != output_channels(graph, node)) {
    fail(Fault::invalid, "its bias is {} for {} output channels", to_text(bias.shape),
         output_channels(graph, node));
  }
}

[[noreturn]] void fail_weights(const Graph& graph, const Node& node) {
  fail(Fault::invalid, "weights of {} cannot take {} to {}", to_text(graph.input(node, 1).shape),
       to_text(graph.input(node).shape), to_text(graph.output(node).shape));
}

void check_convolution(const Window& window, const Graph& graph, const Node& node) {
  ops::expect_inputs(node, 2, 3);
  ops::expect_int8_images(graph, node);
  check_weights(graph, node, 4);
  check_bias(graph, node);
  const Shape& weights = graph.input(node, 1).shape;
  if (weights[1] != window.y.size || weights[2] != window.x.size)
    fail(Fault::invalid, "its weights are {} for a {}x{} window", to_text(weights), window.y.size,
         window.x.size);
  if (output_channels(graph, node) != graph.output(node).shape[3]) fail_weights(graph, node);
}

// Turns a sum of products into an output byte. With its bias, the sum wraps to 32 bits.
class Requantizer {
 public:
  Requantizer(Activation activation, const Graph& graph, const Node& node, ops::Inputs inputs)
      : multipliers_(channel_multipliers(graph, node)),
        biases_(multipliers_.size()),
        zero_point_(graph.output(node).quantization.zero_point),
        clamp_(activation_clamp(activation, graph.output(node))) {
    if (inputs.size() > 2) std::memcpy(biases_.data(), inputs[2]->data(), inputs[2]->size());
  }

  uint8_t operator()(int64_t sum, int64_t channel) const {
    const auto wrapped = static_cast<int32_t>(sum + biases_[channel]);
    return ops::saturate(zero_point_ + rescale(wrapped, multipliers_[channel]), clamp_);
  }

 private:
  std::vector<Multiplier> multipliers_;
  std::vector<int32_t> biases_;
  int64_t zero_point_;
  Clamp clamp_;
};

int64_t dot(const int8_t* values, int32_t zero_point, const int8_t* weights, int64_t count) {
  int64_t sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += int64_t{values[i] - zero_point} * weights[i];
  return sum;
}

}  // namespace

std::vector<Multiplier> channel_multipliers(const Graph& graph, const Node& node) {
  const float input = graph.input(node).quantization.scale();
  const Quantization& weights = graph.input(node, 1).quantization;
  const double output = graph.output(node).quantization.scale();
  // TensorFlow Lite Micro rounds the product to a float in this one case.
  const bool float_product = std::holds_alternative<Dense>(node.op) && weights.scales.size() == 1;
  std::vector<Multiplier> multipliers;
  for (int64_t channel = 0; channel < output_channels(graph, node); ++channel) {
    const float weight = weights.scale(channel);
    multipliers.push_back(to_multiplier((float_product ? input * weight : double{input} * weight) / output));
  }
  return multipliers;
}

int64_t count_macs(const Graph& graph, const Node& node) {
  if (std::holds_alternative<Recurrent>(node.op) || std::holds_alternative<Svdf>(node.op)) {
    const Shape& input = graph.input(node).shape;
    return element_count(input) / input.back() *
           (element_count(graph.input(node, 1).shape) + element_count(graph.input(node, 2).shape));
  }
  const bool gathers = std::holds_alternative<Conv>(node.op) ||
                       std::holds_alternative<DepthwiseConv>(node.op) ||
                       std::holds_alternative<Dense>(node.op);
  if (!gathers && !std::holds_alternative<TransposedConv>(node.op)) return 0;
  // Each weight is used once for each pixel: of the output, or for a transposed convolution of the input.
  const Shape& pixels = gathers ? graph.output(node).shape : graph.input(node).shape;
  return element_count(pixels) / pixels.back() * element_count(graph.input(node, 1).shape);
}

namespace ops {

void check(const Conv& conv, const Graph& graph, const Node& node) {
  check_convolution(conv.window, graph, node);
  const Image in(graph.input(node)), filter(graph.input(node, 1)), out(graph.output(node));
  if (in.channels % filter.channels != 0 || out.channels % (in.channels / filter.channels) != 0)
    fail_weights(graph, node);
  expect_window(conv.window, graph.input(node).shape, graph.output(node).shape);
}

Bytes compute(const Conv& conv, const Graph& graph, const Node& node, Inputs inputs) {
  const Image in(graph.input(node)), filter(graph.input(node, 1)), out(graph.output(node));
  const int32_t zero_point = graph.input(node).quantization.zero_point;
  const int64_t outputs_per_group = out.channels / (in.channels / filter.channels);
  const Requantizer requantize(conv.activation, graph, node, inputs);
  return out.generate([&](int64_t batch, int64_t y, int64_t x, int64_t channel) {
    const int64_t first_channel = channel / outputs_per_group * filter.channels;
    int64_t sum = 0;
    for (int64_t tap_y = 0; tap_y < filter.rows; ++tap_y) {
      for (int64_t tap_x = 0; tap_x < filter.columns; ++tap_x) {
        const int64_t in_y = tap_index(conv.window.y, y, tap_y), in_x = tap_index(conv.window.x, x, tap_x);
        if (!in.contains(in_y, in_x)) continue;
        sum += dot(as_int8(*inputs[0]) + in.index(batch, in_y, in_x, first_channel), zero_point,
                   as_int8(*inputs[1]) + filter.index(channel, tap_y, tap_x, 0), filter.channels);
      }
    }
    return requantize(sum, channel);
  });
}

void check(const DepthwiseConv& conv, const Graph& graph, const Node& node) {
  check_convolution(conv.window, graph, node);
  const Image in(graph.input(node)), filter(graph.input(node, 1)), out(graph.output(node));
  if (filter.batches != 1 || out.channels % in.channels != 0) fail_weights(graph, node);
  expect_window(conv.window, graph.input(node).shape, graph.output(node).shape);
}

Bytes compute(const DepthwiseConv& conv, const Graph& graph, const Node& node, Inputs inputs) {
  const Image in(graph.input(node)), filter(graph.input(node, 1)), out(graph.output(node));
  const int32_t zero_point = graph.input(node).quantization.zero_point;
  const int64_t depth_multiplier = out.channels / in.channels;
  const Requantizer requantize(conv.activation, graph, node, inputs);
  return out.generate([&](int64_t batch, int64_t y, int64_t x, int64_t channel) {
    const int64_t in_channel = channel / depth_multiplier;
    int64_t sum = 0;
    for (int64_t tap_y = 0; tap_y < filter.rows; ++tap_y) {
      for (int64_t tap_x = 0; tap_x < filter.columns; ++tap_x) {
        const int64_t in_y = tap_index(conv.window.y, y, tap_y), in_x = tap_index(conv.window.x, x, tap_x);
        if (!in.contains(in_y, in_x)) continue;
        sum += dot(as_int8(*inputs[0]) + in.index(batch, in_y, in_x, in_channel), zero_point,
                   as_int8(*inputs[1]) + filter.index(0, tap_y, tap_x, channel), 1);
      }
    }
    return requantize(sum, channel);
  });
}

void check(const TransposedConv& conv, const Graph& graph, const Node& node) {
  check_convolution(conv.window, graph, node);
  if (graph.input(node, 1).shape[3] != graph.input(node).shape[3]) fail_weights(graph, node);
  expect_window(conv.window, graph.output(node).shape, graph.input(node).shape);
  if (conv.window.y.dilation != 1 || conv.window.x.dilation != 1) fail(Fault::unsupported, "it is dilated");
}

Bytes compute(const TransposedConv& conv, const Graph& graph, const Node& node, Inputs inputs) {
  const Image in(graph.input(node)), filter(graph.input(node, 1)), out(graph.output(node));
  const int32_t zero_point = graph.input(node).quantization.zero_point;
  const Requantizer requantize(conv.activation, graph, node, inputs);
  // The input index whose tap lands on an output index, or -1.
  const auto source = [](const WindowAxis& axis, int64_t index, int64_t tap) {
    const int64_t strided = index + axis.pad - tap;
    return strided % axis.stride == 0 ? strided / axis.stride : -1;
  };
  return out.generate([&](int64_t batch, int64_t y, int64_t x, int64_t channel) {
    int64_t sum = 0;
    for (int64_t tap_y = 0; tap_y < filter.rows; ++tap_y) {
      for (int64_t tap_x = 0; tap_x < filter.columns; ++tap_x) {
        const int64_t in_y = source(conv.window.y, y, tap_y), in_x = source(conv.window.x, x, tap_x);
        if (!in.contains(in_y, in_x)) continue;
        sum += dot(as_int8(*inputs[0]) + in.index(batch, in_y, in_x, 0), zero_point,
                   as_int8(*inputs[1]) + filter.index(channel, tap_y, tap_x, 0), in.channels);
      }
    }
    return requantize(sum, channel);
  });
}

void check(const Dense&, const Graph& graph, const Node& node) {
  expect_inputs(node, 2, 3);
  expect_int8(graph.input(node), "input");
  expect_int8(graph.output(node), "output");
  check_weights(graph, node, 2);
  check_bias(graph, node);
  const Shape& weights = graph.input(node, 1).shape;
  const Shape& output = graph.output(node).shape;
  if (output.empty() || output.back() != weights[0] ||
      element_count(output) / weights[0] * weights[1] != element_count(graph.input(node).shape)) {
    fail_weights(graph, node);
  }
}

Bytes compute(const Dense& dense, const Graph& graph, const Node& node, Inputs inputs) {
  const int64_t channels = graph.input(node, 1).shape[0], depth = graph.input(node, 1).shape[1];
  const int32_t zero_point = graph.input(node).quantization.zero_point;
  const Requantizer requantize(dense.activation, graph, node, inputs);
  Bytes output(graph.output(node).size_bytes());
  for (int64_t i = 0; i < std::ssize(output); ++i) {
    const int64_t row = i / channels, channel = i % channels;
    const int64_t sum =
        dot(as_int8(*inputs[0]) + row * depth, zero_point, as_int8(*inputs[1]) + channel * depth, depth);
    output[i] = requantize(sum, channel);
  }
  return output;
}

}  // namespace ops
}  // namespace snugc
