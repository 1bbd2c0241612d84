// A model's operators as nests of loops, in ZigZag's names. What only renames elements, or maps each by
// itself, is done on the way in or out of a layer, and so is a view of the same tensor.
#include <algorithm>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "explore/workload.h"
#include "ops/ops.h"

namespace snugc::estimate {
namespace {

struct Precision {
  int64_t activation_bits = 8;
  int64_t weight_bits = 8;
  int64_t sum_bits = 16;
};

int64_t rows_of(const Shape& shape) { return shape.size() >= 3 && shape[0] == 1 ? shape[1] : 1; }

// Any shape as batch, rows, columns and channels.
Shape as_image(Shape shape) {
  if (shape.size() < 3) shape.insert(shape.begin(), 3 - shape.size(), 1);
  return {shape[0], shape[1], element_count({shape.begin() + 2, shape.end() - 1}), shape.back()};
}

uint32_t loops_named(const Nest& nest, std::initializer_list<const char*> names) {
  uint32_t mask = 0;
  for (const char* name : names) mask |= nest.find_loop(name) < 0 ? 0 : 1U << nest.find_loop(name);
  return mask;
}

std::vector<Relation> relations_of(const Nest& nest, const Window& window, const Shape& image) {
  return {{nest.find_loop("OX"), window.x.stride, nest.find_loop("FX"), window.x.dilation, image[2]},
          {nest.find_loop("OY"), window.y.stride, nest.find_loop("FY"), window.y.dilation, image[1]}};
}

class Translator {
 public:
  Translator(const Graph& graph, std::map<std::string, Precision> precisions, bool as_zigzag)
      : graph_(graph),
        precisions_(std::move(precisions)),
        as_zigzag_(as_zigzag),
        views_(graph.tensors.size()) {}

  Workload finish() && {
    std::vector<TensorId> inputs = graph_.inputs, outputs = graph_.outputs;
    for (const State& state : graph_.states) {
      inputs.push_back(state.before);
      outputs.push_back(state.after);
    }
    for (const TensorId id : inputs) {
      views_[id] = {static_cast<int>(workload_.tensors.size())};
      workload_.tensors.push_back({graph_.tensors[id].name, 1,
                                   ceil_div(element_count(graph_.tensors[id].shape) * input_bits(id), 8)});
    }
    for (const Node& node : graph_.nodes) add(node);
    for (const TensorId id : outputs) {
      if (const std::optional<View>& view = views_[id]) workload_.tensors[view->tensor].is_output = true;
    }
    if (std::ranges::all_of(workload_.layers, &Layer::is_free))
      fail(Fault::unsupported, "the model has no layer for an accelerator to run");
    if (graph_.tensors[inputs.at(0)].type == DType::float32)
      workload_.notes.emplace_back("Floats count as 8 bits, and their sums as 16, as in ZigZag.");
    return std::move(workload_);
  }

 private:
  struct View {
    int tensor = 0;
    std::optional<int> padded_rows;  // set if its rows are the tensor's, after so many of padding
  };

  Precision precision_of(TensorId id) const {
    return graph_.tensors[id].type == DType::int16 && !as_zigzag_ ? Precision{16, 8, 32} : Precision{};
  }

  // As the first layer that reads it states them.
  int64_t input_bits(TensorId id) const {
    for (const Node& node : graph_.nodes) {
      if (std::ranges::count(node.inputs, id) == 0) continue;
      if (is_one_of<Reshape, Transpose>(node.op)) {
        id = node.outputs[0];
      } else if (precisions_.contains(node.name)) {
        return precisions_.at(node.name).activation_bits;
      }
    }
    return precision_of(id).activation_bits;
  }

