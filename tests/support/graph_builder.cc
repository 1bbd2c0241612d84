#include "support/graph_builder.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/integers.h"
#include "base/text.h"
#include "ops/strided.h"

namespace snugc {
namespace {

bool is_byte(DType type) { return type == DType::int8 || type == DType::uint8; }

Bytes random_values(const Tensor& tensor, Random& random) {
  Bytes bytes(tensor.size_bytes());
  if (tensor.type != DType::float32) {
    for (uint8_t& byte : bytes) byte = random.below(256);
    return bytes;
  }
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof(float)) {
    const float value = random.real(-4, 4);
    std::memcpy(&bytes[offset], &value, sizeof value);
  }
  return bytes;
}

// One sample of a large input shows its range; a small one needs several.
size_t sample_count(const Tensor& input) { return input.size_bytes() > 4096 ? 1 : 4; }

// Axis 0 is y. Returns the output's extent.
int64_t place_axis(WindowAxis& window, const LayerOptions& options, int axis, int64_t extent) {
  window = {options.size[axis], options.stride[axis], options.dilation[axis]};
  if (options.pads) {
    window.pad = (*options.pads)[axis];
    return floor_div(extent + window.pad + (*options.pads)[axis + 2] - window.span(), window.stride) + 1;
  }
  const int64_t count = ceil_div(extent, window.stride);
  window.pad =
      static_cast<int>(std::max<int64_t>((count - 1) * window.stride + window.span() - extent, 0) / 2);
  return count;
}

int64_t place_transposed_axis(WindowAxis& window, const LayerOptions& options, int axis, int64_t extent) {
  int64_t grown = extent * options.stride[axis];
  if (options.pads)
    grown += options.size[axis] - options.stride[axis] - (*options.pads)[axis] - (*options.pads)[axis + 2];
  place_axis(window, options, axis, grown);
  return grown;
}

struct Placement {
  Window window;
  Shape output;
};

Placement place(const LayerOptions& options, const Shape& input, int64_t channels,
                decltype(&place_axis) place_one = place_axis) {
  Placement placed;
  placed.output = {input.at(0), place_one(placed.window.y, options, 0, input.at(1)),
                   place_one(placed.window.x, options, 1, input.at(2)), channels};
  return placed;
}

}  // namespace

std::vector<Bytes> random_inputs(const Graph& graph, uint64_t seed) {
  Random random(~seed);
  std::vector<Bytes> inputs;
  inputs.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs) inputs.push_back(random_values(graph.tensors[id], random));
  return inputs;
}

Tensor GraphBuilder::make_tensor(Shape shape, DType type, std::optional<Quantization> quantization) {
  if (!quantization && is_byte(type)) {
    const int32_t centre = type == DType::uint8 ? 128 : 0;
    const int32_t zero_point = random_.one_in(6) ? random_.pick({-128, 0, 0}) : random_.between(-60, 60);
    quantization = {{random_.real(0.015F, 0.05F)}, centre + zero_point};
  }
  return {fmt::format("t{}", graph_.tensors.size()), type, std::move(shape),
          quantization.value_or(Quantization{})};
}

TensorId GraphBuilder::add_tensor(Tensor tensor) {
  samples_.add(tensor.constant ? std::vector<Bytes>{tensor.constant->elements<uint8_t>()}
                               : std::vector<Bytes>{});
  return graph_.tensors.add(std::move(tensor));
}

TensorId GraphBuilder::input(Shape shape, DType type, std::optional<Quantization> quantization) {
  const TensorId id = add_tensor(make_tensor(std::move(shape), type, std::move(quantization)));
  samples_[id].resize(sample_count(graph_.tensors[id]));
  for (Bytes& sample : samples_[id]) sample = random_values(graph_.tensors[id], random_);
  graph_.inputs.push_back(id);
  return id;
}

TensorId GraphBuilder::constant(Shape shape, DType type, std::optional<Quantization> quantization) {
  Tensor tensor = make_tensor(std::move(shape), type, std::move(quantization));
  tensor.constant = owned_constant(random_values(tensor, random_));
  return add_tensor(std::move(tensor));
}

void GraphBuilder::run(const Node& node) {
  size_t count = 0;
  for (const TensorId id : node.inputs) count = std::max(count, samples_[id].size());
  for (const TensorId id : node.outputs) samples_[id].clear();
  for (size_t sample = 0; sample < count; ++sample) {
    std::vector<const Bytes*> operands(node.inputs.size());
    std::ranges::transform(node.inputs, operands.begin(),
                           [&](TensorId id) { return &samples_[id][sample % samples_[id].size()]; });
    std::vector<Bytes> results = evaluate(graph_, node, operands);
    for (size_t index = 0; index < results.size(); ++index)
      samples_[node.outputs[index]].push_back(std::move(results[index]));
  }
}

