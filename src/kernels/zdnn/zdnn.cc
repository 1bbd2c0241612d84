#include "kernels/zdnn/zdnn.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "kernels/linear/instances.h"
#include "kernels/runtime.h"
#include "kernels/zdnn/stick.h"

namespace snugc::zdnn {
namespace {

constexpr int64_t float_bytes = sizeof(float);

// Instructions on a Cortex-M4.
constexpr int64_t product_cycles = 16;
constexpr int64_t result_cycles = 30;

// NNPA would turn it into NINF, which spoils every sum that it enters.
Constant refusing_nan(const Tensor& tensor) {
  const Constant source = tensor.constant.value();
  return {source.description(), source.size_bytes(),
          [source, name = tensor.name](int64_t offset, std::span<uint8_t> out) {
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

Kernel kernel_of(const std::string& name, Fields parameters, int64_t row_cycles) {
  return {.name = "zdnn " + name,
          .function = "snug_zdnn_" + name,
          .parameters = std::move(parameters),
          .source = runtime_source("zdnn/" + name),
          .cycles = [row_cycles](CallShape call) { return 40 + call.rows * row_cycles; }};
}

// Our LSTM has its input gate first, and FICO its forget gate.
Constant with_forget_gate_first(const Constant& gates) {
  const int64_t bytes = gates.size_bytes() / 4;
  return joined_constant(
      {part_of(gates, bytes, bytes), part_of(gates, 0, bytes), part_of(gates, 2 * bytes, 2 * bytes)});
}

}  // namespace

Kernel linear_kernel(const LinearLayer& layer, const Tensor& weights, const Tensor* bias) {
  const int64_t outputs = layer.output.channels, depth = element_count(weights.shape) / outputs;
  Kernel kernel = kernel_of("conv",
                            {{"window", window_initializer(layer)},
                             {"transposed", layer.kind == LinearLayer::Kind::transposed},
                             {"groups", layer.groups},
                             {"group_inputs", layer.input.channels / layer.groups},
                             {"group_outputs", outputs / layer.groups},
                             {"range", range_initializer(layer.products.range, true)}},
                            layer.output.width * outputs * (depth * product_cycles + result_cycles));
  const bool is_dense = weights.shape.size() == 2;
  const Transpose order{is_dense                                     ? std::vector{1, 0}
                        : layer.kind == LinearLayer::Kind::depthwise ? std::vector{1, 2, 0, 3}
                                                                     : std::vector{1, 2, 3, 0}};
  add_part(kernel, weights.name, refusing_nan(weights), transposed_view(weights.shape, order),
           is_dense ? Layout::d2 : Layout::hwck);
  if (bias != nullptr)
    kernel.parameters.emplace_back(
        "bias", add_part(kernel, bias->name, refusing_nan(*bias), whole_view({outputs}), Layout::d1));
  return kernel;
}

Kernel matmul_kernel(const MatMulLayer& layer, const Tensor& second) {
  const int64_t depth = layer.depth, columns = layer.products.channels,
                count = element_count(second.shape) / depth / columns;
  Kernel kernel = kernel_of("matmul",
                            {{"first_rows", layer.first_rows},
                             {"matrices", layer.second_rows},
                             {"depth", depth},
                             {"columns", columns},
                             {"first_depth_step", layer.first_depth_step}},
                            60 + columns * (depth * product_cycles + result_cycles));
  StridedView view{{depth, columns}, layer.transposes_second ? Shape{1, depth} : Shape{columns, 1}};
  if (count > 1) {
    view.shape.insert(view.shape.begin(), count);
    view.strides.insert(view.strides.begin(), depth * columns);
  }
  add_part(kernel, second.name, refusing_nan(second), view, count > 1 ? Layout::d3s : Layout::d2);
  return kernel;
}

Kernel recurrent_kernel(Kernel plain, Recurrent::Kind kind, const std::vector<const Tensor*>& inputs) {
  const bool is_lstm = kind == Recurrent::Kind::lstm, is_gru = kind == Recurrent::Kind::gru;
  const int64_t units = inputs[2]->shape[1], gates = inputs[2]->shape[0] / units;
  Kernel kernel = std::move(plain);
  kernel.name = "zdnn recurrent";
  kernel.source = runtime_source("zdnn/recurrent");
  kernel.parameters.emplace_back("find_gate", "snug_zdnn_find_gate");
  kernel.weights = {};
  for (const int index : is_gru ? std::vector{1, 2, 3, 5} : std::vector{1, 2, 3}) {
    const Tensor& tensor = *inputs[index];
    const Constant floats = is_lstm ? with_forget_gate_first(refusing_nan(tensor)) : refusing_nan(tensor);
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
  return kernel;
}

}  // namespace snugc::zdnn
