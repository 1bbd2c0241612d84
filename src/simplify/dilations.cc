// TensorFlow exports a dilated convolution as space-to-batch, a plain convolution, and batch-to-space. The
// two shuffles would each need a whole tensor, so the dilation is restored.
#include <algorithm>

#include "simplify/passes.h"

namespace snugc {
namespace {

struct Neighbours {
  Graph& graph;
  Readers readers = find_readers(graph);
  IdVector<TensorId, Node*> writers{graph.tensors.size()};

  // Both see through reshapes.
  Node* before(TensorId tensor) const {
    Node* node = writers[tensor];
    while (node != nullptr && std::holds_alternative<Reshape>(node->op)) node = writers[node->inputs[0]];
    return node;
  }

  Node* after(TensorId tensor, std::vector<Node*>& passed) const {
    while (const std::optional<NodeId> reader = only_reader(graph, readers, tensor)) {
      Node* node = passed.emplace_back(&graph.nodes[*reader]);
      if (!std::holds_alternative<Reshape>(node->op)) return node;
      tensor = node->outputs[0];
    }
    return nullptr;
  }
};

bool transposes(const Node* node, const std::vector<int>& order) {
  const auto* transpose = node != nullptr ? std::get_if<Transpose>(&node->op) : nullptr;
  return transpose != nullptr && transpose->order == order;
}

// The image that is left of `image`, if the node only cuts rows and columns off its end.
std::optional<Shape> trimmed(const Graph& graph, const Node* node, const Shape& image) {
  const auto* slice = node != nullptr ? std::get_if<Slice>(&node->op) : nullptr;
  if (slice == nullptr || std::ranges::count(slice->first, 0) != std::ssize(slice->first) ||
      std::ranges::count(slice->step, 1) != std::ssize(slice->step)) {
    return std::nullopt;
  }
  Shape from = graph.input(*node).shape, to = graph.output(*node).shape;
  if (from.size() == 3) {
    from.insert(from.begin() + 1, 1);
    to.insert(to.begin() + 1, 1);
  }
  return from == image && to[0] == image[0] && to[3] == image[3] ? std::optional(to) : std::nullopt;
}

void restore_dilation(Neighbours& near, Node& conv, Window& window) {
  Graph& graph = near.graph;
  const auto is_plain = [](const WindowAxis& axis) { return axis == WindowAxis{.size = axis.size}; };
  Node* split = near.before(conv.inputs[0]);
  std::vector<Node*> passed;
  Node* weave = near.after(conv.outputs[0], passed);
  if (!is_plain(window.y) || !is_plain(window.x) || !transposes(split, {2, 4, 0, 1, 3, 5}) ||
      !transposes(weave, {2, 3, 0, 4, 1, 5})) {
    return;
  }
  // [block rows, block columns, batch, rows, columns, channels]
  const Shape in = graph.output(*split).shape, out = graph.input(*weave).shape;
  const auto as_batch = [](const Shape& s) { return Shape{s[0] * s[1] * s[2], s[3], s[4], s[5]}; };
  const auto as_image = [](const Shape& s) { return Shape{s[2], s[3] * s[0], s[4] * s[1], s[5]}; };
  if (graph.input(conv).shape != as_batch(in) || graph.output(conv).shape != as_batch(out) ||
      in[0] != out[0] || in[1] != out[1]) {
    return;
  }

  // The convolution's reshaped input and output take the place of the node before it, and of the last after
  // it.
  Node* feed = near.writers[conv.inputs[0]];
  if (!only_reader(graph, near.readers, conv.inputs[0])) return;
  const auto reshaped = [&](TensorId like, Shape shape) {
    Tensor tensor = graph.tensors[like];
    tensor.shape = std::move(shape);
    near.readers.add({});
    near.writers.add(nullptr);
    return graph.tensors.add(std::move(tensor));
  };
  feed->inputs = {split->inputs[0]};
  feed->outputs = {conv.inputs[0] = reshaped(conv.inputs[0], as_image(in))};
  Node* crop = near.after(weave->outputs[0], passed);
  const std::optional<Shape> kept = trimmed(graph, crop, as_image(out));
  Node* last = kept ? crop : weave;
  last->inputs = {conv.outputs[0] = reshaped(conv.outputs[0], kept.value_or(as_image(out)))};
  feed->op = last->op = Reshape{};
  window.y.dilation = static_cast<int>(in[0]);
  window.x.dilation = static_cast<int>(in[1]);
  inherit_origins(conv, *split);
  inherit_origins(conv, *weave);
}

}  // namespace

void restore_dilations(Graph& graph) {
  Neighbours near{graph};
  for (Node& node : graph.nodes) {
    if (auto* conv = std::get_if<Conv>(&node.op)) restore_dilation(near, node, conv->window);
    if (auto* conv = std::get_if<DepthwiseConv>(&node.op)) restore_dilation(near, node, conv->window);
    for (const TensorId output : node.outputs) near.writers[output] = &node;
  }
}

}  // namespace snugc
