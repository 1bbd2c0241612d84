// The names of operators, and the text form of a graph:
//
//   input %0 int8 1x8x8x3 scale=0.5 zero=-1 'image'
//   const %1 int8 4x3x3x3 scales=4 axis=0 = file
//   %2 = conv2d(%0, %1) size=3x3 pad=1x1 relu -> int8 1x8x8x4 scale=0.25 zero=0 'conv' from 0
//   output %2
#include "base/text.h"

#include <array>

#include "ops/ops.h"

namespace snugc {
namespace {

template <typename Enum, typename... Names>
std::string pick(Enum value, Names... names) {
  return std::array{names...}.at(static_cast<size_t>(value));
}

struct TypeName {
  const Graph& graph;
  const Node& node;

  std::string operator()(const Conv&) const { return "conv2d"; }
  std::string operator()(const DepthwiseConv&) const { return "depthwise_conv2d"; }
  std::string operator()(const TransposedConv&) const { return "transposed_conv2d"; }
  std::string operator()(const Dense&) const { return "dense"; }
  std::string operator()(const Pool& op) const {
    return pick(op.kind, "average_pool2d", "max_pool2d", "l2_pool2d");
  }
  std::string operator()(const Binary& op) const {
    return pick(op.kind, "add", "sub", "mul", "minimum", "maximum", "prelu", "div", "pow",
                "squared_difference", "floor_div", "floor_mod", "truncated_mod", "equal", "not_equal", "less",
                "less_equal", "greater", "greater_equal", "logical_and", "logical_or", "logical_xor");
  }
  std::string operator()(const Unary& op) const {
    return pick(op.kind, "relu", "relu6", "leaky_relu", "logistic", "tanh", "hard_swish", "clip",
                "hard_sigmoid", "elu", "gelu", "gelu_tanh", "softplus", "erf", "exp", "log", "sqrt", "rsqrt",
                "reciprocal", "square", "sin", "cos", "atan", "abs", "negate", "sign", "ceil", "floor",
                "round", "logical_not");
  }
  std::string operator()(const Convert&) const {
    if (graph.input(node).type == DType::float32) return "quantize";
    return graph.output(node).type == DType::float32 ? "dequantize" : "requantize";
  }
  std::string operator()(const Softmax& op) const { return op.logarithm ? "log_softmax" : "softmax"; }
  std::string operator()(const Mean&) const { return "mean"; }
  std::string operator()(const Resize& op) const {
    return pick(op.kind, "resize_nearest", "resize_bilinear");
  }
  std::string operator()(const Reshape&) const { return "reshape"; }
  std::string operator()(const Transpose&) const { return "transpose"; }
  std::string operator()(const Slice&) const { return "slice"; }
  std::string operator()(const Pad&) const { return "pad"; }
  std::string operator()(const Concat&) const { return "concat"; }
  std::string operator()(const MatMul&) const { return "matmul"; }
  std::string operator()(const Lookup&) const { return "lookup"; }
  std::string operator()(const Select&) const { return "select"; }
  std::string operator()(const Cast&) const { return "cast"; }
  std::string operator()(const Normalize& op) const {
    return pick(op.kind, "layer_norm", "rms_norm", "l2_norm");
  }
  std::string operator()(const Reduce& op) const {
    return pick(op.kind, "reduce_sum", "reduce_product", "reduce_max", "reduce_min");
  }
  std::string operator()(const StoredSum&) const { return "stored_sum"; }
  std::string operator()(const Average&) const { return "average"; }
  std::string operator()(const ArgExtreme& op) const { return op.largest ? "arg_max" : "arg_min"; }
  std::string operator()(const CumulativeSum&) const { return "cumulative_sum"; }
  std::string operator()(const TopK& op) const { return op.largest ? "top_k" : "bottom_k"; }
  std::string operator()(const SuppressBoxes&) const { return "suppress_boxes"; }
  std::string operator()(const Fourier& op) const {
    return std::string(op.is_inverse ? "inverse_" : "") + (op.is_real ? "fourier" : "complex_fourier");
  }
  std::string operator()(const Frames&) const { return "frames"; }
  std::string operator()(const Signal& op) const {
    return pick(op.step.index(), "window", "headroom", "shift_left", "energy", "filter_bank", "square_root",
                "estimate_noise", "subtract_noise", "gain_control", "scaled_log", "overlap_add");
  }
  std::string operator()(const Broadcast&) const { return "broadcast"; }
  std::string operator()(const ConvertImage&) const { return "convert_image"; }
  std::string operator()(const Gather&) const { return "gather"; }
  std::string operator()(const GatherNd&) const { return "gather_nd"; }
  std::string operator()(const ScatterNd&) const { return "scatter_nd"; }
  std::string operator()(const UpdateSlice&) const { return "update_slice"; }
  std::string operator()(const Recurrent& op) const { return pick(op.kind, "lstm", "gru", "rnn"); }
  std::string operator()(const Svdf&) const { return "svdf"; }
  std::string operator()(const If&) const { return "if"; }
  std::string operator()(const While&) const { return "while"; }
  std::string operator()(const ScanLoop&) const { return "scan"; }
  std::string operator()(const Custom&) const { return "custom"; }
};

std::string window_text(const Window& window) {
  std::string text;
  const auto add = [&](std::string_view name, int WindowAxis::*field) {
    if (window.y.*field != WindowAxis{}.*field || window.x.*field != WindowAxis{}.*field)
      append(text, " {}={}x{}", name, window.y.*field, window.x.*field);
  };
  add("size", &WindowAxis::size);
  add("stride", &WindowAxis::stride);
  add("dilation", &WindowAxis::dilation);
  add("pad", &WindowAxis::pad);
  return text;
}

// Each attribute comes with a leading space. Those that have their usual value are left out.
struct Attributes {
  std::string operator()(const Unary& op) const {
    return (op.alpha == 0 ? "" : fmt::format(" alpha={}", op.alpha)) +
           (op.beta == 0 ? "" : fmt::format(" beta={}", op.beta));
  }
  std::string operator()(const Softmax& op) const {
    return op.beta == 1 ? "" : fmt::format(" beta={}", op.beta);
  }
  std::string operator()(const Mean& op) const { return " axes=" + join(op.axes, ","); }
  std::string operator()(const Reduce& op) const { return " axes=" + join(op.axes, ","); }
  std::string operator()(const Recurrent&) const { return ""; }
  std::string operator()(const ScanLoop& op) const { return fmt::format(" steps={}", op.steps); }
  std::string operator()(const Custom& op) const { return " '" + printable(op.name) + "'"; }
  std::string operator()(const Resize& op) const {
    return std::string(op.align_corners ? " align_corners" : "") +
           (op.half_pixel_centers ? " half_pixel_centers" : "") + (op.exact_step ? " exact_step" : "");
  }
  std::string operator()(const Transpose& op) const { return " order=" + join(op.order, ","); }
  std::string operator()(const Slice& op) const {
    return fmt::format(" first={} step={}", join(op.first, ","), join(op.step, ","));
  }
  std::string operator()(const Pad& op) const {
    std::string text = " before=" + join(op.before, ",") +
                       pick(op.mode, " fill=0x", " reflect", " symmetric", " edge", " wrap");
    for (auto byte = op.fill.rbegin(); byte != op.fill.rend(); ++byte) append(text, "{:02x}", *byte);
    return text;
  }

