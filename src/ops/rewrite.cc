#include "ops/rewrite.h"

#include <algorithm>
#include <utility>

#include "ops/recipe.h"

namespace snugc {
namespace {

// A read goes one call deeper for each transform that a description names. Past this length a recipe is
// worked out at once, so that no model can exhaust the stack.
constexpr size_t longest_description = 1000;

}  // namespace

bool can_fold(const Node& node) {
  return node.outputs.size() == 1 && !is_one_of<Custom, If, While, ScanLoop>(node.op);
}

bool is_too_deep(const Constant& recipe) { return recipe.description().size() > longest_description; }

Constant fold_node(const Graph& graph, const Node& node, std::vector<Constant> inputs) {
  Constant recipe = recipe_for(graph, node, std::move(inputs));
  if (is_too_deep(recipe)) return owned_constant(recipe.elements<uint8_t>());
  return recipe;
}

Tensor fold_tensors(Operator op, std::vector<Tensor> inputs, Tensor output) {
  Graph graph;
  Node node{.op = std::move(op), .outputs = {graph.tensors.add(output)}};
  std::vector<Constant> values;
  for (Tensor& input : inputs) {
    values.push_back(input.constant.value());
    node.inputs.push_back(graph.tensors.add(std::move(input)));
  }
  output.constant = fold_node(graph, node, std::move(values));
  return output;
}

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

void fold_constants(Graph& graph) {
  for (const Node& node : graph.nodes) {
    std::vector<Constant> inputs;
    for (const TensorId id : node.inputs) {
      if (const std::optional<Constant>& constant = graph.tensors[id].constant) inputs.push_back(*constant);
    }
    if (inputs.size() == node.inputs.size() && can_fold(node))
      graph.tensors[node.outputs[0]].constant = fold_node(graph, node, std::move(inputs));
  }
}

void drop_unused_nodes(Graph& graph) {
  IdVector<TensorId, bool> needed(graph.tensors.size());
  const auto need = [&](TensorId id) { needed[id] = !graph.tensors[id].constant; };
  const auto is_needed = [&](const Node& node) {
    return std::ranges::any_of(node.outputs, [&](TensorId id) -> bool { return needed[id]; });
  };
  const auto is_unread = [&](const State& state) { return !needed[state.before]; };
  std::ranges::for_each(graph.outputs, need);
  // A state that is read needs its next value, which may read other states.
  for (int64_t unread = -1, earlier = 0; unread != earlier;) {
    for (int index = graph.nodes.size(); index-- > 0;) {
      if (is_needed(graph.nodes[NodeId{index}]))
        std::ranges::for_each(graph.nodes[NodeId{index}].inputs, need);
    }
    earlier = std::exchange(unread, std::ranges::count_if(graph.states, is_unread));
    for (const State& state : graph.states) {
      if (!is_unread(state)) need(state.after);
    }
  }
  std::erase_if(graph.states, is_unread);
  std::vector<Node> kept;
  for (Node& node : graph.nodes) {
    if (is_needed(node)) kept.push_back(std::move(node));
  }
  graph.nodes = {};
  for (Node& node : kept) graph.nodes.add(std::move(node));
}

}  // namespace snugc
