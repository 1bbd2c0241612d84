// Recurrent layers and SVDFs. The int8 ones run their products on the CPU's own kernels.
#include <algorithm>

#include "base/text.h"
#include "kernels/int8_recurrent.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"
#include "ops/recurrent.h"
#include "ops/transcendental.h"

namespace snugc::portable {
namespace {

constexpr int64_t lstm_unit_instructions = 400;

Constant constant_of(const Operation& operation, int index) { return in_words(operation.input(index)); }

Parameter gates_parameter(const std::array<Multiplier, 4>& multipliers, bool is_wide) {
  Parameter::List entries;
  for (const Multiplier multiplier : multipliers) {
    const WideMultiplier wide = to_wide(multiplier);
    entries.push_back(is_wide ? Fields{{"fraction", wide.fraction}, {"shift", wide.shift}}
                              : multiplier_parameter(multiplier));
  }
  return learned(entries);
}

Kernels integer_lstm_kernels(const RecurrentLayer& layer, const KernelLookup& lookup,
                             const RecurrentSize& size) {
  const Operation& operation = layer.operation;
  const LstmScaling scaling = lstm_scaling(*operation.graph, *operation.node);
  const bool is_wide = operation.input().type == DType::int16;
  const Constant table = owned_words(std::vector(ops::sigmoid_table().begin(), ops::sigmoid_table().end()));
  Fields fields = {{"cell", learned(Fields{{"update", multiplier_parameter(scaling.update)},
                                           {"output", multiplier_parameter(scaling.output)},
                                           {"min", scaling.cell.min},
                                           {"max", scaling.cell.max},
                                           {"factor", scaling.cell_factor},
                                           {"shift", scaling.cell_shift}})},
                   {"of_input", gates_parameter(scaling.of_input, is_wide)},
                   {"of_hidden", gates_parameter(scaling.of_hidden, is_wide)}};
  if (!is_wide) {
    fields.push_back({"limits", limits_parameter(operation.input(4).quantization.zero_point, {})});
    return staged_lstm_kernels(layer, lookup, table, [&](int64_t /*tile_units*/) {
      return TileLoop{"snug_plain_lstm_gates",
                      runtime_source("portable/lstm_gates"),
                      fields,
                      {30},
                      {lstm_unit_instructions}};
    });
  }
  fields.insert(fields.end(), {sequence_field(layer), {"inputs", size.inputs}, {"units", size.units}});
  return {
      file_kernel("lstm_s16", std::move(fields),
                  {size.units * (2 * lstm_unit_instructions + 5 * size.gates * (size.inputs + size.units))},
                  joined_constant({table, operation.input(3).constant.value(), constant_of(operation, 1),
                                   constant_of(operation, 2)}))};
}

Kernel float_svdf_kernel(const Operation& operation, Phase phase, const SvdfSize& size, const Field& sizes) {
  const auto kernel = [&](const std::string& part, Fields fields, int64_t depth, Constant weights) {
    Kernel made = file_kernel("svdf_f32", std::move(fields), {size.batch * size.filters * (20 + 5 * depth)},
                              std::move(weights));
    made.function = fmt::format("snug_svdf_{}_f32", part);
    return made;
  };
  if (phase == Phase::accumulate)
    return kernel("push", {sizes}, size.inputs + size.memory, constant_of(operation, 1));
  const Constant biases =
      operation.inputs() > 4 ? constant_of(operation, 4) : owned_constant(std::vector<float>(size.units));
  return kernel("sum", {sizes, {"range", range_parameter(real_clamp(operation.op<Svdf>().activation))}},
                size.memory, joined_constant({constant_of(operation, 2), biases}));
}

Kernel svdf_push_kernel(const Operation& operation, const KernelLookup& lookup) {
  const Fields rule = {
      {"multiplier", multiplier_parameter(svdf_scaling(*operation.graph, *operation.node).feature)},
      {"zero_point", learned(operation.input(3).quantization.zero_point)}};
  return staged_svdf_kernel(
      operation, lookup,
      {"snug_plain_svdf_append", runtime_source("portable/svdf_append"), rule, {35}, {30}});
}

Kernel svdf_sum_kernel(const Operation& operation, const SvdfSize& size, const Field& sizes) {
  const Tensor& output = operation.output();
  return file_kernel(
      "svdf_sum",
      {sizes,
       {"multiplier", multiplier_parameter(svdf_scaling(*operation.graph, *operation.node).output)},
       {"limits", limits_parameter(output.quantization.zero_point,
                                   activation_clamp(operation.op<Svdf>().activation, output))}},
      {size.batch * (55 * size.units + 5 * size.filters * size.memory)},
      joined_constant({owned_constant(svdf_time_biases(operation)), constant_of(operation, 2)}));
}

}  // namespace

Kernels kernels_for(const SvdfLayer& layer, const KernelLookup& lookup) {
  const Operation& operation = layer.operation;
  const SvdfSize size = svdf_size(*operation.graph, *operation.node);
  const DType history_type = operation.input(3).type;
  const Field sizes = svdf_size_field(operation);
  const bool pushes = layer.phase == Phase::accumulate;
  Kernels kernels = history_type == DType::float32
                        ? Kernels{float_svdf_kernel(operation, layer.phase, size, sizes)}
                    : pushes ? Kernels{svdf_push_kernel(operation, lookup)}
                             : Kernels{svdf_sum_kernel(operation, size, sizes)};
  for (Kernel& kernel : kernels) kernel.in_place = pushes;
  return kernels;
}

Kernels kernels_for(const RecurrentLayer& layer, const KernelLookup& lookup) {
  const Operation& operation = layer.operation;
  const RecurrentSize size = recurrent_size(*operation.graph, *operation.node);
  if (operation.input().type == DType::float32) return float_kernels(layer, lookup);
  return integer_lstm_kernels(layer, lookup, size);
}

}  // namespace snugc::portable
