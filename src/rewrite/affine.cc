#include "rewrite/affine.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "base/error.h"
#include "base/integers.h"
#include "ops/ops.h"
#include "ops/rewrite.h"
#include "ops/strided.h"
#include "rewrite/editor.h"
#include "rewrite/signs.h"

namespace snugc {
namespace {

using Kind = Binary::Kind;

constexpr int64_t float_bytes = sizeof(float);

// What a node does to each channel of `varying`.
struct Step {
  Kind kind = Kind::add;
  std::string name;
  TensorId varying{};
  Constant operands;  // one, or one for each channel

  bool scales() const { return kind == Kind::mul || kind == Kind::div; }

  float apply(float value, float operand) const {
    if (scales()) return kind == Kind::mul ? value * operand : value / operand;
    return kind == Kind::add ? value + operand : value - operand;
  }
};

std::optional<Step> step_of(const Graph& graph, const Node& node) {
  const auto* binary = std::get_if<Binary>(&node.op);
  if (binary == nullptr || graph.output(node).type != DType::float32) return std::nullopt;
  const bool commutes = binary->kind == Kind::add || binary->kind == Kind::mul;
  if (!commutes && binary->kind != Kind::sub && binary->kind != Kind::div) return std::nullopt;
  const int varying = commutes && graph.input(node).constant ? 1 : 0;
  const Tensor& operand = graph.input(node, 1 - varying);
  const int64_t count = element_count(operand.shape);
  if (!operand.constant || (count > 1 && count != operand.shape.back()) ||
      graph.input(node, varying).shape != graph.output(node).shape) {
    return std::nullopt;
  }
  return Step{binary->kind, type_name(graph, node), node.inputs[varying], *operand.constant};
}

// Floats after the step. Element i belongs to channel i / stride, counted round and round.
Constant stepped(const Constant& source, int64_t stride, const Step& step) {
  return {fmt::format("{}({}, {})", step.name, source.description(), step.operands.description()),
          source.size_bytes(), [=](int64_t offset, std::span<uint8_t> out) {
            const int64_t first = offset / float_bytes, end = ceil_div(offset + std::ssize(out), float_bytes);
            const int64_t channels = step.operands.size_bytes() / float_bytes;
            Range used{first / stride % channels, (end - 1) / stride % channels + 1};
            if (first / stride / channels != (end - 1) / stride / channels) used = {0, channels};
            const std::vector<float> operands = step.operands.elements<float>(used.first, used.size());
            std::vector<float> values = source.elements<float>(first, end - first);
            for (int64_t i = first; i < end; ++i)
              values[i - first] = step.apply(values[i - first], operands[i / stride % channels - used.first]);
            std::memcpy(out.data(), reinterpret_cast<const uint8_t*>(values.data()) + offset % float_bytes,
                        out.size());
          }};
}

// Quantised weights keep their values and take the step in their scales.
std::optional<Tensor> scaled_weights(Tensor weights, int axis, const Step& step) {
  if (weights.type == DType::float32) {
    weights.constant = stepped(weights.constant.value(), whole_view(weights.shape).strides[axis], step);
    return weights;
  }
  const Quantization before = weights.quantization;
  if (before.scales.size() > 1 && before.axis != axis) return std::nullopt;
  const std::vector<float> operands = step.operands.elements<float>();
  Quantization& after = weights.quantization;
  after.axis = axis;
  after.scales.resize(std::max(before.scales.size(), operands.size()));
  for (size_t i = 0; i < after.scales.size(); ++i)
    after.scales[i] = step.apply(before.scale(static_cast<int64_t>(i)), operands[i % operands.size()]);
  try {
    if (needs_positive_scales(weights)) return with_positive_scales({std::move(weights)}).weights;
    check_tensor(weights);
    return weights;
  } catch (const Error& error) {
    if (error.fault() == Fault::internal) throw;
    return std::nullopt;
  }
}

// The layer whose result nothing but `tensor`'s reader sees, past any reshapes that keep the channels.
const Node* layer_behind(const Editor& editor, TensorId tensor) {
  const Graph& graph = editor.graph();
  while (editor.readers(tensor).size() <= 1) {
    const Node* writer = editor.writer(tensor);
    if (writer == nullptr || is_layer(*writer)) return writer;
    if (!is_one_of<Reshape>(writer->op)) break;
    const Shape &from = graph.input(*writer).shape, &to = graph.output(*writer).shape;
    if (from.empty() || to.empty() || from.back() != to.back()) break;
    tensor = writer->inputs[0];
  }
  return nullptr;
}

bool fold_step(Editor& editor, const Node& node) {
  const std::optional<Step> step = step_of(editor.graph(), node);
  const Node* behind = step ? layer_behind(editor, step->varying) : nullptr;
  if (behind == nullptr || !editor.graph().input(*behind, 1).constant) return false;
  Node layer = *behind;
  Activation* const activation = activation_of(layer.op);
  if (activation == nullptr ||
      std::exchange(*activation, std::get<Binary>(node.op).activation) != Activation::none)
    return false;

  if (step.value().scales()) {
    // Weights that other layers share would be stored twice.
    if (editor.readers(layer.inputs[1]).size() > 1) return false;
    const std::optional<Tensor> weights = scaled_weights(
        editor.tensor(layer.inputs[1]), is_one_of<DepthwiseConv>(layer.op) ? 3 : 0, step.value());
    if (!weights) return false;
    layer.inputs[1] = editor.add_tensor(*weights);
  }
  Tensor result = editor.tensor(layer.outputs[0]);
  if (layer.inputs.size() > 2 || !step.value().scales()) {
    const int64_t channels = result.shape.back();
    Tensor bias = layer.inputs.size() > 2 ? editor.tensor(layer.inputs[2])
                                          : Tensor{node.name, DType::float32, {channels}};
    bias.constant = stepped(bias.constant ? *bias.constant : owned_constant(std::vector<float>(channels)), 1,
                            step.value());
    layer.inputs.resize(2);
    layer.inputs.push_back(editor.add_tensor(std::move(bias)));
  }
  for (size_t i = 1; i < layer.inputs.size(); ++i) {
    if (is_too_deep(editor.tensor(layer.inputs[i]).constant.value())) return false;
  }

  if (result.shape == editor.tensor(node.outputs[0]).shape) {
    editor.add({layer.name, layer.op, layer.inputs, node.outputs});
  } else {
    const TensorId between = editor.add(layer.name, layer.op, layer.inputs, std::move(result));
    editor.add({editor.writer(step.value().varying)->name, Reshape{}, {between}, node.outputs});
  }
  return true;
}

}  // namespace

void fold_affine(Graph& graph) { Editor::apply(graph, fold_step); }

}  // namespace snugc
