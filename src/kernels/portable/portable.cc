#include "kernels/portable/portable.h"

#include "base/integers.h"
#include "kernels/kernel_set.h"
#include "kernels/linear_add.h"
#include "kernels/runtime.h"

namespace snugc {
namespace {

constexpr int channel_record_bytes = 12;
constexpr int64_t call_cycles = 30;
constexpr int64_t finish_channel_cycles = 40;

Kernel window_kernel(const std::string& name, const ConvLayer& layer, const Fields& more,
                     int64_t output_cycles) {
  Fields fields = {{"window", window_initializer(layer)},
                   {"in_channels", layer.input.channels},
                   {"out_channels", layer.output.channels}};
  fields.insert(fields.end(), more.begin(), more.end());
  fields.emplace_back("in_zero_point", layer.input_zero_point);
  fields.emplace_back("limits", limits_initializer(layer.output_zero_point, layer.clamp));
  return portable_kernel(name, std::move(fields),
                         layer.output.row_bytes() * (output_cycles + finish_channel_cycles) +
                             int64_t{layer.output.width} * (40 + 50 * layer.window.y.size),
                         joined_constant({channel_records(layer.bias, layer.multipliers), layer.weights}));
}

int64_t taps_of(const ConvLayer& layer) { return int64_t{layer.window.y.size} * layer.window.x.size; }

std::vector<Kernel> conv(const ConvLayer& layer) {
  const int64_t depth = taps_of(layer) * layer.input.channels / layer.groups;
  return {window_kernel("conv", layer, {{"groups", layer.groups}},
                        6 * depth + int64_t{14} * layer.window.y.size)};
}

std::vector<Kernel> depthwise(const ConvLayer& layer) {
  return {window_kernel("depthwise", layer, {}, 9 * taps_of(layer))};
}

std::vector<Kernel> partial_dense(const PartialDenseLayer& layer) {
  return {portable_kernel("partial_dense",
                          {{"rows", layer.rows}, {"row_depth", layer.row_depth}, {"outputs", layer.outputs}},
                          layer.outputs * (int64_t{5} * layer.row_depth + 16), layer.weights)};
}

std::vector<Kernel> add(const AddLayer& layer) {
  const std::optional<LinearAdd> form = find_linear_add(layer);
  if (!form) return {};
  Kernel kernel = portable_kernel("linear_add",
                                  {{"row_bytes", layer.row_bytes},
                                   {"first", form->first},
                                   {"second", form->second},
                                   {"offset", form->offset},
                                   {"shift", form->shift},
                                   {"limits", limits_initializer(0, layer.clamp)}},
                                  14 * layer.row_bytes);
  kernel.in_place = true;
  return {kernel};
}

}  // namespace

Kernel portable_kernel(const std::string& name, Fields parameters, int64_t row_cycles, Constant weights) {
  return {.name = "portable " + name,
          .function = "snug_" + name,
          .parameters = std::move(parameters),
          .source = runtime_source("portable/" + name),
          .weights = std::move(weights),
          .cycles = [row_cycles](CallShape call) { return call_cycles + call.rows * (row_cycles + 30); }};
}

std::string limits_initializer(int32_t zero_point, Clamp clamp) {
  return braced({{"zero_point", zero_point}, {"min", clamp.min}, {"max", clamp.max}});
}

Constant channel_records(const std::vector<int32_t>& bias, const std::vector<Multiplier>& multipliers) {
  std::vector<int32_t> records;
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    records.insert(records.end(),
                   {bias[channel], multipliers[channel].fraction, multipliers[channel].exponent});
  }
  return owned_constant(records);
}

Kernel rescale_sums_kernel(int64_t row_sums, const Constant& records, int32_t zero_point, Clamp clamp) {
  return portable_kernel(
      "rescale_sums",
      {{"row_sums", row_sums},
       {"record_step_bytes", records.size_bytes() > channel_record_bytes ? channel_record_bytes : 0},
       {"limits", limits_initializer(zero_point, clamp)}},
      finish_channel_cycles * row_sums, records);
}

Kernel portable_transposed_conv(const ConvLayer& layer) {
  const int64_t taps = ceil_div(taps_of(layer), int64_t{layer.window.y.stride} * layer.window.x.stride);
  return window_kernel("transposed_conv", layer, {}, taps * (int64_t{6} * layer.input.channels + 35));
}

KernelSet portable_kernels() { return {conv, depthwise, partial_dense, add}; }

}  // namespace snugc