void GraphBuilder::calibrate(const Node& node) {
  Tensor& output = graph_.tensors[node.outputs[0]];
  const DType type = std::exchange(output.type, DType::int8);
  float input_scale = 0.01F;
  for (const TensorId id : node.inputs) {
    const std::vector<float>& scales = graph_.tensors[id].quantization.scales;
    if (scales.size() == 1) input_scale = std::max(input_scale, scales[0]);
  }

  // Measure the range with a zero point of 0, and a scale that is coarse enough to hold it.
  float scale = 2 * input_scale;
  int least = 0, most = 0;
  for (int attempt = 0;; ++attempt, scale *= 4) {
    output.quantization = {{scale}};
    if (attempt == 0) check_node(graph_, node);
    run(node);
    least = most = 0;
    for (const Bytes& sample : samples_[node.outputs[0]]) {
      for (const uint8_t byte : sample) {
        least = std::min<int>(least, static_cast<int8_t>(byte));
        most = std::max<int>(most, static_cast<int8_t>(byte));
      }
    }
    if ((least > -128 && most < 127) || attempt == 8) break;
  }

  // Each end is cut short or overshot a little, so that both saturation and activation limits get to act.
  const auto span = static_cast<float>(std::max(most - least, 8));
  const float low = std::min(static_cast<float>(least) - span * random_.real(-0.1F, 0.15F), 0.0F);
  const float step = span * random_.real(0.9F, 1.3F) / 255;
  const auto zero_point = std::min<int32_t>(static_cast<int32_t>(std::lround(-low / step)) - 128, 127);
  output.type = type;
  output.quantization = {{step * scale}, zero_point + (type == DType::uint8 ? 128 : 0)};
}

TensorId GraphBuilder::add_node(Operator op, std::vector<TensorId> inputs, Shape shape, DType type,
                                std::optional<Quantization> quantization) {
  const bool calibrated = !quantization && is_byte(type);
  const TensorId output = add_tensor(make_tensor(std::move(shape), type, std::move(quantization)));
  const Node node{
      graph_.tensors[output].name, std::move(op), std::move(inputs), {output}, {NodeId{graph_.nodes.size()}}};
  if (calibrated) calibrate(node);
  check_node(graph_, node);
  run(node);
  graph_.nodes.add(node);
  return output;
}

std::vector<TensorId> GraphBuilder::add_several(Operator op, std::vector<TensorId> inputs,
                                                const std::vector<Tensor>& outputs) {
  Node node{"several", std::move(op), std::move(inputs), {}, {NodeId{graph_.nodes.size()}}};
  for (const Tensor& output : outputs) node.outputs.push_back(add_tensor(output));
  check_node(graph_, node);
  run(node);
  graph_.nodes.add(node);
  return node.outputs;
}

TensorId GraphBuilder::add_unscaled(Operator op, std::vector<TensorId> inputs, Shape shape) {
  const Tensor like = tensor(inputs.at(0));
  return add_node(std::move(op), std::move(inputs), std::move(shape), like.type, like.quantization);
}

std::vector<TensorId> GraphBuilder::with_weights(TensorId x, const Shape& shape, int channel_axis,
                                                 const LayerOptions& options) {
  const int64_t channels = shape[channel_axis], fan_in = element_count(shape) / channels;
  // A sum of random products grows as the root of their number. This keeps real values near 1.
  const float spread = 74 * std::sqrt(static_cast<float>(fan_in));
  const float typical_scale = 0.03F / tensor(x).quantization.scale() / spread;
  Quantization quantization{std::vector<float>(options.per_channel ? channels : 1)};
  if (quantization.scales.size() > 1) quantization.axis = channel_axis;
  for (float& scale : quantization.scales) scale = typical_scale * random_.real(0.5F, 1.5F);
  std::vector<TensorId> inputs{x, constant(shape, DType::int8, quantization)};
  if (!options.bias) return inputs;

  std::vector<int32_t> biases(channels);
  for (int32_t& bias : biases) bias = static_cast<int32_t>(spread * random_.real(-25, 35));
  Tensor bias = make_tensor({channels}, DType::int32, {});
  bias.constant = owned_constant(biases);
  inputs.push_back(add_tensor(std::move(bias)));
  return inputs;
}

TensorId GraphBuilder::conv(TensorId x, int64_t channels, const LayerOptions& options, int64_t groups) {
  const auto [window, output] = place(options, shape(x), channels);
  const Shape weights{channels, window.y.size, window.x.size, shape(x).at(3) / groups};
  return add_node(Conv{window, options.activation}, with_weights(x, weights, 0, options), output);
}

TensorId GraphBuilder::depthwise(TensorId x, const LayerOptions& options, int64_t depth_multiplier) {
  const auto [window, output] = place(options, shape(x), shape(x).at(3) * depth_multiplier);
  const Shape weights{1, window.y.size, window.x.size, output[3]};
  return add_node(DepthwiseConv{window, options.activation}, with_weights(x, weights, 3, options), output);
}

