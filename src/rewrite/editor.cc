#include "rewrite/editor.h"

#include <algorithm>

#include "base/error.h"
#include "ops/ops.h"
#include "ops/rewrite.h"

namespace snugc {

void Editor::apply(Graph& graph, const Rule& rule) {
  Editor editor(graph);
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.inputs) editor.readers_[id].push_back(&node);
    for (const TensorId id : node.outputs) {
      if (is_result(graph, id)) editor.readers_[id].push_back(nullptr);
    }
  }
  for (Node node : graph.nodes) {
    for (TensorId& id : node.inputs) {
      if (editor.bypassed_.contains(id)) id = editor.bypassed_[id];
    }
    if (!rule(editor, node)) editor.add(std::move(node));
  }
  graph.nodes = {};
  for (Node& node : editor.added_) graph.nodes.add(std::move(node));
  drop_unused_nodes(graph);
}

const Node* Editor::writer(TensorId id) const { return writers_.contains(id) ? writers_.at(id) : nullptr; }

const std::vector<const Node*>& Editor::readers(TensorId id) const {
  static const std::vector<const Node*> none;
  return readers_.contains(id) ? readers_.at(id) : none;
}

bool Editor::supports(const Node& node) const {
  try {
    check_node(graph_, node);
    return true;
  } catch (const Error& error) {
    if (error.fault() == Fault::internal) throw;
    return false;
  }
}

void Editor::add(Node node) {
  const Node& added = added_.emplace_back(std::move(node));
  for (const TensorId id : added.outputs) writers_[id] = &added;
}

TensorId Editor::add(std::string name, Operator op, std::vector<TensorId> inputs, Tensor output) {
  const TensorId id = add_tensor(std::move(output));
  add({std::move(name), std::move(op), std::move(inputs), {id}});
  return id;
}

void Editor::bypass(const Node& node, TensorId same) {
  const TensorId output = node.outputs[0];
  bypassed_[output] = same;
  if (writer(same) != nullptr && !is_result(graph_, same) && std::ranges::count(graph_.outputs, output) > 0) {
    std::ranges::replace(graph_.outputs, output, same);
    graph_.tensors[same].name = graph_.tensors[output].name;
  }
  add({node.name, Reshape{}, {same}, node.outputs});  // which stays only if it writes a result
}

}  // namespace snugc
