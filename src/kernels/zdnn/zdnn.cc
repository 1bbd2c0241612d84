#include "kernels/zdnn/zdnn.h"

#include <algorithm>
#include <array>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"
#include "kernels/zdnn/calls.h"
#include "kernels/zdnn/stick.h"
#include "ops/recurrent.h"

namespace snugc::zdnn {
namespace {

constexpr int64_t float_bytes = sizeof(float);

// On a Cortex-M4.
constexpr int64_t product_instructions = 16;
constexpr int64_t result_instructions = 30;

// The weights of a kernel: the constant arguments of one call, each on pages of its own.
struct Arguments {
  Kernel& kernel;
  std::string function, settings;

  // Returns its offset. A bias that the layer lacks is empty, and is stored as zeros.
  int64_t add(const std::string& argument, const std::string& name, const Constant& floats,
              const StridedView& view, Layout layout) {
    const Constant sticks = stickify(
        floats.empty() ? filled_constant(element_count(view.shape) * float_bytes) : floats, view, layout);
    const int64_t offset_bytes = kernel.weights.size_bytes();
    kernel.weight_parts.push_back({name, std::string(name_of(layout)), view.shape, offset_bytes,
                                   sticks.size_bytes(), function, argument, std::exchange(settings, {})});
    kernel.weights = joined_constant({kernel.weights, refusing_nan(sticks, name)});
    kernel.weights_alignment_bytes = page_bytes;
    return offset_bytes;
  }
};

std::string bias_name(const Products& layer) {
  return layer.bias_name.value_or(layer.weights_name + " (zero bias)");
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

std::string settings_of(const ConvLayer& layer) {
  const auto& [y, x] = layer.window;
  const auto after = [](const WindowAxis& axis, int in, int out) {
    return std::max((out - 1) * axis.stride + axis.size - axis.pad - in, 0);
  };
  return fmt::format("strides {} and {}; pad {} above, {} below, {} left and {} right", y.stride, x.stride,
                     y.pad, after(y, layer.input.height, layer.output.height), x.pad,
                     after(x, layer.input.width, layer.output.width));
}

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& /*lookup*/) {
  if (!layer.is_published) return {};
  const int64_t outputs = layer.output.channels, depth = element_count(layer.weights_shape) / outputs;
  Kernel kernel =
      kernel_of("conv",
                {{"window", window_parameter(layer)},
                 {"inputs", layer.input.channels},
                 {"outputs", outputs},
                 {"range", range_parameter(layer.range)}},
                layer.output.width * outputs * (depth * product_instructions + result_instructions));
  const bool is_dense = layer.weights_shape.size() == 2;
  const Transpose order{is_dense                                   ? std::vector{1, 0}
                        : layer.kind == ConvLayer::Kind::depthwise ? std::vector{1, 2, 0, 3}
                                                                   : std::vector{1, 2, 3, 0}};
  Arguments call = is_dense ? Arguments{kernel, "zdnn_matmul_op", "MATMUL_OP_ADDITION"}
                            : Arguments{kernel, "zdnn_conv2d", settings_of(layer)};
  call.add(is_dense ? "input_b" : "kernel", layer.weights_name, layer.weights,
           transposed_view(layer.weights_shape, order), is_dense ? Layout::d2 : Layout::hwck);
  const int64_t bias_bytes = call.add(is_dense ? "input_c" : "bias", bias_name(layer), layer.float_bias,
                                      whole_view({outputs}), Layout::d1);
  kernel.parameters.push_back({"bias", bias_bytes});
  return {kernel};
}

// The walk for the second input counts its matrices.
Kernels kernels_for(const MatMulLayer& layer, const KernelLookup& /*lookup*/) {
  if (!layer.is_published) return {};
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
  Arguments call{kernel, "zdnn_matmul_op", "MATMUL_OP_ADDITION"};
  call.add("input_b", layer.weights_name, layer.weights, view, count > 1 ? Layout::d3s : Layout::d2);
  call.add("input_c", bias_name(layer), {}, whole_view(count > 1 ? Shape{count, columns} : Shape{columns}),
           count > 1 ? Layout::d2s : Layout::d1);
  return {kernel};
}

// Each direction's kernel has the tensors of both, and reads its own half.
Kernels kernels_for(const RecurrentLayer& layer, const KernelLookup& /*lookup*/) {
  const Graph& graph = *layer.operation.graph;
  const Node& node = *layer.operation.node;
  const std::vector<int> stickified = stickified_inputs(graph, node);
  if (stickified.empty()) return {};
  const auto& op = layer.operation.op<Recurrent>();
  const bool is_lstm = op.kind == Recurrent::Kind::lstm;
  const RecurrentSize size = recurrent_size(graph, node);
  const std::vector<const Node*> directions = directions_of(graph, node);
  const bool is_bidirectional = directions.size() > 1;
  Kernel kernel = portable::bare_recurrent_kernel(layer, 8);
  kernel.name = "zdnn recurrent";
  kernel.source = runtime_source("zdnn/recurrent");
  kernel.parameters.push_back({"find_gates", !is_bidirectional ? "snug_zdnn_find_gates"
                                             : op.is_backward  ? "snug_zdnn_find_backward_gates"
                                                               : "snug_zdnn_find_forward_gates"});
  kernel.work = portable::work_by_rows(
      {size.gates * size.units * (80 + (size.inputs + size.units) * product_instructions)});

  Arguments call{kernel, is_lstm ? "zdnn_lstm" : "zdnn_gru",
                 is_bidirectional ? "BIDIR"
                 : op.is_backward ? "BWD"
                                  : "FWD"};
  constexpr std::array arguments = {"weights", "biases", "hidden_weights", "hidden_biases"};
  for (size_t place = 0; place < arguments.size(); ++place) {
    const bool is_given = place < stickified.size(), is_bias = place % 2 == 1;
    std::vector<Constant> floats;
    for (const Node* direction : is_given ? directions : std::vector<const Node*>()) {
      const Constant& gates = graph.input(*direction, stickified[place]).constant.value();
      floats.push_back(is_lstm ? with_forget_gate_first(gates) : gates);
      if (is_bidirectional) kernel.weights_origin.push_back(gates.identity());
    }
    const int64_t depth = is_bias ? 1 : place == 0 ? size.inputs : size.units, gate = size.units * depth;
    const int64_t count = std::ssize(directions);
    const StridedView view =
        is_bias ? StridedView{{size.gates, count, size.units}, {gate, size.gates * gate, 1}}
                : StridedView{{size.gates, count, depth, size.units}, {gate, size.gates * gate, 1, depth}};
    const std::string& name = graph.input(*directions[0], stickified[is_given ? place : 2]).name;
    call.add(arguments.at(place), is_given ? name : name + " (zero bias)", joined_constant(floats), view,
             is_lstm ? Layout::fico : Layout::zrh);
  }
  return {kernel};
}

}  // namespace

constinit const Backend backend = {.name = "zdnn",
                                   .kernels = SNUGC_KERNELS_BY(zdnn::kernels_for),
                                   .is_updatable = true,
                                   .publishes_weights = [](const Graph& graph, const Node& node) {
                                     return !stickified_inputs(graph, node).empty();
                                   }};

}  // namespace snugc::zdnn
