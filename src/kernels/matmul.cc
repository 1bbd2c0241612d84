#include "kernels/matmul.h"

#include <algorithm>
#include <numeric>

#include "kernels/parameters.h"
#include "kernels/runtime.h"

namespace snugc {
namespace {

int64_t sharing_rows(const MatMulLayer& layer) {
  if (layer.first_rows.empty() || layer.second_rows.empty() || layer.first_depth_step > 1) return 1;
  const Loop &first = layer.first_rows.back(), &second = layer.second_rows.back();
  return first.strides[0] == 1 && second.strides[0] == 0 ? std::gcd(first.extent, second.extent) : 1;
}

}  // namespace

bool is_plain_int8(const MatMulLayer& layer) {
  return (layer.arithmetic == Arithmetic::int8 || layer.arithmetic == Arithmetic::int8_offset) &&
         !layer.bias_name && layer.weight_quantization.scales.size() == 1;
}

RowProduct row_product(const MatMulLayer& layer) {
  return {layer.depth,
          layer.columns,
          layer.transposes_second || layer.columns == 1,
          layer.input_zero_point,
          layer.weight_quantization.zero(0),
          {layer.multipliers.at(0), layer.output_zero_point, layer.clamp}};
}

Kernel matmul_kernel(std::string name, const MatMulLayer& layer, const SourceRef& routine, Work row) {
  const int64_t column_bytes = layer.first_depth_step > 1 ? layer.depth : 0, sharing = sharing_rows(layer);
  const Work matrix{30 + 9 * std::ssize(layer.first_rows) + 9 * std::ssize(layer.second_rows)};
  row += {42 + 7 * column_bytes};
  return {.name = std::move(name),
          .function = "snug_matmul",
          .parameters = {{"make_row", routine->name},
                         {"first_rows", walk_parameter(layer.first_rows, 0)},
                         {"second_rows", walk_parameter(layer.second_rows, 0)},
                         {"sharing_rows", sharing},
                         {"depth", layer.depth},
                         {"columns", layer.columns},
                         {"first_depth_step", layer.first_depth_step}},
          .source = calling(runtime_source("common/matmul"), {routine}),
          .scratch_bytes = round_up(column_bytes, word_bytes),
          .work = [=](CallShape call) {
            return Work{12} + ceil_div(call.rows, sharing) * matrix + call.rows * row;
          }};
}

Kernel plain_matmul_kernel(const MatMulLayer& layer) {
  const RowProduct product = row_product(layer);
  const int64_t tiles = layer.columns < 4 ? layer.columns : ceil_div(layer.columns, 4);
  Kernel kernel =
      matmul_kernel("portable matmul", layer, runtime_source("portable/matmul_row"),
                    {40 + 5 * layer.depth + tiles * (30 + 14 * layer.depth) + 28 * layer.columns});
  kernel.parameters[0].value = "snug_plain_matmul_row";
  kernel.parameters.push_back(
      {"rule", Fields{{"depth_step", product.is_by_dots ? 1 : layer.columns},
                      {"column_step", product.is_by_dots ? layer.depth : 1},
                      {"first_zero_point", learned(product.vector_zero_point)},
                      {"second_zero_point", learned(product.matrix_zero_point)},
                      {"multiplier", multiplier_parameter(product.result.multiplier)},
                      {"limits", limits_parameter(layer.output_zero_point, layer.clamp)}}});
  return kernel;
}

}  // namespace snugc
