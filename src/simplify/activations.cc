#include <algorithm>
#include <limits>
#include <optional>

#include "ops/linear.h"
#include "ops/rewrite.h"
#include "simplify/passes.h"

namespace snugc {
namespace {

// Tries every stored value, so that no rounding rule of the operator is restated here.
template <typename T>
std::optional<RealClamp> integer_limits(const Graph& graph, const Node& node) {
  std::vector<T> values;
  for (int value = std::numeric_limits<T>::min(); value <= std::numeric_limits<T>::max(); ++value)
    values.push_back(static_cast<T>(value));
  const Tensor& output = graph.output(node);
  const Tensor all{"", output.type, {std::ssize(values)}, output.quantization, owned_constant(values)};
  std::vector<Tensor> inputs{all};
  if (std::holds_alternative<Lookup>(node.op)) inputs.push_back(graph.input(node, 1));
  const std::vector<T> results = fold_tensors(node.op, inputs, all).constant.value().elements<T>();
  const T min = results.front(), max = results.back();
  for (T& value : values) value = std::min(std::max(value, min), max);
  if (values != results) return std::nullopt;
  return RealClamp{static_cast<float>(min), static_cast<float>(max)};
}

// The limits of a node that does nothing but clamp.
std::optional<RealClamp> clamp_of(const Graph& graph, const Node& node) {
  using enum Unary::Kind;
  const auto* unary = std::get_if<Unary>(&node.op);
  const bool may_clamp = unary != nullptr ? unary->kind == relu || unary->kind == relu6 || unary->kind == clip
                                          : std::holds_alternative<Lookup>(node.op);
  const Tensor& output = graph.output(node);
  if (!may_clamp || graph.input(node).type != output.type ||
      graph.input(node).quantization != output.quantization) {
    return std::nullopt;
  }
  if (output.type == DType::float32 && unary != nullptr) {
    if (unary->kind == clip) return RealClamp{unary->alpha, unary->beta};
    return stored_range(unary->kind == relu ? Activation::relu : Activation::relu6, output);
  }
  if (output.quantization.scales.size() != 1) return std::nullopt;
  if (output.type == DType::int8) return integer_limits<int8_t>(graph, node);
  if (output.type == DType::int16) return integer_limits<int16_t>(graph, node);
  return std::nullopt;
}

// One clamp after another is their intersection, unless that is empty, as no activation is.
std::optional<Activation> combined(Activation first, RealClamp second, const Tensor& output) {
  const RealClamp limits = stored_range(first, output);
  const RealClamp both{std::max(limits.min, second.min), std::min(limits.max, second.max)};
  for (const Activation activation : {first, Activation::relu, Activation::relu6, Activation::relu_n1_to_1}) {
    const RealClamp range = stored_range(activation, output);
    if (range.min == both.min && range.max == both.max) return activation;
  }
  return std::nullopt;
}

// Fuses the clamp that follows `node`, at once or after one reshape. Returns whether to look for another.
bool fuse_next(Graph& graph, const Readers& readers, Node& node, Activation& activation) {
  const std::optional<NodeId> next = only_reader(graph, readers, node.outputs[0]);
  if (!next) return false;
  Node* reshape = std::holds_alternative<Reshape>(graph.nodes[*next].op) ? &graph.nodes[*next] : nullptr;
  const std::optional<NodeId> last =
      reshape != nullptr ? only_reader(graph, readers, reshape->outputs[0]) : next;
  if (!last) return false;
  Node& clamp = graph.nodes[*last];
  if (graph.input(clamp).quantization != graph.output(node).quantization) return false;
  const std::optional<RealClamp> limits = clamp_of(graph, clamp);
  const std::optional<Activation> fused =
      limits ? combined(activation, *limits, graph.output(node)) : std::nullopt;
  if (!fused) return false;

  activation = *fused;
  inherit_origins(node, clamp);
  (reshape != nullptr ? *reshape : node).outputs = std::exchange(clamp.outputs, {});
  if (reshape == nullptr) return true;
  // Its values are new, so its id must be.
  node.outputs = reshape->inputs = {graph.tensors.add(graph.output(node))};
  return false;
}

}  // namespace

void fuse_activations(Graph& graph) {
  const Readers readers = find_readers(graph);
  for (Node& node : graph.nodes) {
    Activation* activation = activation_of(node.op);
    while (activation != nullptr && fuse_next(graph, readers, node, *activation)) {
    }
  }
}

}  // namespace snugc
