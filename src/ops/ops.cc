#include "ops/ops.h"

#include "ops/families.h"

namespace snugc {
namespace {

template <typename Op>
constexpr bool has_several_outputs =
    std::is_same_v<Op, Recurrent> || std::is_same_v<Op, Svdf> || std::is_same_v<Op, If> ||
    std::is_same_v<Op, While> || std::is_same_v<Op, Custom>;

std::vector<Bytes> as_outputs(Bytes only) {
  std::vector<Bytes> outputs;
  outputs.push_back(std::move(only));
  return outputs;
}

std::vector<Bytes> as_outputs(std::vector<Bytes> several) { return several; }

}  // namespace

void check_node(const Graph& graph, const Node& node) {
  for (const TensorId id : node.inputs) check_tensor(graph.tensors[id]);
  for (const TensorId id : node.outputs) check_tensor(graph.tensors[id]);
  std::visit(
      [&]<typename Op>(const Op& op) {
        if (node.outputs.empty() || (node.outputs.size() > 1 && !has_several_outputs<Op>))
          fail(Fault::invalid, "it has {} outputs, not one", node.outputs.size());
        if constexpr (requires { ops::check(op, graph, node); }) {
          ops::check(op, graph, node);
        } else {
          fail(Fault::unsupported, "snugc has no such operator");
        }
      },
      node.op);
}

std::vector<Bytes> evaluate(const Graph& graph, const Node& node, std::span<const Bytes* const> inputs) {
  invariant(inputs.size() == node.inputs.size(), "a node is given each of its inputs");
  for (int i = 0; i < std::ssize(inputs); ++i)
    invariant(std::ssize(*inputs[i]) == graph.input(node, i).size_bytes(), "an input has its tensor's size");
  return std::visit(
      [&](const auto& op) -> std::vector<Bytes> {
        if constexpr (requires { ops::compute(op, graph, node, inputs); })
          return as_outputs(ops::compute(op, graph, node, inputs));
        fail_invariant("a checked node can be evaluated");
      },
      node.op);
}

}  // namespace snugc
