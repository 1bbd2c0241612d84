#include "simplify/passes.h"

namespace snugc {
namespace {

bool squares(const Node& node) {
  if (const auto* unary = std::get_if<Unary>(&node.op)) return unary->kind == Unary::Kind::square;
  const auto* binary = std::get_if<Binary>(&node.op);
  return binary != nullptr && *binary == Binary{Binary::Kind::mul} && node.inputs[0] == node.inputs[1];
}

bool sums_pairs(const Graph& graph, const Node& node) {
  const auto* reduce = std::get_if<Reduce>(&node.op);
  if (reduce == nullptr) return false;
  const Shape& shape = graph.input(node).shape;
  return !shape.empty() && shape.back() == 2 &&
         *reduce == Reduce{Reduce::Kind::sum, {static_cast<int>(shape.size()) - 1}};
}

}  // namespace

void fuse_energies(Graph& graph) {
  const Readers readers = find_readers(graph);
  for (const Node& square : graph.nodes) {
    if (!squares(square) || graph.input(square).type != DType::float32) continue;
    std::optional<NodeId> reader = only_reader(graph, readers, square.outputs[0]);
    while (reader && is_one_of<Reshape>(graph.nodes[*reader].op))
      reader = only_reader(graph, readers, graph.nodes[*reader].outputs[0]);
    if (!reader || !sums_pairs(graph, graph.nodes[*reader])) continue;
    Node& sum = graph.nodes[*reader];
    sum.op = Signal{Energy{{0, element_count(graph.output(sum).shape)}}};
    sum.inputs = {square.inputs[0]};
    inherit_origins(sum, square);
  }
}

}  // namespace snugc
