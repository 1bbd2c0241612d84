#include "kernels/zdnn/zdnn.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"
#include "kernels/zdnn/stick.h"

namespace snugc::zdnn {
namespace {

constexpr int64_t float_bytes = sizeof(float);

// On a Cortex-M4.
constexpr int64_t product_instructions = 16;
constexpr int64_t result_instructions = 30;

// NNPA would turn it into NINF, which spoils every sum that it enters.
Constant refusing_nan(const std::string& name, const Constant& source) {
  return {source.description(), source.size_bytes(), [source, name](int64_t offset, std::span<uint8_t> out) {
            source.read(offset, out);
            bool has_nan = false;
            for (size_t at = 0; at + float_bytes <= out.size(); at += float_bytes) {
              float value = 0;
              std::memcpy(&value, &out[at], sizeof value);
              has_nan |= std::isnan(value);
            }
            if (has_nan)
              fail(Fault::invalid, "the constant '{}' holds a NaN, which the zdnn layout cannot store",
                   printable(name));
          }};
}

// Returns its offset.
int64_t add_part(Kernel& kernel, const std::string& name, const Constant& floats, const StridedView& view,
                 Layout layout) {
  const Constant sticks = stickify(floats, view, layout);
  const int64_t offset_bytes = kernel.weights.size_bytes();
  kernel.weight_parts.push_back(
      {name, std::string(name_of(layout)), view.shape, offset_bytes, sticks.size_bytes()});
  kernel.weights = joined_constant({kernel.weights, sticks});
  kernel.weights_alignment_bytes = page_bytes;
  return offset_bytes;
}

Kernel kernel_of(const std::string& name, Fields parameters, int64_t row_instructions) {
  return {.name = "zdnn " + name,
          .function = "snug_zdnn_" + name,
          .parameters = std::move(parameters),
          .source = runtime_source("zdnn/" + name),
          .work = [row_instructions](CallShape call) { return Work{40 + call.rows * row_instructions}; }};
}

// Our LSTM has its input gate first, and FICO its forget gate.
Constant with_forget_gate_first(const Constant& gates) {
  const int64_t bytes = gates.size_bytes() / 4;
  return joined_constant(
      {part_of(gates, bytes, bytes), part_of(gates, 0, bytes), part_of(gates, 2 * bytes, 2 * bytes)});
}

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& /*lookup*/) {
  if (layer.arithmetic != Arithmetic::float32) return {};
  const int64_t outputs = layer.output.channels, depth = element_count(layer.weights_shape) / outputs;
  Kernel kernel =
      kernel_of("conv",
                {{"window", window_parameter(layer)},
                 {"transposed", layer.kind == ConvLayer::Kind::transposed},
                 {"groups", layer.groups},
                 {"group_inputs", layer.input.channels / layer.groups},
                 {"group_outputs", outputs / layer.groups},
                 {"range", range_parameter(layer.range)}},
                layer.output.width * outputs * (depth * product_instructions + result_instructions));
  const bool is_dense = layer.weights_shape.size() == 2;
  const Transpose order{is_dense                                   ? std::vector{1, 0}
                        : layer.kind == ConvLayer::Kind::depthwise ? std::vector{1, 2, 0, 3}
                                                                   : std::vector{1, 2, 3, 0}};
  add_part(kernel, layer.weights_name, refusing_nan(layer.weights_name, layer.weights),
           transposed_view(layer.weights_shape, order), is_dense ? Layout::d2 : Layout::hwck);
  if (const std::optional<std::string>& name = layer.bias_name) {
    kernel.parameters.push_back({"bias", add_part(kernel, *name, refusing_nan(*name, layer.float_bias),
                                                  whole_view({outputs}), Layout::d1)});
  }
  return {kernel};
}

// The walk for the second input counts its matrices.
Kernels kernels_for(const MatMulLayer& layer, const KernelLookup& /*lookup*/) {
  if (layer.arithmetic != Arithmetic::float32 || layer.weights.empty()) return {};
  const int64_t depth = layer.depth, columns = layer.columns,
                count = element_count(layer.weights_shape) / depth / columns;
  Kernel kernel = kernel_of("matmul",
                            {{"first_rows", walk_parameter(layer.first_rows, 0)},
                             {"matrices", walk_parameter(layer.second_rows, 0)},
                             {"depth", depth},
                             {"columns", columns},
                             {"first_depth_step", layer.first_depth_step}},
                            60 + columns * (depth * product_instructions + result_instructions));
  StridedView view{{depth, columns}, layer.transposes_second ? Shape{1, depth} : Shape{columns, 1}};
  if (count > 1) {
    view.shape.insert(view.shape.begin(), count);
    view.strides.insert(view.strides.begin(), depth * columns);
  }
  add_part(kernel, layer.weights_name, refusing_nan(layer.weights_name, layer.weights), view,
           count > 1 ? Layout::d3s : Layout::d2);
  return {kernel};
}

Kernels kernels_for(const RecurrentLayer& layer, const KernelLookup& /*lookup*/) {
  const Operation& operation = layer.operation;
  const std::vector<int> stickified = stickified_inputs(*operation.graph, *operation.node);
  if (stickified.empty()) return {};
  const Recurrent::Kind kind = operation.op<Recurrent>().kind;
  const bool is_lstm = kind == Recurrent::Kind::lstm, is_gru = kind == Recurrent::Kind::gru;
  const int64_t units = operation.input(2).shape[1], gates = operation.input(2).shape[0] / units;
  Kernel kernel = portable::bare_recurrent_kernel(layer, 8);
  kernel.name = "zdnn recurrent";
  kernel.source = runtime_source("zdnn/recurrent");
  kernel.parameters.push_back({"find_gates", "snug_zdnn_find_gates"});
  kernel.work = portable::work_by_rows(
      {gates * units * (80 + (operation.input(1).shape[1] + units) * product_instructions)});
  for (const int index : stickified) {
    const Tensor& tensor = operation.input(index);
    const Constant gate_floats = refusing_nan(tensor.name, tensor.constant.value());
    const Constant floats = is_lstm ? with_forget_gate_first(gate_floats) : gate_floats;
    const int64_t depth = element_count(tensor.shape) / gates / units;
    const bool is_bias = index > 2;
    StridedView view = is_bias ? whole_view({units}) : StridedView{{depth, units}, {1, depth}};
    if (gates > 1) {
      view.shape.insert(view.shape.begin(), {gates, 1});
      view.strides.insert(view.strides.begin(), {units * depth, 0});
    }
    add_part(kernel, tensor.name, floats, view,
             is_lstm   ? Layout::fico
             : is_gru  ? Layout::zrh
             : is_bias ? Layout::d1
                       : Layout::d2);
  }
  return {kernel};
}

}  // namespace

std::vector<int> stickified_inputs(const Graph& graph, const Node& node) {
  if (!is_one_of<Conv, DepthwiseConv, TransposedConv, Dense, MatMul, Recurrent>(node.op) ||
      !graph.input(node, 1).constant || graph.input(node, 1).type != DType::float32)
    return {};
  if (const auto* recurrent = std::get_if<Recurrent>(&node.op))
    return recurrent->kind == Recurrent::Kind::gru ? std::vector{1, 2, 3, 5} : std::vector{1, 2, 3};
  return node.inputs.size() > 2 ? std::vector{1, 2} : std::vector{1};
}

constinit const Backend backend = {.name = "zdnn",
                                   .kernels = SNUGC_KERNELS_BY(zdnn::kernels_for),
                                   .is_updatable = true,
                                   .publishes_weights = [](const Graph& graph, const Node& node) {
                                     return !stickified_inputs(graph, node).empty();
                                   }};

}  // namespace snugc::zdnn