  void add(const Node& node) {
    std::vector<TensorId> varying = node.inputs;
    std::erase_if(varying, [&](TensorId id) { return !views_[id]; });
    if (varying.empty()) return;
    if (is_one_of<If, While, ScanLoop, Custom>(node.op))
      fail(Fault::unsupported, "the cost of '{}' ({}) cannot be known", printable(node.name),
           type_name(graph_, node));
    const bool maps_elements = is_one_of<Unary, Lookup, Convert, Cast, Binary, Select>(node.op) &&
                               graph_.tensors[varying[0]].shape == graph_.output(node).shape;
    if (varying.size() == 1 &&
        (maps_elements || is_one_of<Reshape, Transpose, Slice, Pad, Broadcast>(node.op)))
      return add_view(node, varying[0]);

    precision_ = precisions_.contains(node.name) ? precisions_.at(node.name) : precision_of(varying[0]);
    Layer layer = std::visit([&](const auto& op) { return layer_of(node, op); }, node.op);
    layer.name = node.name.empty() ? fmt::format("Layer{}", workload_.layers.size()) : node.name;
    layer.is_free = as_zigzag_ && !is_one_of<Conv, DepthwiseConv, Dense, MatMul>(node.op);
    layer.nest.final_bits = precision_.activation_bits;
    const int64_t rows = layer.row_loop < 0 ? 1 : rows_of(graph_.output(node).shape);
    if (rows == 1 || rows != layer.nest.loops[layer.row_loop].size) layer.row_loop = -1;
    layer.output = static_cast<int>(workload_.tensors.size());
    const int64_t own_rows = layer.row_loop < 0 ? 1 : rows,
                  bits = element_count(graph_.output(node).shape) * precision_.activation_bits;
    workload_.tensors.push_back({graph_.output(node).name, own_rows, ceil_div(bits, 8 * own_rows)});
    for (const TensorId id : node.outputs) views_[id] = {layer.output};
    if (layer.row_loop >= 0) views_[node.outputs[0]] = {layer.output, 0};
    workload_.layers.push_back(std::move(layer));
  }

  void add_view(const Node& node, TensorId source) {
    View view = views_[source].value();
    const Shape &from = graph_.tensors[source].shape, &to = graph_.output(node).shape;
    const auto* pad = std::get_if<Pad>(&node.op);
    const auto* transpose = std::get_if<Transpose>(&node.op);
    const auto* slice = std::get_if<Slice>(&node.op);
    if (view.padded_rows && pad != nullptr && pad->mode == Pad::Mode::constant && rows_of(to) > 1) {
      *view.padded_rows += static_cast<int>(pad->before[1]);
    } else if (rows_of(from) != rows_of(to) || rows_of(to) == 1 ||
               (transpose != nullptr && transpose->order[1] != 1) ||
               (slice != nullptr && slice->step[1] != 1)) {
      view.padded_rows.reset();
    }
    views_[node.outputs[0]] = view;
  }

  // Nothing, for a constant.
  std::vector<Read> reads_of(TensorId id, std::optional<WindowAxis> window) const {
    const std::optional<View>& view = views_[id];
    if (!view) return {};
    if (!window || !view->padded_rows) return {{view->tensor}};
    window->pad += *view->padded_rows;
    return {{view->tensor, window}};
  }

  void add_operand(Layer& layer, const char* name, std::initializer_list<const char*> loops,
                   std::vector<Read> reads) const {
    const int64_t bits = layer.reads.empty() ? precision_.sum_bits
                         : reads.empty()     ? precision_.weight_bits
                                             : precision_.activation_bits;
    layer.nest.operands.push_back({.name = name, .relevant = loops_named(layer.nest, loops), .bits = bits});
    layer.reads.push_back(std::move(reads));
  }

  Layer convolution(const Node& node, const Window& window, const Shape& out, int64_t groups,
                    bool has_rows = true) const {
    const Shape& in = graph_.input(node).shape;
    Layer layer{.type = "Conv",
                .nest = {{{"B", out[0]},
                          {"K", out[3] / groups},
                          {"G", groups},
                          {"OX", out[2]},
                          {"OY", out[1]},
                          {"C", in[3] / groups},
                          {"FX", window.x.size},
                          {"FY", window.y.size}}}};
    if (has_rows) layer.row_loop = layer.nest.find_loop("OY");
    add_operand(layer, "O", {"B", "G", "K", "OY", "OX"}, {});
    add_operand(layer, "W", {"G", "K", "C", "FY", "FX"}, reads_of(node.inputs[1], {}));
    add_operand(layer, "I", {"B", "G", "C"}, reads_of(node.inputs[0], window.y));
    layer.nest.operands[2].relations = relations_of(layer.nest, window, in);
    return layer;
  }

