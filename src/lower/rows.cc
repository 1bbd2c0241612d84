#include "lower/rows.h"

#include <algorithm>

namespace snugc {
namespace {

std::optional<Window> window_of(const Operator& op) {
  return std::visit(
      [](const auto& chosen) -> std::optional<Window> {
        if constexpr (requires { chosen.window; }) return chosen.window;
        return std::nullopt;
      },
      op);
}

// 1 where the node does not care.
int64_t rows_wanted_by(const Graph& graph, const Node& node, const IdVector<TensorId, int64_t>& preferred) {
  const Shape& input = graph.input(node).shape;
  if (const std::optional<Window> window = window_of(node.op)) {
    return input[0] * sliding_of(input, graph.output(node).shape, *window).input.height;
  }
  if (std::holds_alternative<Dense>(node.op)) return element_count(input) / graph.input(node, 1).shape[1];
  const bool transparent = std::holds_alternative<Reshape>(node.op) ||
                           std::holds_alternative<Cast>(node.op) || std::holds_alternative<Lookup>(node.op) ||
                           std::holds_alternative<Unary>(node.op) || std::holds_alternative<Convert>(node.op);
  return transparent ? preferred[node.outputs[0]] : 1;
}

}  // namespace

int natural_row_axes(const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  for (int axis = 1; axis < rank - 1; ++axis) {
    if (shape[axis] > 1) return axis + 1;
  }
  return std::max(rank - 1, 0);
}

int64_t natural_rows(const Shape& shape) { return extent_of(shape, 0, natural_row_axes(shape)); }

Sliding sliding_of(const Shape& input, const Shape& output, const Window& window) {
  const auto size_of = [](const Shape& shape) {
    return ImageSize{static_cast<int>(shape[1]), static_cast<int>(shape[2]), static_cast<int>(shape[3])};
  };
  Sliding sliding{size_of(input), size_of(output), window};
  if (input[1] == 1 && output[1] == 1 && window.y.size == 1 && window.y.pad == 0) {
    std::swap(sliding.input.height, sliding.input.width);
    std::swap(sliding.output.height, sliding.output.width);
    sliding.window = {.y = window.x, .x = {}};
  }
  return sliding;
}

IdVector<TensorId, int64_t> preferred_rows(const Graph& graph) {
  IdVector<TensorId, int64_t> preferred;
  for (const Tensor& tensor : graph.tensors) preferred.add(natural_rows(tensor.shape));
  for (int index = graph.nodes.size() - 1; index >= 0; --index) {
    const Node& node = graph.nodes[NodeId{index}];
    const int64_t wanted = rows_wanted_by(graph, node, preferred);
    preferred[node.inputs[0]] = wanted > 1 ? wanted : natural_rows(graph.input(node).shape);
  }
  return preferred;
}

}  // namespace snugc
