#include "kernels/zdnn/rounding.h"

#include <bit>

#include "kernels/zdnn/calls.h"
#include "kernels/zdnn/stick.h"

namespace snugc::zdnn {
namespace {

// It has 6 bits of exponent with a bias of 31, 9 of fraction, and no subnormal numbers.
float from_dlfloat16(uint32_t cell) {
  const uint32_t magnitude = cell & 0x7FFF;
  return std::bit_cast<float>((cell & 0x8000) << 16 | (magnitude == 0 ? 0 : (magnitude + 0xC000) << 14));
}

Tensor rounded(Tensor tensor) {
  std::vector<float> values = tensor.constant.value().elements<float>(0, element_count(tensor.shape));
  for (float& value : values) value = from_dlfloat16(to_dlfloat16(value));
  tensor.constant = owned_constant(values);
  return tensor;
}

void round_within(std::initializer_list<std::shared_ptr<const Graph>*> graphs) {
  for (auto* inner : graphs) *inner = std::make_shared<const Graph>(with_rounded_weights(**inner));
}

}  // namespace

Graph with_rounded_weights(Graph graph) {
  for (Node& node : graph.nodes) {
    // Each gets a new tensor, since its other readers may see the floats as they were.
    for (const int index : stickified_inputs(graph, node))
      node.inputs[index] = graph.tensors.add(rounded(graph.input(node, index)));
    if (auto* branch = std::get_if<If>(&node.op)) round_within({&branch->then_branch, &branch->else_branch});
    if (auto* loop = std::get_if<While>(&node.op)) round_within({&loop->condition, &loop->body});
    if (auto* scan = std::get_if<ScanLoop>(&node.op)) round_within({&scan->body});
  }
  return graph;
}

}  // namespace snugc::zdnn