  int64_t groups_of(const Node& node) const {
    return graph_.input(node).shape[3] / graph_.input(node, 1).shape[3];
  }

  Layer layer_of(const Node& node, const Conv& op) const {
    return convolution(node, op.window, graph_.output(node).shape, groups_of(node));
  }

  Layer layer_of(const Node& node, const DepthwiseConv& op) const {
    return convolution(node, op.window, graph_.output(node).shape, graph_.input(node).shape[3]);
  }

  // A convolution with a channel for each phase of the stride.
  Layer layer_of(const Node& node, const TransposedConv& op) const {
    const auto& [y, x] = op.window;
    const Shape& out = graph_.output(node).shape;
    const auto taps = [](const WindowAxis& axis) {
      return WindowAxis{static_cast<int>(ceil_div(axis.size, axis.stride))};
    };
    return convolution(
        node, {taps(y), taps(x)},
        {out[0], ceil_div(out[1], y.stride), ceil_div(out[2], x.stride), out[3] * y.stride * x.stride},
        groups_of(node), false);
  }

  // `rows` has the leading axes of the result.
  Layer product(const Node& node, const char* type, Shape rows, int64_t depth, int64_t columns) const {
    if (rows.empty()) rows = {1};
    Layer layer{.type = type, .nest = {{{"C", depth}, {"D", rows.back()}, {"K", columns}}}};
    if (rows.size() > 1) layer.nest.loops.push_back({"B", rows[0]});
    if (rows.size() > 2) layer.nest.loops.push_back({"H", element_count({rows.begin() + 1, rows.end() - 1})});
    const Shape& second = graph_.input(node, 1).shape;
    add_operand(layer, "O", {"B", "H", "D", "K"}, {});
    add_operand(layer, "I", {"B", "H", "D", "C"}, reads_of(node.inputs[0], {}));
    add_operand(layer, "W", {"C", "K"}, reads_of(node.inputs[1], {}));
    if (element_count({second.begin(), second.end() - 2}) > 1)
      layer.nest.operands[2].relevant |= loops_named(layer.nest, {"B", "H"});
    for (size_t index = 2; index < node.inputs.size(); ++index)
      std::ranges::copy(reads_of(node.inputs[index], {}), std::back_inserter(layer.reads[1]));
    return layer;
  }

  Shape leading_axes(const Node& node) const {
    const Shape& shape = graph_.output(node).shape;
    return {shape.begin(), shape.end() - (shape.empty() ? 0 : 1)};
  }

  Layer layer_of(const Node& node, const Dense&) const {
    return product(node, "Gemm", leading_axes(node), graph_.input(node, 1).shape[1],
                   graph_.input(node, 1).shape[0]);
  }

  Layer layer_of(const Node& node, const MatMul& op) const {
    const Shape& first = graph_.input(node).shape;
    return product(node, "MatMul", leading_axes(node), first[first.size() - (op.transposes_first ? 2 : 1)],
                   graph_.output(node).shape.back());
  }

  // Its weights on the input and on the state, as one matrix.
  Layer stateful_product(const Node& node) const {
    return product(node, "Gemm", leading_axes(node),
                   graph_.input(node, 1).shape[1] + graph_.input(node, 2).shape[1],
                   graph_.input(node, 1).shape[0]);
  }

  Layer layer_of(const Node& node, const Recurrent&) const {
    Layer layer = stateful_product(node);
    const int time = layer.nest.find_loop("B");
    layer.nest.loops[time].name = "T";
    layer.nest.time_loop = time;
    return layer;
  }

  Layer layer_of(const Node& node, const Svdf&) const { return stateful_product(node); }

