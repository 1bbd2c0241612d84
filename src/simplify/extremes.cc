#include <algorithm>
#include <map>

#include "simplify/passes.h"

namespace snugc {
namespace {

// Floats keep integers of 16 bits apart and in order, unless the scale is near an end of their range.
bool keeps_order(const Graph& graph, const Node& node) {
  const Tensor& input = graph.input(node);
  const std::vector<float>& scales = input.quantization.scales;
  return std::holds_alternative<Convert>(node.op) && graph.output(node).type == DType::float32 &&
         element_bytes(input.type) <= 2 && scales.size() == 1 && scales[0] > 0x1p-100F &&
         scales[0] < 0x1p100F;
}

// Whether the axes that the search leaves come out in the order that they had.
bool keeps_others(const Transpose& transpose, const Shape& input, int axis) {
  std::vector<int> order = transpose.order;
  order.erase(order.begin() + axis);
  std::erase_if(order, [&](int each) { return input[each] == 1; });
  return std::ranges::is_sorted(order);
}

}  // namespace

void search_extremes_early(Graph& graph) {
  const Readers readers = find_readers(graph);
  std::map<TensorId, Node*> writers;
  for (Node& node : graph.nodes) {
    for (const TensorId output : node.outputs) writers[output] = &node;
    // It takes the place of the node before it, and leaves a reshape in its own.
    for (Node* search = &node; std::holds_alternative<ArgExtreme>(search->op);) {
      const TensorId searched = search->inputs[0];
      if (!writers.contains(searched) || !only_reader(graph, readers, searched)) break;
      Node& before = *writers[searched];
      ArgExtreme extreme = std::get<ArgExtreme>(search->op);
      Tensor result = graph.output(*search);
      result.shape = graph.input(before).shape;
      const auto* transpose = std::get_if<Transpose>(&before.op);
      if (transpose ? !keeps_others(*transpose, result.shape, extreme.axis) : !keeps_order(graph, before))
        break;
      if (transpose) extreme.axis = transpose->order[extreme.axis];
      result.shape[extreme.axis] = 1;
      Node moved = {
          search->name, extreme, before.inputs, {graph.tensors.add(std::move(result))}, search->origins};
      inherit_origins(moved, before);
      *search = {search->name, Reshape{}, moved.outputs, search->outputs};
      search = &(before = std::move(moved));
    }
  }
}

}  // namespace snugc
