// Two ways to the integer side, where Q quantises and D dequantises:
//
//   D, move      becomes  move, D     which carries each D forward to the arithmetic that wants floats
//   move, ... Q  becomes  Q, move, D  if nothing but that Q ever sees the values
//
// A D that meets a Q is left for make_lookups(), or if they are of int16 for compute_integers().
#include <algorithm>
#include <cstring>

#include "ops/rewrite.h"
#include "rewrite/quantized_passes.h"

namespace snugc::quantized {
namespace {

constexpr Convert to_nearest_even{true};

bool clamps(const Node& node) {
  using enum Unary::Kind;
  const auto* unary = std::get_if<Unary>(&node.op);
  return unary != nullptr && (unary->kind == relu || unary->kind == relu6 || unary->kind == clip);
}

// Whether each result is one of the operands, or a constant, chosen by position or by order alone.
struct Chooses {
  bool operator()(const Pool& op) const {
    return op.kind == Pool::Kind::max && op.activation == Activation::none;
  }
  bool operator()(const Binary& op) const {
    return (op.kind == Binary::Kind::minimum || op.kind == Binary::Kind::maximum) &&
           op.activation == Activation::none;
  }
  bool operator()(const Reduce& op) const {
    return op.kind == Reduce::Kind::minimum || op.kind == Reduce::Kind::maximum;
  }
  bool operator()(const Resize& op) const { return op.kind == Resize::Kind::nearest; }
  bool operator()(const auto&) const { return false; }
};

bool moves(const Graph& graph, const Node& node) {
  return graph.output(node).type == DType::float32 &&
         (is_one_of<Reshape, Transpose, Slice, Broadcast, Pad, Concat, Gather, GatherNd>(node.op) ||
          clamps(node) || std::visit(Chooses{}, node.op));
}

// For each tensor, the one quantisation that all its values end in, if there is one.
IdVector<TensorId, std::optional<Quantization>> find_destinations(const Graph& graph, DType type) {
  IdVector<TensorId, std::optional<Quantization>> destinations(graph.tensors.size());
  IdVector<TensorId, bool> seen(graph.tensors.size());
  for (int index = graph.nodes.size(); index-- > 0;) {
    const Node& node = graph.nodes[NodeId{index}];
    if (is_result(graph, node.outputs[0])) destinations[node.outputs[0]].reset();
    std::optional<Quantization> destination;
    if (quantizes(graph, &node, type)) destination = graph.output(node).quantization;
    if (moves(graph, node)) destination = destinations[node.outputs[0]];
    for (const TensorId id : node.inputs) {
      destinations[id] = !seen[id] || destinations[id] == destination ? destination : std::nullopt;
      seen[id] = true;
    }
  }
  return destinations;
}

// A constant, quantised when it is first read.
Tensor quantized_constant(const Tensor& floats, const Quantization& quantization, DType type) {
  return fold_tensors(to_nearest_even, {floats}, integer_like(floats, quantization, type));
}

float fill_of(const Pad& pad) {
  float fill = 0;
  if (pad.mode == Pad::Mode::constant) std::memcpy(&fill, pad.fill.data(), sizeof fill);
  return fill;
}

// Whether the node brings in no value of its own but zero, which every quantisation holds.
bool adds_only_zeros(const Node& node) {
  if (const auto* pad = std::get_if<Pad>(&node.op)) return fill_of(*pad) == 0;
  return !clamps(node) || std::get<Unary>(node.op).kind == Unary::Kind::relu;
}

class Mover {
 public:
  Mover(const Graph& graph, const Originals& originals, DType type)
      : originals_(originals), type_(type), destinations_(find_destinations(graph, type)) {}

