#include "ops/ends.h"

#include <algorithm>
#include <set>

#include "ops/elements.h"

namespace snugc {
namespace {

bool only_moves(const Node& node) { return is_one_of<Reshape, Transpose, Slice>(node.op); }

bool has_one_scale(const Tensor& tensor) {
  return domain_of(tensor) == Domain::quantized && tensor.quantization.scales.size() == 1;
}

bool reads_any(const Node& node, const std::set<TensorId>& tensors) {
  return std::ranges::any_of(node.inputs, [&](TensorId id) { return tensors.contains(id); });
}

}  // namespace

std::optional<PortConversion> input_conversion(const Graph& graph, TensorId input) {
  std::set<TensorId> moved = {input};
  std::vector<NodeId> moves;
  std::optional<PortConversion> found;
  for (const NodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    if (!reads_any(node, moved)) continue;
    if (only_moves(node)) {
      moved.insert(node.outputs[0]);
      moves.push_back(id);
      continue;
    }
    const auto* convert = std::get_if<Convert>(&node.op);
    const Tensor& result = graph.output(node);
    if (!convert || !has_one_scale(result)) return std::nullopt;
    if (!found) found = {*convert, node.outputs[0]};
    const Tensor& first = graph.tensors[found->integers];
    if (found->op != *convert || first.type != result.type || first.quantization != result.quantization)
      return std::nullopt;
  }
  if (!found || std::ranges::any_of(moved, [&](TensorId id) { return is_result(graph, id); }))
    return std::nullopt;
  found->moves = std::move(moves);
  return found;
}

std::optional<PortConversion> output_conversion(const Graph& graph, TensorId output) {
  std::vector<NodeId> moves;
  std::optional<NodeId> id = writer_of(graph, output);
  for (; id && only_moves(graph.nodes[*id]); id = writer_of(graph, graph.nodes[*id].inputs[0]))
    moves.insert(moves.begin(), *id);
  if (!id) return std::nullopt;
  const Node& node = graph.nodes[*id];
  const auto* convert = std::get_if<Convert>(&node.op);
  if (!convert || !has_one_scale(graph.input(node))) return std::nullopt;
  return PortConversion{*convert, node.inputs[0], std::move(moves)};
}

// Every layer takes its channels last, so the first layer or transpose that the input meets tells.
bool has_channels_first(const Graph& graph, TensorId input) {
  const Shape& shape = graph.tensors[input].shape;
  if (shape.size() != 3 && shape.size() != 4) return false;
  std::set<TensorId> alike = {input};
  for (const Node& node : graph.nodes) {
    if (!reads_any(node, alike)) continue;
    if (is_one_of<Conv, DepthwiseConv, TransposedConv, Pool, Resize, Dense, MatMul>(node.op)) return false;
    const Shape &from = graph.input(node).shape, &to = graph.output(node).shape;
    if (const auto* transpose = std::get_if<Transpose>(&node.op))
      return transpose->order[0] == 0 && transpose->order.back() == 1;
    if (!std::holds_alternative<Reshape>(node.op)) {
      if (to.size() == shape.size()) alike.insert(node.outputs[0]);
    } else if (from == to || (to.size() == 4 && from.size() == 3 && to[1] == from[1])) {
      alike.insert(node.outputs[0]);
    }
  }
  // One channel needs no transpose.
  constexpr int64_t most_colours = 4;
  return shape.size() == 4 && shape[1] <= most_colours && shape[1] < shape[3] &&
         (shape[1] == 1 ? shape[2] > 1 && shape[3] != 3 : shape[3] > most_colours);
}

std::optional<NodeId> writer_of(const Graph& graph, TensorId tensor) {
  for (const NodeId id : graph.nodes.ids()) {
    if (std::ranges::count(graph.nodes[id].outputs, tensor) > 0) return id;
  }
  return std::nullopt;
}

}  // namespace snugc
