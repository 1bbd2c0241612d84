#include "rewrite/picks.h"

#include <algorithm>

#include "rewrite/editor.h"

namespace snugc {
namespace {

// Past reshapes, and casts to int64.
const Node* top_k_behind(const Editor& editor, TensorId indices) {
  const Node* writer = editor.writer(indices);
  while (writer != nullptr &&
         (is_one_of<Reshape>(writer->op) ||
          (is_one_of<Cast>(writer->op) && editor.graph().output(*writer).type == DType::int64))) {
    indices = writer->inputs[0];
    writer = editor.writer(indices);
  }
  return writer != nullptr && is_one_of<TopK>(writer->op) && writer->outputs[1] == indices ? writer : nullptr;
}

bool keep_items(Editor& editor, const Node& node) {
  const auto* gather = std::get_if<Gather>(&node.op);
  const Node* best = gather != nullptr ? top_k_behind(editor, node.inputs[1]) : nullptr;
  if (best == nullptr) return false;
  const Tensor items = editor.tensor(node.inputs[0]), scores = editor.tensor(best->inputs[0]);
  const auto count_before = [&](int axis) {
    return element_count({items.shape.begin(), items.shape.begin() + axis});
  };
  const int64_t vectors = element_count(scores.shape) / scores.shape.back();
  if (items.constant || items.shape[gather->axis] != scores.shape.back() ||
      count_before(gather->axis) != vectors || count_before(gather->batch_axes) != vectors)
    return false;
  const TensorId values = editor.add_tensor(editor.tensor(best->outputs[0]));
  const TensorId indices = editor.add_tensor(editor.tensor(best->outputs[1]));
  editor.add({node.name, best->op, {best->inputs[0], node.inputs[0]}, {values, indices, node.outputs[0]}});
  return true;
}

}  // namespace

void keep_items_with_scores(Graph& graph) {
  if (std::ranges::any_of(graph.nodes, [](const Node& node) { return is_one_of<TopK>(node.op); }))
    Editor::apply(graph, keep_items);
}

}  // namespace snugc
