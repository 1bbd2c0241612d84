#include "rewrite/quantized.h"

#include <algorithm>

#include "ops/rewrite.h"
#include "rewrite/affine.h"
#include "rewrite/lookups.h"
#include "rewrite/quantized_passes.h"
#include "rewrite/unsigned.h"

namespace snugc {
namespace quantized {
namespace {

// Where the axis of a tensor's scales is after a node has moved it.
std::optional<int> moved_axis(const Node& node, const Tensor& input, const Shape& output) {
  const int axis = input.quantization.axis;
  if (input.quantization.scales.size() == 1) return 0;
  if (const auto* transpose = std::get_if<Transpose>(&node.op))
    return static_cast<int>(std::ranges::find(transpose->order, axis) - transpose->order.begin());
  if (!is_one_of<Reshape>(node.op)) return std::nullopt;
  int64_t before = element_count({input.shape.begin(), input.shape.begin() + axis});
  for (int index = 0; index < std::ssize(output) && before > 0; ++index) {
    if (before == 1 && output[index] == input.shape[axis]) return index;
    before = before % output[index] == 0 ? before / output[index] : 0;
  }
  return std::nullopt;
}

std::optional<Tensor> moved_constant(const Graph& graph, const Node& node, const Tensor& input) {
  Tensor output = integer_like(graph.output(node), input.quantization, input.type);
  const std::optional<int> axis = moved_axis(node, input, output.shape);
  if (!axis) return std::nullopt;
  output.quantization.axis = *axis;
  return fold_tensors(node.op, {input}, output);
}

Originals find_originals(const Graph& graph) {
  Originals originals;
  for (const Node& node : graph.nodes) {
    if (!graph.output(node).constant || graph.output(node).type != DType::float32) continue;
    if (is_one_of<Convert>(node.op)) {
      Tensor input = as_signed(graph.input(node));
      if ((input.type == DType::int8 || input.type == DType::int16) && input.constant)
        originals[node.outputs[0]] = std::move(input);
    } else if (is_one_of<Reshape, Transpose, Slice>(node.op) && originals.contains(node.inputs[0])) {
      if (const std::optional<Tensor> moved = moved_constant(graph, node, originals[node.inputs[0]]))
        originals[node.outputs[0]] = *moved;
    }
  }
  return originals;
}

void shift_signs(Graph& graph) {
  SignShifter shifter(true);
  Editor::apply(graph, [&](Editor& editor, const Node& node) {
    for (Node& shifted : shifter.shift(graph, node)) editor.add(std::move(shifted));
    return true;
  });
}

// Layers that are still float may not pass check_node() from here until settle_weights().
void restore_weights(Graph& graph, const Originals& originals) {
  std::map<TensorId, TensorId> restored;
  for (Node& node : graph.nodes) {
    if (!is_layer(node) || !originals.contains(node.inputs[1]) ||
        originals.at(node.inputs[1]).type != DType::int8)
      continue;
    TensorId& weights = node.inputs[1];
    if (!restored.contains(weights)) restored[weights] = graph.tensors.add(originals.at(weights));
    weights = restored[weights];
  }
}

// A layer that stays float keeps its int8 weights, in a quarter of the flash, if a kernel can take them.
bool settle_weights(Editor& editor, Node node) {
  if (!is_layer(node) || editor.supports(node)) return false;
  const Tensor weights = editor.tensor(node.inputs[1]);
  node.inputs[1] =
      editor.add_tensor(fold_tensors(Convert{}, {weights}, {weights.name, DType::float32, weights.shape}));
  editor.add(std::move(node));
  return true;
}

bool is_plain(const Tensor& tensor, DType type) {
  return tensor.type == type && tensor.quantization.scales.size() == 1;
}

}  // namespace

bool quantizes(const Graph& graph, const Node* node, DType type) {
  const auto* convert = node != nullptr ? std::get_if<Convert>(&node->op) : nullptr;
  return convert != nullptr && convert->ties_to_even && graph.input(*node).type == DType::float32 &&
         is_plain(graph.output(*node), type);
}

std::optional<TensorId> integer_behind(Editor& editor, TensorId id, const Originals& originals, DType type) {
  if (originals.contains(id) && is_plain(originals.at(id), type)) return editor.add_tensor(originals.at(id));
  const Node* writer = editor.writer(id);
  const Graph& graph = editor.graph();
  if (writer == nullptr || !is_one_of<Convert>(writer->op) || graph.tensors[id].type != DType::float32 ||
      !is_plain(graph.input(*writer), type)) {
    return std::nullopt;
  }
  return writer->inputs[0];
}

Tensor integer_like(const Tensor& tensor, Quantization quantization, DType type) {
  return {tensor.name, type, tensor.shape, std::move(quantization)};
}

}  // namespace quantized

void keep_int8_weights(Graph& graph) {
  const quantized::Originals originals = quantized::find_originals(graph);
  if (originals.empty()) return;
  quantized::restore_weights(graph, originals);
  Editor::apply(graph, quantized::settle_weights);
}

void make_integer(Graph& graph) {
  set_rounding(graph, Rounding::once);
  using namespace quantized;
  // The axis of a single scale means nothing, and must not make two quantisations differ.
  for (Tensor& tensor : graph.tensors) {
    if (tensor.quantization.scales.size() == 1) tensor.quantization.axis = 0;
  }
  fold_constants(graph);
  const Originals originals = find_originals(graph);
  drop_unused_nodes(graph);
  shift_signs(graph);
  restore_weights(graph, originals);
  fold_affine(graph);
  for (const DType type : {DType::int8, DType::int16}) move_integers(graph, originals, type);
  make_lookups(graph);
  compute_integers(graph, originals);
  make_lookups(graph);  // of the rescaling that pools and the like leave behind
  Editor::apply(graph, settle_weights);
}

}  // namespace snugc