TensorId GraphBuilder::transposed_conv(TensorId x, int64_t channels, const LayerOptions& options) {
  const auto [window, output] = place(options, shape(x), channels, place_transposed_axis);
  const Shape weights{channels, window.y.size, window.x.size, shape(x).at(3)};
  return add_node(TransposedConv{window, options.activation}, with_weights(x, weights, 0, options), output);
}

TensorId GraphBuilder::dense(TensorId x, int64_t channels, const LayerOptions& options) {
  Shape output = shape(x);
  const Shape weights{channels, std::exchange(output.at(output.size() - 1), channels)};
  return add_node(Dense{options.activation}, with_weights(x, weights, 0, options), output);
}

TensorId GraphBuilder::pool(Pool::Kind kind, TensorId x, const LayerOptions& options) {
  const auto [window, output] = place(options, shape(x), shape(x).at(3));
  return add_unscaled(Pool{kind, window, options.activation}, {x}, output);
}

TensorId GraphBuilder::binary(Binary::Kind kind, TensorId a, TensorId b, Activation activation) {
  // Shapes that do not broadcast are for check_node() to report.
  const Shape output = broadcast_shape(shape(a), shape(b)).value_or(Shape{});
  if (kind == Binary::Kind::minimum || kind == Binary::Kind::maximum)
    return add_unscaled(Binary{kind, activation}, {a, b}, output);
  return add_node(Binary{kind, activation}, {a, b}, output);
}

TensorId GraphBuilder::unary(Unary::Kind kind, TensorId x, float alpha) {
  std::optional<Quantization> quantization;
  if (kind == Unary::Kind::relu6) quantization = tensor(x).quantization;
  if (kind == Unary::Kind::logistic) quantization = {{1.0F / 256}, -128};
  if (kind == Unary::Kind::tanh) quantization = {{1.0F / 128}, 0};
  return add_node(Unary{kind, alpha}, {x}, shape(x), DType::int8, quantization);
}

TensorId GraphBuilder::convert(TensorId x, DType type, std::optional<Quantization> quantization) {
  return add_node(Convert{}, {x}, shape(x), type, std::move(quantization));
}

TensorId GraphBuilder::softmax(TensorId x, float beta) {
  return add_node(Softmax{beta}, {x}, shape(x), DType::int8, Quantization{{1.0F / 256}, -128});
}

TensorId GraphBuilder::mean(TensorId x, std::vector<int> axes, bool keep_axes) {
  Shape output = shape(x);
  for (const int axis : axes) output.at(axis) = keep_axes ? 1 : 0;
  std::erase(output, 0);
  return add_node(Mean{std::move(axes)}, {x}, output);
}

TensorId GraphBuilder::resize(TensorId x, int64_t rows, int64_t columns, Resize resize) {
  return add_unscaled(resize, {x}, {shape(x).at(0), rows, columns, shape(x).at(3)});
}

TensorId GraphBuilder::reshape(TensorId x, Shape shape) {
  return add_unscaled(Reshape{}, {x}, std::move(shape));
}

TensorId GraphBuilder::transpose(TensorId x, std::vector<int> order) {
  const Transpose op{std::move(order)};
  return add_unscaled(op, {x}, transposed_view(shape(x), op).shape);
}

TensorId GraphBuilder::slice(TensorId x, std::vector<int64_t> first, Shape shape, std::vector<int64_t> step) {
  step.resize(first.size(), 1);
  return add_unscaled(Slice{std::move(first), std::move(step)}, {x}, std::move(shape));
}

TensorId GraphBuilder::pad(TensorId x, std::vector<int64_t> before, const std::vector<int64_t>& after,
                           Bytes fill) {
  Tensor padded = tensor(x);
  for (size_t axis = 0; axis < padded.shape.size(); ++axis)
    padded.shape[axis] += before.at(axis) + after.at(axis);
  if (fill.empty())
    fill.assign(element_bytes(padded.type), static_cast<uint8_t>(padded.quantization.zero_point));
  return add_unscaled(Pad{std::move(before), std::move(fill)}, {x}, padded.shape);
}

TensorId GraphBuilder::concat(std::vector<TensorId> parts, int axis) {
  Tensor joined = tensor(parts.at(0));
  joined.shape.at(axis) = 0;
  for (TensorId& part : parts) {
    if (tensor(part).quantization != joined.quantization)
      part = convert(part, joined.type, joined.quantization);
    joined.shape[axis] += shape(part).at(axis);
  }
  return add_unscaled(Concat{axis}, std::move(parts), joined.shape);
}

Graph GraphBuilder::finish(std::vector<TensorId> outputs) const {
  Graph graph = graph_;
  graph.outputs = std::move(outputs);
  return graph;
}

}  // namespace snugc