  template <typename Op>
  std::string operator()([[maybe_unused]] const Op& op) const {
    std::string text;
    if constexpr (requires { op.axis; }) append(text, " axis={}", op.axis);
    if constexpr (requires { op.window; }) text += window_text(op.window);
    if constexpr (requires { op.activation; })
      text += pick(op.activation, "", " relu", " relu6", " relu_n1_to_1");
    return text;
  }
};

std::string type_text(const Tensor& tensor) {
  const auto& [scales, zero_point, axis, zero_points] = tensor.quantization;
  std::string text = fmt::format("{} {}", name_of(tensor.type), to_text(tensor.shape));
  if (scales.size() == 1) append(text, " scale={} zero={}", scales[0], zero_point);
  if (scales.size() > 1) append(text, " scales={} axis={}", scales.size(), axis);
  return text;
}

std::string name_text(const std::string& name) { return name.empty() ? "" : " '" + printable(name) + "'"; }

template <typename Id>
std::string ids_text(const std::vector<Id>& ids, std::string_view prefix) {
  std::string text;
  for (const Id id : ids) append(text, "{}{}{}", text.empty() ? "" : ", ", prefix, index_of(id));
  return text;
}

}  // namespace

std::string type_name(const Graph& graph, const Node& node) {
  return std::visit(TypeName{graph, node}, node.op);
}

std::string to_text(const Graph& graph) {
  std::string text;
  IdVector<TensorId, bool> declared(graph.tensors.size());
  const auto declare_constants = [&](const std::vector<TensorId>& ids) {
    for (const TensorId id : ids) {
      const Tensor& tensor = graph.tensors[id];
      if (!tensor.constant || declared[id]) continue;
      declared[id] = true;
      append(text, "const %{} {} = {}\n", index_of(id), type_text(tensor), tensor.constant->description());
    }
  };

  for (const TensorId id : graph.inputs)
    append(text, "input %{} {}{}\n", index_of(id), type_text(graph.tensors[id]),
           name_text(graph.tensors[id].name));
  for (const State& state : graph.states) {
    const Tensor& tensor = graph.tensors[state.before];
    append(text, "state %{} {}{}, next %{}\n", index_of(state.before), type_text(tensor),
           name_text(tensor.name), index_of(state.after));
  }
  for (const Node& node : graph.nodes) {
    declare_constants(node.inputs);
    append(text, "{} = {}({}){} -> {}{} from {}\n", ids_text(node.outputs, "%"), type_name(graph, node),
           ids_text(node.inputs, "%"), std::visit(Attributes{}, node.op), type_text(graph.output(node)),
           name_text(node.name), ids_text(node.origins, ""));
  }
  declare_constants(graph.outputs);
  append(text, "output {}\n", ids_text(graph.outputs, "%"));
  return text;
}

}  // namespace snugc