  bool operator()(Editor& editor, const Node& node) {
    if (quantizes(editor.graph(), &node, type_)) return merge_repeats(editor, node);
    if (!moves(editor.graph(), node)) return false;
    const std::optional<Quantization> quantization = choose_quantization(editor, node);
    if (!quantization) return false;

    Node moved = node;
    for (TensorId& id : moved.inputs) {
      if (editor.tensor(id).type == DType::float32) id = quantized(editor, id, *quantization, node.name);
    }
    const Tensor output = editor.tensor(node.outputs[0]);
    if (clamps(node) && type_ == DType::int8) {
      // Only a table rounds the limits as the conversion does.
      moved.inputs = {editor.add(node.name, to_nearest_even, moved.inputs, output)};
      moved.inputs = {editor.add(node.name, node.op, moved.inputs, output)};
      moved.op = to_nearest_even;
    }
    if (auto* pad = std::get_if<Pad>(&moved.op); pad != nullptr && pad->mode == Pad::Mode::constant) {
      const Tensor fill{node.name, DType::float32, {1}, {}, owned_constant(pad->fill)};
      pad->fill = quantized_constant(fill, *quantization, type_).constant.value().elements<uint8_t>();
    } else if (pad != nullptr && !pad->fill.empty()) {
      pad->fill.resize(element_bytes(type_));
    }
    moved.outputs = {editor.add_tensor(integer_like(output, *quantization, type_))};
    if (!editor.supports(moved)) return false;
    editor.add(moved);
    editor.add({node.name, to_nearest_even, moved.outputs, node.outputs});
    return true;
  }

 private:
  // Some exporters quantise a tensor anew for each of its readers.
  bool merge_repeats(Editor& editor, const Node& node) {
    const Quantization quantization = editor.tensor(node.outputs[0]).quantization;
    const std::optional<TensorId> known = find(editor, node.inputs[0], quantization);
    if (known) editor.bypass(node, *known);
    if (!known) versions_[node.inputs[0]].push_back(node.outputs[0]);
    return known.has_value();
  }

  // The quantisation that all float inputs were dequantised from, if the output lies in it too.
  std::optional<Quantization> source_of(Editor& editor, const Node& node) const {
    if (!adds_only_zeros(node)) return std::nullopt;
    std::optional<Quantization> source;
    for (const TensorId id : node.inputs) {
      if (editor.tensor(id).type != DType::float32) continue;
      const std::optional<TensorId> integer = integer_behind(editor, id, originals_, type_);
      if (!integer || (source && source != editor.tensor(*integer).quantization)) return std::nullopt;
      source = editor.tensor(*integer).quantization;
    }
    return source;
  }

  // Where the two differ, the smaller side is the one to rescale.
  std::optional<Quantization> choose_quantization(Editor& editor, const Node& node) const {
    const std::optional<Quantization>& destination = destinations_[node.outputs[0]];
    const Graph& graph = editor.graph();
    if (destination && element_count(graph.output(node).shape) > element_count(graph.input(node).shape))
      return destination;
    const std::optional<Quantization> source = source_of(editor, node);
    return source ? source : destination;
  }

  std::optional<TensorId> find(Editor& editor, TensorId floats, const Quantization& quantization) {
    const std::optional<TensorId> behind = integer_behind(editor, floats, originals_, type_);
    if (behind && editor.tensor(*behind).quantization == quantization) return behind;
    for (const TensorId id : versions_[floats]) {
      if (editor.tensor(id).quantization == quantization) return id;
    }
    return std::nullopt;
  }

  TensorId quantized(Editor& editor, TensorId floats, const Quantization& quantization,
                     const std::string& name) {
    if (const std::optional<TensorId> known = find(editor, floats, quantization)) return *known;
    const Tensor tensor = editor.tensor(floats);
    return versions_[floats].emplace_back(
        tensor.constant
            ? editor.add_tensor(quantized_constant(tensor, quantization, type_))
            : editor.add(name, to_nearest_even, {floats}, integer_like(tensor, quantization, type_)));
  }

  const Originals& originals_;
  DType type_;
  IdVector<TensorId, std::optional<Quantization>> destinations_;
  std::map<TensorId, std::vector<TensorId>> versions_;  // the integer tensors made so far from each float one
};

}  // namespace

void move_integers(Graph& graph, const Originals& originals, DType type) {
  Editor::apply(graph, Mover(graph, originals, type));
}

}  // namespace snugc::quantized
