#include <algorithm>
#include <map>
#include <set>

#include "ops/ends.h"
#include "ops/rewrite.h"
#include "ops/strided.h"
#include "simplify/passes.h"
#include "simplify/simplify.h"

namespace snugc {
namespace {

// A constant, seen as `shape` and transposed.
TensorId add_transposed(Graph& graph, TensorId constant, Shape shape, const Transpose& transpose) {
  Tensor source = graph.tensors[constant], result = source;
  source.shape = std::move(shape);
  result.shape = transposed_view(source.shape, transpose).shape;
  return graph.tensors.add(fold_tensors(transpose, {source}, result));
}

// Whether each result depends on the first input at the same place, and otherwise on constants alone.
bool maps_elements(const Graph& graph, const Node& node) {
  const auto is_plain = [&](TensorId id) { return graph.tensors[id].quantization.scales.size() <= 1; };
  const bool elementwise = std::holds_alternative<Convert>(node.op) ||
                           std::holds_alternative<Cast>(node.op) || std::holds_alternative<Lookup>(node.op) ||
                           std::holds_alternative<Unary>(node.op) ||
                           (std::holds_alternative<Binary>(node.op) && graph.input(node, 1).constant);
  return elementwise && graph.input(node).shape == graph.output(node).shape &&
         std::ranges::all_of(node.inputs, is_plain) && is_plain(node.outputs[0]);
}

void transpose_first(Graph& graph, const Readers& readers, TensorId input) {
  std::vector<NodeId> chain;
  std::optional<NodeId> next = only_reader(graph, readers, input);
  while (next && maps_elements(graph, graph.nodes[*next])) {
    chain.push_back(*next);
    next = only_reader(graph, readers, graph.nodes[*next].outputs[0]);
  }
  if (chain.empty() || !next) return;
  Node moved = graph.nodes[*next];
  const auto* found = std::get_if<Transpose>(&moved.op);
  if (found == nullptr || found->order != std::vector{0, 2, 3, 1}) return;
  // The last of the chain will write the transpose's result, and heed its quantisation.
  if (graph.input(moved).quantization != graph.output(moved).quantization) return;
  const Transpose transpose = *found;
  const TensorId result = moved.outputs[0];

  // Each node takes the place of the next, and the transpose that of the first.
  for (const NodeId id : chain) {
    moved.inputs[0] = input;
    Tensor between = graph.input(graph.nodes[id]);
    between.shape = graph.tensors[result].shape;
    moved.outputs[0] = input = graph.tensors.add(std::move(between));
    std::swap(moved, graph.nodes[id]);
    if (!std::holds_alternative<Binary>(moved.op)) continue;
    Shape shape = graph.input(moved, 1).shape;
    shape.insert(shape.begin(), transpose.order.size() - shape.size(), 1);
    moved.inputs[1] = add_transposed(graph, moved.inputs[1], shape, transpose);
  }
  moved.inputs[0] = input;
  moved.outputs[0] = result;
  graph.nodes[*next] = std::move(moved);
}

void transpose_last(Graph& graph, const Readers& readers, TensorId output) {
  std::vector<NodeId> chain;  // from the transpose to the output
  for (TensorId at = output; chain.empty() || !is_one_of<Transpose>(graph.nodes[chain[0]].op);) {
    const std::optional<NodeId> writer = writer_of(graph, at);
    if (!writer || (at != output && !only_reader(graph, readers, at))) return;
    const Node& node = graph.nodes[*writer];
    const bool can_swap = is_one_of<Reshape, Transpose>(node.op)
                              ? graph.input(node).quantization == graph.output(node).quantization
                              : maps_elements(graph, node) && !is_one_of<Binary>(node.op);
    if (!can_swap) return;
    chain.insert(chain.begin(), *writer);
    at = node.inputs[0];
  }
  std::vector<Node> nodes;
  nodes.reserve(chain.size());
  for (const NodeId id : chain) nodes.push_back(graph.nodes[id]);
  const auto maps = [](const Node& node) { return !is_one_of<Reshape, Transpose>(node.op); };
  if (std::ranges::none_of(nodes, maps)) return;
  TensorId last = nodes[0].inputs[0];
  std::ranges::stable_partition(nodes, maps);
  for (size_t index = 0; index < nodes.size(); ++index) {
    Node& node = nodes[index];
    Tensor made = maps(node) ? graph.output(node) : graph.tensors[last];
    made.shape = maps(node) ? graph.tensors[last].shape : graph.output(node).shape;
    node.inputs[0] = last;
    node.outputs[0] = last = index + 1 < nodes.size() ? graph.tensors.add(std::move(made)) : output;
    graph.nodes[chain[index]] = std::move(node);
  }
}

// Integer sums are the same in any order, so the weights can be transposed in the place of the vector.
void fold_into_dense(Graph& graph, const Readers& readers, Node& node, const Transpose& transpose) {
  std::optional<NodeId> next = only_reader(graph, readers, node.outputs[0]);
  while (next && std::holds_alternative<Reshape>(graph.nodes[*next].op))
    next = only_reader(graph, readers, graph.nodes[*next].outputs[0]);
  if (!next || !std::holds_alternative<Dense>(graph.nodes[*next].op)) return;
  Node& dense = graph.nodes[*next];
  const Tensor weights = graph.input(dense, 1);
  Shape shape = graph.output(node).shape;
  if (graph.input(dense).type == DType::float32 || !weights.constant || readers[dense.inputs[1]].size() > 1 ||
      transpose.order[0] != 0 || element_count(shape) / shape[0] != weights.shape[1]) {
    return;
  }
  Transpose back{transpose.order};
  for (int axis = 0; axis < std::ssize(shape); ++axis) back.order[transpose.order[axis]] = axis;
  shape[0] = weights.shape[0];
  dense.inputs[1] = add_transposed(graph, dense.inputs[1], shape, back);
  graph.tensors[dense.inputs[1]].shape = weights.shape;

  node.op = Reshape{};
  node.outputs = {graph.tensors.add(graph.input(dense))};
  dense.inputs[0] = node.outputs[0];
}

}  // namespace

void merge_transposes(Graph& graph) {
  const Readers readers = find_readers(graph);
  std::map<TensorId, const Node*> transposes;
  for (Node& node : graph.nodes) {
    auto* second = std::get_if<Transpose>(&node.op);
    if (second == nullptr) continue;
    transposes[node.outputs[0]] = &node;
    if (!transposes.contains(node.inputs[0])) continue;
    const Node& first = *transposes[node.inputs[0]];
    std::vector<int> order = second->order;
    for (int& axis : order) axis = std::get<Transpose>(first.op).order[axis];
    // If the first must stay, merging saves no work and keeps its input alive for longer.
    if (!std::ranges::is_sorted(order) && !only_reader(graph, readers, node.inputs[0])) continue;
    second->order = order;
    node.inputs = first.inputs;
    inherit_origins(node, first);
  }
}

void transpose_inputs_first(Graph& graph) {
  const Readers readers = find_readers(graph);
  for (const TensorId input : graph.inputs) transpose_first(graph, readers, input);
}

void transpose_back_first(Graph& graph) {
  std::vector<TensorId> turned;
  std::set<TensorId> given(graph.inputs.begin(), graph.inputs.end());
  for (const Node& node : graph.nodes) {
    if (node.inputs.empty() || !given.contains(node.inputs[0])) continue;
    if (is_one_of<Convert, ConvertImage>(node.op)) given.insert(node.outputs[0]);
    const auto* transpose = std::get_if<Transpose>(&node.op);
    if (transpose && transpose->order == std::vector{0, 3, 1, 2}) turned.push_back(node.outputs[0]);
  }
  for (const TensorId id : turned) transpose_first(graph, find_readers(graph), id);
}

void transpose_outputs_last(Graph& graph) {
  for (const TensorId output : graph.outputs) transpose_last(graph, find_readers(graph), output);
}

void fold_transposes(Graph& graph) {
  const Readers readers = find_readers(graph);
  for (Node& node : graph.nodes) {
    if (const auto* transpose = std::get_if<Transpose>(&node.op))
      fold_into_dense(graph, readers, node, Transpose(*transpose));
  }
}

}  // namespace snugc
