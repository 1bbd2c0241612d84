#include "ops/ops.h"

#include "ops/families.h"

namespace snugc {
namespace {

// The steps of an audio front end pass uint32 and uint64 to each other. No other kernel computes with them.
void check_wide_unsigned(const Graph& graph, const Node& node) {
  if (is_one_of<Signal, Custom, If, While, ScanLoop, Reshape, Transpose, Slice, Concat>(node.op)) return;
  const bool casts_integers =
      is_one_of<Cast>(node.op) && !node.inputs.empty() && graph.input(node).type != DType::float32;
  for (const std::vector<TensorId>& tensors : {node.inputs, node.outputs}) {
    for (const TensorId id : tensors) {
      const DType type = graph.tensors[id].type;
      if (type == DType::uint64 || (type == DType::uint32 && !casts_integers))
        fail(Fault::unsupported, "it works on {}", name_of(type));
    }
  }
}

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
  if (node.outputs.empty() ||
      (node.outputs.size() > 1 &&
       !is_one_of<TopK, SuppressBoxes, Recurrent, Svdf, If, While, ScanLoop, Custom>(node.op)))
    fail(Fault::invalid, "it has {} outputs, not one", node.outputs.size());
  check_wide_unsigned(graph, node);
  std::visit([&](const auto& op) { ops::check(op, graph, node); }, node.op);
}

std::vector<Bytes> evaluate(const Graph& graph, const Node& node, std::span<const Bytes* const> inputs) {
  invariant(inputs.size() == node.inputs.size(), "a node is given each of its inputs");
  for (int i = 0; i < std::ssize(inputs); ++i)
    invariant(std::ssize(*inputs[i]) == graph.input(node, i).size_bytes(), "an input has its tensor's size");
  return std::visit([&](const auto& op) { return as_outputs(ops::compute(op, graph, node, inputs)); },
                    node.op);
}

}  // namespace snugc
