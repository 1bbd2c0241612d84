#include "ops/ops.h"

#include "ops/families.h"

namespace snugc {

void check_node(const Graph& graph, const Node& node) {
  if (node.outputs.size() != 1) fail(Fault::invalid, "it has {} outputs, not one", node.outputs.size());
  for (const TensorId id : node.inputs) check_tensor(graph.tensors[id]);
  check_tensor(graph.output(node));
  std::visit([&](const auto& op) { ops::check(op, graph, node); }, node.op);
}

std::vector<Bytes> evaluate(const Graph& graph, const Node& node, std::span<const Bytes* const> inputs) {
  invariant(inputs.size() == node.inputs.size(), "a node is given each of its inputs");
  for (int i = 0; i < std::ssize(inputs); ++i)
    invariant(std::ssize(*inputs[i]) == graph.input(node, i).size_bytes(), "an input has its tensor's size");
  std::vector<Bytes> outputs;
  outputs.push_back(
      std::visit([&](const auto& op) { return ops::compute(op, graph, node, inputs); }, node.op));
  return outputs;
}

}  // namespace snugc
