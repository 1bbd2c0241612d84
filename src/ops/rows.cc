#include "ops/rows.h"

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
    return input[0] * input[streams_along_width(input, graph.output(node).shape, *window) ? 2 : 1];
  }
  if (std::holds_alternative<Dense>(node.op)) return element_count(input) / graph.input(node, 1).shape[1];
  const bool transparent = std::holds_alternative<Reshape>(node.op) ||
                           std::holds_alternative<Cast>(node.op) || std::holds_alternative<Lookup>(node.op) ||
                           std::holds_alternative<Unary>(node.op) || std::holds_alternative<Convert>(node.op);
  return transparent ? preferred[node.outputs[0]] : 1;
}

}  // namespace

int first_long_axis(const Shape& shape) {
  const auto is_long = [](int64_t extent) { return extent > 1; };
  return static_cast<int>(std::find_if(shape.begin(), shape.end() - 1, is_long) - shape.begin());
}

int natural_row_axes(const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  for (int axis = 1; axis < rank - 1; ++axis) {
    if (shape[axis] > 1) return axis + 1;
  }
  return std::max(rank - 1, 0);
}

int64_t natural_rows(const Shape& shape) {
  return element_count({shape.begin(), shape.begin() + natural_row_axes(shape)});
}

bool streams_along_width(const Shape& input, const Shape& output, const Window& window) {
  return input[1] == 1 && output[1] == 1 && window.y.size == 1 && window.y.pad == 0;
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
