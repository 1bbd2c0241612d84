#include "base/integers.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"
#include "ops/block_sum.h"

namespace snugc::portable {

Kernels float_kernels(const MatMulLayer& layer, const KernelLookup& lookup) {
  constexpr int64_t sums = 4;  // SNUG_MATMUL_SUMS
  if (layer.arithmetic != Arithmetic::float32 || layer.depth > product_block_terms ||
      (layer.transposes_second && layer.first_depth_step != 1))
    return {};
  const int64_t lanes = float_lanes(lookup), product = lanes > 1 ? 2 : 3;
  const int64_t across = layer.transposes_second ? layer.columns : ceil_div(layer.columns, lanes);
  const int64_t along = layer.transposes_second ? ceil_div(layer.depth, lanes) : layer.depth;
  const int64_t passes = across / sums + across % sums;
  const int64_t each_sum = layer.transposes_second ? 2 * lanes : 2;
  return {{.name = "float matmul",
           .function = "snug_float_matmul",
           .parameters = {{"first_rows", walk_parameter(layer.first_rows, 0)},
                          {"second_rows", walk_parameter(layer.second_rows, 0)},
                          {"depth", layer.depth},
                          {"columns", layer.columns},
                          {"first_depth_step", layer.first_depth_step},
                          {"transposes_second", layer.transposes_second},
                          {"has_biases", !layer.float_bias.empty()},
                          {"range", range_parameter(layer.range)}},
           .source = runtime_source("floats/matmul"),
           .weights = in_words(layer.float_bias, word_bytes),
           .work = work_by_rows({90 + passes * (12 + 5 * along) + across * (each_sum + product * along)})}};
}

}  // namespace snugc::portable
