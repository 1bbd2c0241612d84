#include <algorithm>

#include "base/integers.h"
#include "kernels/helium/helium.h"
#include "kernels/linear_add.h"
#include "kernels/runtime.h"

namespace snugc::helium {
namespace {

// runtime/helium/add.S lists each routine's constants.
Kernel add_kernel(const AddLayer& layer, std::string name, std::string routine,
                  const std::vector<int32_t>& constants, int instructions_per_vector) {
  const auto cycles = [=, row_bytes = layer.row_bytes](CallShape call) {
    const int64_t runs = ceil_div(call.rows, call.adjacent_input_rows);
    return 15 + runs * 90 + ceil_div(call.rows * row_bytes, 4) * instructions_per_vector;
  };
  return {.name = std::move(name),
          .function = "snug_helium_add",
          .parameters = {{"routine", std::move(routine)}, {"row_bytes", layer.row_bytes}},
          .source = runtime_source("helium/add"),
          .weights = owned_constant(constants),
          .cycles = cycles,
          .in_place = true};
}

}  // namespace

std::vector<Kernel> add_kernels(const AddLayer& layer) {
  const auto [min, max] = layer.clamp;
  if (const std::optional<LinearAdd> linear = find_linear_add(layer)) {
    return {add_kernel(layer, "helium linear add", "snug_helium_add_linear",
                       {min, max, linear->first, linear->second, linear->offset, -linear->shift}, 9)};
  }
  const auto& [first, second, output] = layer.scaling;
  if (std::max({first.exponent, second.exponent, output.exponent}) > 0) return {};
  return {add_kernel(layer, "helium add", "snug_helium_add_rescaled",
                     {min, max, first.exponent, second.exponent, output.exponent, first.fraction,
                      second.fraction, output.fraction, layer.first_zero_point, layer.second_zero_point,
                      layer.output_zero_point, layer.subtracts ? -1 : 1},
                     27)};
}

}  // namespace snugc::helium
