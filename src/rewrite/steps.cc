#include "rewrite/steps.h"

#include <algorithm>
#include <numeric>

#include "rewrite/cells.h"

namespace snugc {
namespace {

Shape stacked_shape(int64_t count, Shape shape) {
  if (shape.size() == max_rank) shape = {element_count(shape)};
  shape.insert(shape.begin(), count);
  return shape;
}

TensorId add_last_step(Editor& editor, const std::string& name, TensorId stacked, const Tensor& like) {
  Shape shape = editor.tensor(stacked).shape;
  Slice last{Shape(shape.size(), 0), Shape(shape.size(), 1)};
  last.first[0] = std::exchange(shape[0], 1) - 1;
  const TensorId row = editor.add(name, last, {stacked}, with_shape(like, shape));
  return editor.add(name, Reshape{}, {row}, with_shape(like, like.shape));
}

std::vector<TensorId> add_recurrent(Editor& editor, const Steps& steps, const Cell& cell) {
  const Graph& body = steps.body;
  const std::span results = std::span(body.outputs).subspan(steps.carried);
  const IdVector<TensorId, const Node*> writers = find_writers(body);
  const auto is_next = [&](TensorId id, int carried) {
    return before_reshapes(writers, id) == before_reshapes(writers, body.outputs[carried]);
  };
  std::vector<bool> is_hidden;
  for (size_t index = 0; index < results.size(); ++index) {
    is_hidden.push_back(is_next(results[index], cell.hidden));
    const bool is_last_memory =
        cell.memory && steps.is_last_only[index] && is_next(results[index], *cell.memory);
    if (!is_hidden.back() && !is_last_memory) return {};
  }
  const auto view = [&](int index, const Shape& shape) {
    return editor.add(steps.name, Reshape{}, {steps.inputs[index]},
                      with_shape(editor.tensor(steps.inputs[index]), shape));
  };
  const Tensor state{steps.name, DType::float32, {cell.batch, cell.weights[1].shape[1]}};
  Node node{steps.name, cell.op, {view(steps.carried, {steps.count, cell.batch, cell.weights[0].shape[1]})}};
  for (const Tensor& weights : cell.weights) node.inputs.push_back(editor.add_tensor(weights));
  node.inputs.insert(node.inputs.begin() + 4, view(cell.hidden, state.shape));
  node.outputs = {editor.add_tensor(with_shape(state, stacked_shape(steps.count, state.shape)))};
  if (cell.memory) {
    node.inputs.push_back(view(*cell.memory, state.shape));
    node.outputs.push_back(editor.add_tensor(state));
  }
  if (!editor.supports(node)) return {};
  editor.add(node);

  std::vector<TensorId> outputs;
  for (size_t index = 0; index < results.size(); ++index) {
    const Tensor& result = body.tensors[results[index]];
    if (is_hidden[index] && steps.is_last_only[index]) {
      outputs.push_back(add_last_step(editor, steps.name, node.outputs[0], result));
    } else {
      const Shape shape = is_hidden[index] ? stacked_shape(steps.count, result.shape) : result.shape;
      outputs.push_back(editor.add(steps.name, Reshape{}, {node.outputs[is_hidden[index] ? 0 : 1]},
                                   with_shape(result, shape)));
    }
  }
  return outputs;
}

std::vector<TensorId> add_scan(Editor& editor, const Steps& steps) {
  const Graph& body = steps.body;
  const std::span results = std::span(body.outputs).subspan(steps.carried);
  Node node{steps.name,
            ScanLoop{std::make_shared<const Graph>(body), steps.count, steps.carried, steps.sequences},
            steps.inputs};
  for (const TensorId id : results)
    node.outputs.push_back(
        editor.add_tensor(with_shape(body.tensors[id], stacked_shape(steps.count, body.tensors[id].shape))));
  if (!editor.supports(node)) return {};
  editor.add(node);
  for (size_t index = 0; index < results.size(); ++index) {
    if (steps.is_last_only[index])
      node.outputs[index] =
          add_last_step(editor, steps.name, node.outputs[index], body.tensors[results[index]]);
  }
  return node.outputs;
}

}  // namespace

std::vector<TensorId> add_steps(Editor& editor, const Steps& steps) {
  const std::optional<Cell> cell = find_cell(steps);
  const std::vector<TensorId> outputs = cell ? add_recurrent(editor, steps, *cell) : std::vector<TensorId>();
  return outputs.empty() ? add_scan(editor, steps) : outputs;
}

TensorId add_sequence(Editor& editor, TensorId source, const Slice& first_step, Shape shape, int axis,
                      int64_t stride, int64_t count) {
  const Tensor like = editor.tensor(source);
  Slice all = first_step;
  all.step[axis] = count > 1 ? stride : 1;
  shape[axis] = count;
  const TensorId sliced = editor.add(like.name, all, {source}, with_shape(like, shape));
  if (axis == 0) return sliced;
  Transpose time_first{std::vector<int>(shape.size())};
  std::iota(time_first.order.begin(), time_first.order.end(), 0);
  std::rotate(time_first.order.begin(), time_first.order.begin() + axis, time_first.order.begin() + axis + 1);
  std::rotate(shape.begin(), shape.begin() + axis, shape.begin() + axis + 1);
  return editor.add(like.name, time_first, {sliced}, with_shape(like, shape));
}

Graph part_between(const Graph& graph, const std::vector<TensorId>& inputs,
                   const std::vector<TensorId>& outputs) {
  Graph part;
  std::map<TensorId, TensorId> ids;
  for (const TensorId id : inputs)
    part.inputs.push_back(ids[id] = part.tensors.add(with_shape(graph.tensors[id], graph.tensors[id].shape)));

  IdVector<TensorId, bool> is_needed(graph.tensors.size());
  const auto need = [&](TensorId id) { is_needed[id] = !ids.contains(id) && !graph.tensors[id].constant; };
  std::ranges::for_each(outputs, need);
  std::vector<Node> nodes;
  for (int index = graph.nodes.size(); index-- > 0;) {
    const Node& node = graph.nodes[NodeId{index}];
    if (std::ranges::none_of(node.outputs, [&](TensorId id) -> bool { return is_needed[id]; })) continue;
    std::ranges::for_each(nodes.emplace_back(node).inputs, need);
  }

  const auto renumber = [&](TensorId& id) {
    if (!ids.contains(id)) ids[id] = part.tensors.add(graph.tensors[id]);
    id = ids[id];
  };
  std::ranges::reverse(nodes);
  for (Node& node : nodes) {
    std::ranges::for_each(node.inputs, renumber);
    std::ranges::for_each(node.outputs, renumber);
    node.origins = {NodeId{part.nodes.size()}};
    part.nodes.add(std::move(node));
  }
  part.outputs = outputs;
  std::ranges::for_each(part.outputs, renumber);
  return part;
}

IdVector<TensorId, const Node*> find_writers(const Graph& graph) {
  IdVector<TensorId, const Node*> writers(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.outputs) writers[id] = &node;
  }
  return writers;
}

TensorId before_reshapes(const IdVector<TensorId, const Node*>& writers, TensorId id) {
  while (writers[id] != nullptr && is_one_of<Reshape>(writers[id]->op)) id = writers[id]->inputs[0];
  return id;
}

Tensor with_shape(const Tensor& like, Shape shape) {
  return {like.name, like.type, std::move(shape), like.quantization};
}

}  // namespace snugc