  Layer pooling(const Node& node, const Window& window, const Shape& in, const Shape& out,
                bool has_rows) const {
    Layer layer{.type = "Pooling",
                .nest = {{{"B", out[0]},
                          {"G", out[3]},
                          {"OY", out[1]},
                          {"OX", out[2]},
                          {"FX", window.x.size},
                          {"FY", window.y.size}}}};
    if (has_rows) layer.row_loop = layer.nest.find_loop("OY");
    add_operand(layer, "O", {"B", "G", "OY", "OX"}, {});
    add_operand(layer, "I", {"B", "G"}, reads_of(node.inputs[0], window.y));
    layer.nest.operands[1].relations = relations_of(layer.nest, window, in);
    return layer;
  }

  Layer layer_of(const Node& node, const Pool& op) const {
    return pooling(node, op.window, graph_.input(node).shape, graph_.output(node).shape, true);
  }

  // One pass over the output. A second input of a Binary is an operand of its own; any others share the
  // first.
  template <typename Op>
  Layer layer_of(const Node& node, const Op&) const {
    const Shape out = as_image(graph_.output(node).shape);
    if (is_one_of<Mean, Reduce, ArgExtreme>(node.op)) {
      const int64_t results = element_count(out), terms = element_count(graph_.input(node).shape) / results;
      return pooling(node, {{}, {static_cast<int>(terms)}}, {1, 1, terms, results}, {1, 1, 1, results},
                     false);
    }
    Layer layer{.type = is_one_of<Binary>(node.op) ? "Add" : type_name(graph_, node),
                .nest = {{{"B", out[0]}, {"G", out[3]}, {"OY", out[1]}, {"OX", out[2]}}}};
    const auto* concat = std::get_if<Concat>(&node.op);
    const bool keeps_rows =
        is_one_of<Binary, Select, Softmax, Normalize>(node.op) || (concat != nullptr && concat->axis > 1);
    if (keeps_rows) layer.row_loop = layer.nest.find_loop("OY");
    add_operand(layer, "O", {"B", "G", "OY", "OX"}, {});
    for (const TensorId id : node.inputs) {
      Shape shape = graph_.tensors[id].shape;
      const bool is_aligned = shape.size() == graph_.output(node).shape.size() && rows_of(shape) == out[1];
      const std::vector<Read> reads =
          reads_of(id, keeps_rows && is_aligned ? std::optional(WindowAxis{}) : std::nullopt);
      if (reads.empty()) continue;
      if (layer.reads.size() > 1 && !is_one_of<Binary>(node.op)) {
        layer.reads[1].push_back(reads[0]);
        continue;
      }
      add_operand(layer, layer.reads.size() == 1 ? "I" : "W", {"B", "G", "OY", "OX"}, reads);
      if (!is_one_of<Binary>(node.op)) continue;
      shape.insert(shape.begin(), graph_.output(node).shape.size() - shape.size(), 1);
      const Shape own = as_image(shape);
      for (const auto& [axis, name] : {std::pair(0, "B"), {1, "OY"}, {2, "OX"}, {3, "G"}}) {
        if (own[axis] == 1 && out[axis] > 1)
          layer.nest.operands.back().relevant &= ~loops_named(layer.nest, {name});
      }
    }
    return layer;
  }

  const Graph& graph_;
  std::map<std::string, Precision> precisions_;
  bool as_zigzag_;
  IdVector<TensorId, std::optional<View>> views_;
  Precision precision_;  // of the node at hand
  Workload workload_;
};

std::map<std::string, Precision> stated_precisions(const Graph& graph) {
  std::map<std::string, Precision> precisions;
  for (const auto& [node, attributes] : graph.stated_bits) {
    for (const auto& [attribute, bits] : attributes) {
      if (bits < 1 || bits > 1024)
        fail(Fault::invalid, "{} of '{}' must be 1 to 1024 bits", attribute, printable(node));
      precisions[node].*(attribute == "act_size"      ? &Precision::activation_bits
                         : attribute == "weight_size" ? &Precision::weight_bits
                                                      : &Precision::sum_bits) = bits;
    }
  }
  return precisions;
}

}  // namespace

Workload workload_of(const Graph& graph, bool as_zigzag) {
  if (graph.inputs.empty()) fail(Fault::unsupported, "the model has no input");
  return Translator(graph, stated_precisions(graph), as_zigzag).finish();
}

}  // namespace snugc::estimate
