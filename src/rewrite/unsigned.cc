#include "rewrite/unsigned.h"

#include <algorithm>

#include "rewrite/editor.h"

namespace snugc {
namespace {

constexpr int32_t middle = 128;

// Scales per channel are for weights alone.
bool can_shift(const Tensor& tensor) {
  const size_t scales = tensor.quantization.scales.size();
  return tensor.type == DType::uint8 && (scales == 1 || (scales > 1 && tensor.constant));
}

Constant shifted(const Constant& source) {
  return {"signed(" + source.description() + ")", source.size_bytes(),
          [source](int64_t offset, std::span<uint8_t> out) {
            source.read(offset, out);
            for (uint8_t& byte : out) byte ^= middle;
          }};
}

}  // namespace

Tensor as_signed(Tensor tensor) {
  if (!can_shift(tensor)) return tensor;
  tensor.type = DType::int8;
  if (tensor.constant) tensor.constant = shifted(*tensor.constant);
  Quantization& quantization = tensor.quantization;
  std::vector<int32_t>& zeros = quantization.zero_points;
  for (int32_t& zero : zeros) zero -= middle;
  if (zeros.empty()) quantization.zero_point -= middle;
  if (!zeros.empty() && std::ranges::count(zeros, zeros[0]) == std::ssize(zeros))
    quantization.zero_point = std::exchange(zeros, {})[0];
  return tensor;
}

bool SignShifter::is_worth_shifting(const Graph& graph, const Node& node) const {
  bool any = false;
  for (const std::vector<TensorId>& ids : {node.inputs, node.outputs}) {
    for (const TensorId id : ids) {
      if (graph.tensors[id].type != DType::uint8) continue;
      if (!can_shift(graph.tensors[id])) return false;
      any = true;
    }
  }
  if (!any || node.outputs.size() != 1) return false;
  // An average rounds its stored value away from zero, which a shift would change.
  if (const auto* pool = std::get_if<Pool>(&node.op); pool != nullptr && pool->kind != Pool::Kind::max)
    return false;
  if (is_layer(node) ||
      is_one_of<MatMul, Pool, Binary, Unary, Softmax, Normalize, Mean, Reduce, ArgExtreme, Resize>(node.op)) {
    return true;
  }
  if (is_one_of<Convert>(node.op) && shifts_conversions_) return true;
  // These take either type, and follow what comes before them.
  return is_one_of<Convert, Reshape, Transpose, Slice, Broadcast, Pad, Concat, Gather>(node.op) &&
         std::ranges::any_of(node.inputs, [&](TensorId id) { return signed_.contains(id); });
}

TensorId SignShifter::signed_input(Graph& graph, TensorId id, std::vector<Node>& nodes) {
  if (graph.tensors[id].type != DType::uint8) return id;
  if (!signed_.contains(id)) {
    signed_[id] = graph.tensors.add(as_signed(graph.tensors[id]));
    if (!graph.tensors[id].constant)
      nodes.push_back({graph.tensors[id].name, Convert{}, {id}, {signed_[id]}});
  }
  return signed_[id];
}

std::vector<Node> SignShifter::shift(Graph& graph, Node node) {
  if (!is_worth_shifting(graph, node)) return {std::move(node)};
  std::vector<Node> nodes;
  for (TensorId& id : node.inputs) id = signed_input(graph, id, nodes);
  const TensorId output = node.outputs[0];
  nodes.push_back(node);
  if (graph.tensors[output].type != DType::uint8) return nodes;

  signed_[output] = graph.tensors.add(as_signed(graph.tensors[output]));
  nodes.back().outputs = {signed_[output]};
  if (auto* pad = std::get_if<Pad>(&nodes.back().op)) {
    for (uint8_t& byte : pad->fill) byte ^= middle;
  }
  nodes.push_back({node.name, Convert{}, {signed_[output]}, {output}});
  return nodes;
}

}  // namespace snugc
