// The compiler's side of runtime/helium/add.S and loops.S: everything that is not a convolution.
#include <algorithm>

#include "kernels/drivers.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/rescaling.h"
#include "kernels/helium/routine.h"
#include "kernels/kernel_set.h"
#include "kernels/linear_add.h"
#include "kernels/runtime.h"

namespace snugc::helium {
namespace {

InnerLoop expanded(std::string name, std::string_view macro, std::string_view type, const Fields& arguments,
                   LoopCost cost) {
  const Routine routine = expand_routine("helium/loops", macro, type, "loop", arguments);
  return {std::move(name), routine.name, routine.source, {}, cost};
}

// A loop that rescales `vectors` vectors of sums in each group, all by one multiplier.
struct RescalingLoop {
  const char* name;
  const char* macro;
  const char* type;
  Fields arguments;
  LoopCost cost;  // without the rescaling
  int vectors = 1;
};

InnerLoop with_rescaling(RescalingLoop loop, Multiplier multiplier, int32_t zero_point, Clamp clamp) {
  const Rescaling rescaling = choose_rescaling({&multiplier, 1}, zero_point, clamp);
  std::vector<uint8_t> factors(rescaling.factor_bytes());
  pack_factors({&multiplier, 1}, rescaling, Lanes{}, factors);
  add_arguments(loop.arguments, rescaling);
  loop.cost.per_group += rescale_instructions(rescaling, loop.vectors) + clamp_instructions(rescaling, 1);
  InnerLoop inner = expanded(loop.name, loop.macro, loop.type, loop.arguments, loop.cost);
  inner.weights = owned_constant(std::move(factors));
  return inner;
}

InnerLoop multiply(const AddLayer& layer) {
  return with_rescaling(
      {"helium multiply",
       "snug_multiply",
       "snug_pair_loop",
       {{"first_zero_point", layer.first_zero_point}, {"second_zero_point", layer.second_zero_point}},
       {.per_call = 6, .group_elements = 8, .per_group = 16},
       2},
      layer.scaling.output, layer.output_zero_point, layer.clamp);
}

InnerLoop add(const AddLayer& layer) {
  const auto loop = [](const char* name, const char* function, const std::vector<int32_t>& constants,
                       LoopCost cost) {
    return InnerLoop{name, function, runtime_source("helium/add"), owned_constant(constants), cost};
  };
  const auto [min, max] = layer.clamp;
  if (const std::optional<LinearAdd> linear = find_linear_add(layer)) {
    return loop("helium linear add", "snug_helium_add_linear",
                {min, max, linear->first, linear->second, linear->offset, -linear->shift}, {13, 4, 9});
  }
  const auto& [first, second, output] = layer.scaling;
  return loop("helium add", "snug_helium_add_rescaled",
              {min, max, first.exponent, second.exponent, output.exponent, first.fraction, second.fraction,
               output.fraction, layer.first_zero_point, layer.second_zero_point, layer.output_zero_point,
               layer.subtracts ? -1 : 1},
              {17, 4, 27});
}

}  // namespace

std::vector<Kernel> binary_kernels(const BinaryLayer& layer) {
  if (layer.multiplies) return {pairs_kernel(layer, multiply(layer))};
  const auto& [first, second, output] = layer.scaling;
  if (std::max({first.exponent, second.exponent, output.exponent}) > 0) return {};
  return {pairs_kernel(layer, add(layer))};
}

std::vector<Kernel> pool_kernels(const PoolLayer& layer) {
  if (!suits_pooling(layer)) return {};
  const bool averages = !layer.takes_maximum;
  if (averages && layer.input.channels % 2 != 0) return dsp_kernels().pool(layer);
  const LoopCost cost = {
      .per_call = 7, .group_elements = averages ? 8 : 16, .per_group = averages ? 12 : 6, .per_tap = 5};
  return {pooling_kernel(layer,
                         expanded(averages ? "helium average pool" : "helium max pool", "snug_pool_pixels",
                                  "snug_pool_loop", {{"averages", averages}}, cost),
                         5)};
}

std::vector<Kernel> fold_kernels(const FoldLayer& layer) {
  return {fold_kernel(
      layer, expanded(layer.takes_maximum ? "helium maximum" : "helium sum", "snug_fold_pixels",
                      "snug_fold_loop", {{"operation", layer.takes_maximum ? "vmax.s32" : "vadd.i32"}},
                      {.per_call = 3, .group_elements = 4, .per_group = 6, .per_tap = 5}))};
}

std::vector<Kernel> finish_sums_kernels(const SumsLayer& layer) {
  return {map_kernel(layer.row_sums, with_rescaling({"helium finish sums",
                                                     "snug_finish_sums",
                                                     "snug_map_loop",
                                                     {{"bias", layer.bias}},
                                                     {.per_call = 6, .group_elements = 4, .per_group = 7}},
                                                    layer.multiplier, layer.zero_point, layer.clamp))};
}

// A gather would count as one instruction, yet load byte by byte all the same.
std::vector<Kernel> lookup_kernels(const LookupLayer& layer) {
  if (!flips_signs(layer)) return dsp_kernels().lookup(layer);
  return {
      map_kernel(layer.row_bytes, expanded("helium flip signs", "snug_flip_signs", "snug_map_loop", {},
                                           {.per_call = 4, .group_elements = vector_bytes, .per_group = 4}))};
}

}  // namespace snugc::helium
