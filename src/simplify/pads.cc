// Keras writes a causal Conv1D as pad, reshape, convolution, so a pad is followed through reshapes that
// only add or remove axes of extent 1.
#include <algorithm>
#include <cstring>
#include <optional>

#include "simplify/passes.h"

namespace snugc {
namespace {

using Writers = IdVector<TensorId, std::optional<NodeId>>;

Window* window_of(Operator& op) {
  if (auto* conv = std::get_if<Conv>(&op)) return &conv->window;
  if (auto* conv = std::get_if<DepthwiseConv>(&op)) return &conv->window;
  return nullptr;
}

std::vector<int> long_axes(const Shape& shape) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

// A pad, restated in the axes of the image that a convolution reads.
struct Border {
  Shape inner;
  Shape before;
};

// The bytes of an element that stands for 0. A float's are those of its zero point too.
std::vector<uint8_t> stored_zero(const Tensor& tensor) {
  std::vector<uint8_t> bytes(element_bytes(tensor.type));
  const int64_t zero_point = tensor.quantization.zero_point;
  std::memcpy(bytes.data(), &zero_point, bytes.size());
  return bytes;
}

std::optional<Border> zero_border(const Graph& graph, const Node& node, const Tensor& image) {
  const auto* pad = std::get_if<Pad>(&node.op);
  if (pad == nullptr || pad->mode != Pad::Mode::constant ||
      graph.input(node).quantization != image.quantization || pad->fill != stored_zero(image)) {
    return std::nullopt;
  }
  const Shape& padded = graph.output(node).shape;
  const std::vector<int> from = long_axes(padded), to = long_axes(image.shape);
  if (!std::ranges::equal(from, to, [&](int a, int b) { return padded[a] == image.shape[b]; }))
    return std::nullopt;

  Border border{image.shape, Shape(4)};
  for (size_t i = 0; i < from.size(); ++i) {
    border.inner[to[i]] = graph.input(node).shape[from[i]];
    border.before[to[i]] = pad->before[from[i]];
  }
  if (border.inner[0] != image.shape[0] || border.inner[3] != image.shape[3]) return std::nullopt;
  return border;
}

// Takes the nearest pad into `conv`, if it can. The reshape that it may then need is added to the graph.
bool absorb_pad(Graph& graph, Writers& writers, Node& conv, Window& window) {
  Node reshape{.op = Reshape{}};
  std::optional<NodeId> writer = writers[conv.inputs[0]];
  while (writer && std::holds_alternative<Reshape>(graph.nodes[*writer].op)) {
    const Node& passed = graph.nodes[*writer];
    if (reshape.origins.empty()) reshape.name = passed.name;
    inherit_origins(reshape, passed);
    writer = writers[passed.inputs[0]];
  }
  if (!writer) return false;
  const Node& pad = graph.nodes[*writer];
  const std::optional<Border> border = zero_border(graph, pad, graph.input(conv));
  if (!border) return false;

  window.y.pad += static_cast<int>(border->before[1]);
  window.x.pad += static_cast<int>(border->before[2]);
  inherit_origins(conv, pad);
  conv.inputs[0] = pad.inputs[0];
  if (graph.input(conv).shape == border->inner) {
    inherit_origins(conv, reshape);
    return true;
  }
  reshape.inputs = {conv.inputs[0]};
  conv.inputs[0] = graph.tensors.add(
      {reshape.name, graph.input(conv).type, border->inner, graph.input(conv).quantization});
  reshape.outputs = {conv.inputs[0]};
  writers.add(graph.nodes.add(std::move(reshape)));
  return true;
}

}  // namespace

void fold_pads(Graph& graph) {
  Writers writers(graph.tensors.size());
  for (Node& node : std::exchange(graph.nodes, {})) {
    Window* window = window_of(node.op);
    while (window != nullptr && absorb_pad(graph, writers, node, *window)) {
    }
    const NodeId id = graph.nodes.add(std::move(node));
    for (const TensorId output : graph.nodes[id].outputs) writers[output] = id;
  }
}

}  // namespace snugc
