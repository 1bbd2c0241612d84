#include <algorithm>
#include <cmath>

#include "ops/scaling.h"
#include "rewrite/quantized_passes.h"

namespace snugc::quantized {
namespace {

bool add_if_supported(Editor& editor, const Node& node) {
  if (!editor.supports(node)) return false;
  editor.add(node);
  return true;
}

// The bias in steps of the input's scale times the weights'. Nothing, if 32 bits cannot hold it.
std::optional<Tensor> integer_bias(const Graph& graph, const Node& layer) {
  const Tensor &weights = graph.input(layer, 1), &bias = graph.input(layer, 2);
  const std::vector<float> reals = bias.constant.value().elements<float>();
  const int64_t depth = element_count(weights.shape) / std::ssize(reals);
  const double largest_sum = std::min(255.0 * 255 * static_cast<double>(depth), 0x1p30);
  const double limit = INT32_MAX - largest_sum;
  const double output_step = graph.output(layer).quantization.scale();
  std::vector<int32_t> values;
  for (int64_t channel = 0; channel < std::ssize(reals); ++channel) {
    const double step = double{graph.input(layer).quantization.scale()} * weights.quantization.scale(channel);
    const double value = std::nearbyint(reals[channel] / step);
    // A channel whose weights are all but zero has a huge bias. Leaving room for its sum of products is
    // harmless if that costs a fraction of an output step, or if the output saturates anyway.
    const bool fits = (std::abs(value) - limit) * step < output_step / 4 ||
                      (limit - largest_sum) * step > 256 * output_step;
    if (!fits || std::isnan(value)) return std::nullopt;
    values.push_back(static_cast<int32_t>(std::clamp(value, -limit, limit)));
  }
  return Tensor{bias.name, DType::int32, bias.shape, {}, owned_constant(values)};
}

bool add_layer(Editor& editor, Node layer) {
  if (editor.tensor(layer.inputs[1]).type != DType::int8) return false;
  const bool is_int16 = editor.tensor(layer.inputs[0]).type == DType::int16;
  if (layer.inputs.size() > 2 || is_int16) {
    const std::optional<Tensor> bias = (is_int16 ? int16_bias : integer_bias)(editor.graph(), layer);
    if (!bias) return false;
    layer.inputs.resize(3);
    layer.inputs[2] = editor.add_tensor(*bias);
  }
  return add_if_supported(editor, layer);
}

// For an operator whose int8 form can only give results in `own`. They are rounded a second time, which
// would leave gaps in an output with much finer steps.
bool add_and_rescale(Editor& editor, Node node, const Quantization& own) {
  const TensorId result = node.outputs[0];
  const Tensor output = editor.tensor(result);
  if (output.quantization == own) return add_if_supported(editor, node);
  if (2 * output.quantization.scale() < own.scale()) return false;
  node.outputs = {editor.add_tensor(integer_like(output, own, output.type))};
  if (!add_if_supported(editor, node)) return false;
  if (output.type == DType::int16)
    return add_if_supported(editor, {node.name, Convert{}, node.outputs, {result}});
  const TensorId reals =
      editor.add(node.name, Convert{}, node.outputs, {output.name, DType::float32, output.shape});
  editor.add({node.name, Convert{true}, {reals}, {result}});
  return true;
}

bool stays_inside(const WindowAxis& axis, int64_t input_extent, int64_t output_extent) {
  return axis.pad == 0 && (output_extent - 1) * axis.stride + axis.span() <= input_extent;
}

// An int8 pool cannot rescale, but a mean can, and so can a depthwise convolution whose weights are equal.
bool add_average(Editor& editor, Node node) {
  const Pool pool = std::get<Pool>(node.op);
  const auto& [y, x] = pool.window;
  const Tensor input = editor.tensor(node.inputs[0]), output = editor.tensor(node.outputs[0]);
  if (input.quantization == output.quantization || !stays_inside(y, input.shape[1], output.shape[1]) ||
      !stays_inside(x, input.shape[2], output.shape[2])) {
    return add_and_rescale(editor, node, input.quantization);
  }
  if (y.size == input.shape[1] && x.size == input.shape[2] && pool.activation == Activation::none) {
    node.op = Mean{{1, 2}};
    return add_if_supported(editor, node);
  }
  const Shape shape{1, y.size, x.size, input.shape[3]};
  // Rescaling rounds twice, and the first rounding matters less the larger the sum is. It must fit 32 bits.
  const int64_t taps = shape[1] * shape[2];
  const uint8_t weight = taps <= 1 << 16 ? 64 : 1;
  const Constant equal("equal", element_count(shape),
                       [weight](int64_t, std::span<uint8_t> out) { std::ranges::fill(out, weight); });
  node.op = DepthwiseConv{pool.window, pool.activation, Rounding::once};
  node.inputs.push_back(
      editor.add_tensor({node.name, DType::int8, shape, {{1 / static_cast<float>(taps * weight)}}, equal}));
  return add_layer(editor, node);
}

bool has_integer_form(const Node& node) {
  using enum Binary::Kind;
  if (const auto* op = std::get_if<Binary>(&node.op))
    return op->kind == add || op->kind == sub || op->kind == mul || op->kind == prelu;
  if (const auto* op = std::get_if<Pool>(&node.op)) return op->kind == Pool::Kind::average;
  if (const auto* op = std::get_if<Softmax>(&node.op)) return !op->logarithm;
  if (const auto* op = std::get_if<Normalize>(&node.op)) return op->kind != Normalize::Kind::l2;
  return is_layer(node) || is_one_of<MatMul, Mean, Resize>(node.op);
}

// An int16 less its zero point has 17 bits, and a rescale that enlarges it first shifts it left.
bool has_room_to_rescale(const Graph& graph, const Node& node) {
  double largest = graph.input(node).quantization.scale();
  if (const auto* unary = std::get_if<Unary>(&node.op);
      unary != nullptr && unary->kind == Unary::Kind::leaky_relu)
    largest *= std::max(std::abs(unary->alpha), 1.0F);
  if (const auto* binary = std::get_if<Binary>(&node.op);
      binary != nullptr && binary->kind == Binary::Kind::mul)
    largest *= 0x1p15 * graph.input(node, 1).quantization.scale();
  return largest < 0x1p14 * graph.output(node).quantization.scale();
}

// From or to int16. Between two int8, make_lookups() has a table.
bool add_requantization(Editor& editor, const Node& conversion, const Originals& originals) {
  const DType type = editor.tensor(conversion.outputs[0]).type;
  std::optional<TensorId> integer = integer_behind(editor, conversion.inputs[0], originals, DType::int16);
  if (!integer && type == DType::int16) integer = integer_behind(editor, conversion.inputs[0], originals);
  if (!integer) return false;
  if (editor.tensor(*integer).type == type &&
      editor.tensor(*integer).quantization == editor.tensor(conversion.outputs[0]).quantization) {
    editor.bypass(conversion, *integer);
    return true;
  }
  const Node node{conversion.name, Convert{}, {*integer}, conversion.outputs};
  return has_room_to_rescale(editor.graph(), node) && add_if_supported(editor, node);
}

// The int16 forms of a softmax, a bilinear resize and the curves miss by many steps.
bool has_int16_form(const Node& node) {
  if (const auto* op = std::get_if<Unary>(&node.op)) return is_ramp(op->kind);
  return has_integer_form(node) && !is_one_of<Softmax, Resize>(node.op);
}

// Starts from the conversion of the result.
bool compute(Editor& editor, const Node& conversion, const Originals& originals) {
  const DType type = editor.tensor(conversion.outputs[0]).type == DType::int16 ? DType::int16 : DType::int8;
  const auto is_quantizer = [&](const Node* node) { return quantizes(editor.graph(), node, type); };
  if (!is_quantizer(&conversion)) return false;
  const Node* writer = editor.writer(conversion.inputs[0]);
  if (writer == nullptr) return false;
  if (is_one_of<Convert>(writer->op)) return add_requantization(editor, conversion, originals);
  if (!(type == DType::int16 ? has_int16_form : has_integer_form)(*writer)) return false;
  if (!std::ranges::all_of(editor.readers(conversion.inputs[0]), is_quantizer)) {
    return false;
  }
  Node node = *writer;
  node.outputs = conversion.outputs;
  const bool has_parameters = is_layer(node) || is_one_of<Normalize>(node.op);
  for (TensorId& id : std::span(node.inputs).first(has_parameters ? 1 : node.inputs.size())) {
    const std::optional<TensorId> integer = integer_behind(editor, id, originals, type);
    if (!integer) return false;
    id = *integer;
  }
  if (type == DType::int16 && !is_layer(node) && !has_room_to_rescale(editor.graph(), node)) return false;
  if (is_layer(node)) return add_layer(editor, node);
  if (is_one_of<Pool>(node.op)) return add_average(editor, node);
  if (is_one_of<Softmax>(node.op)) return add_and_rescale(editor, node, {{1.0F / 256}, -128});
  if (is_one_of<Resize>(node.op))
    return add_and_rescale(editor, node, editor.tensor(node.inputs[0]).quantization);
  return add_if_supported(editor, node);
}

}  // namespace

void compute_integers(Graph& graph, const Originals& originals) {
  Editor::apply(graph, [&](Editor& editor, const Node& node) { return compute(editor, node, originals); });
}

}  // namespace snugc::quantized
