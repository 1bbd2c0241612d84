#include <algorithm>
#include <optional>

#include "ops/parameters.h"
#include "simplify/passes.h"

namespace snugc {
namespace {

// Null for an operator that takes none.
Activation* activation_of(Operator& op) {
  using enum Binary::Kind;
  const auto* binary = std::get_if<Binary>(&op);
  if (std::holds_alternative<Svdf>(op)) return nullptr;
  if (binary != nullptr && binary->kind != add && binary->kind != sub && binary->kind != mul) return nullptr;
  return std::visit(
      []([[maybe_unused]] auto& alternative) -> Activation* {
        if constexpr (requires { alternative.activation = Activation::none; }) return &alternative.activation;
        return nullptr;
      },
      op);
}

// The limits of a node that does nothing but clamp.
std::optional<Clamp> clamp_of(const Graph& graph, const Node& node) {
  const auto* unary = std::get_if<Unary>(&node.op);
  if (unary == nullptr || graph.input(node).quantization != graph.output(node).quantization)
    return std::nullopt;
  if (unary->kind == Unary::Kind::relu) return activation_clamp(Activation::relu, graph.output(node));
  if (unary->kind == Unary::Kind::relu6) return activation_clamp(Activation::relu6, graph.output(node));
  return std::nullopt;
}

// Both clamps hold the zero point, so one after the other is their intersection.
std::optional<Activation> combined(Activation first, Clamp second, const Tensor& output) {
  const Clamp clamp = activation_clamp(first, output);
  const Clamp both{std::max(clamp.min, second.min), std::min(clamp.max, second.max)};
  for (const Activation activation : {first, Activation::relu, Activation::relu6}) {
    if (activation_clamp(activation, output) == both) return activation;
  }
  return std::nullopt;
}

}  // namespace

void fuse_activations(Graph& graph) {
  const IdVector<TensorId, std::vector<NodeId>> readers = find_readers(graph);
  for (Node& node : graph.nodes) {
    Activation* activation = activation_of(node.op);
    while (activation != nullptr) {
      const TensorId between = node.outputs[0];
      if (readers[between].size() != 1 || is_result(graph, between)) break;
      Node& reader = graph.nodes[readers[between][0]];
      const std::optional<Clamp> clamp = clamp_of(graph, reader);
      if (!clamp) break;
      const std::optional<Activation> fused = combined(*activation, *clamp, graph.tensors[between]);
      if (!fused) break;
      *activation = *fused;
      inherit_origins(node, reader);
      node.outputs = std::exchange(reader.outputs, {});
    }
  }
}

}  // namespace snugc
