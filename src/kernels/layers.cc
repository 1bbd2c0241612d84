#include "kernels/layers.h"

#include "ops/block_sum.h"

namespace snugc {

OutputLimits output_limits(Activation activation, const Tensor& output) {
  const RealClamp range = stored_range(activation, output);
  if (output.type == DType::float32) return {.range = range};
  return {.clamp = {static_cast<int32_t>(range.min), static_cast<int32_t>(range.max)}};
}

int Products::value_bytes() const {
  if (has_float_sums()) return sizeof(float);
  return has_int8_values() ? 1 : 2;
}

int Products::sum_bytes() const {
  return arithmetic == Arithmetic::int16_wide || arithmetic == Arithmetic::int16_int16 ? 8 : 4;
}

bool is_pointwise(const ConvLayer& layer) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.pad == 0;
  };
  return layer.groups == 1 && is_plain(layer.window.y) && is_plain(layer.window.x) &&
         layer.input.height == layer.output.height && layer.input.width == layer.output.width;
}

bool sums_in_blocks(const ConvLayer& layer) {
  const int64_t depth =
      int64_t{layer.window.y.size} * layer.window.x.size * (layer.input.channels / layer.groups);
  return layer.has_float_sums() && depth > product_block_terms;
}

DType total_type(const Operation& operation) {
  const auto* reduce = std::get_if<Reduce>(&operation.node->op);
  const bool sums = reduce == nullptr || reduce->kind == Reduce::Kind::sum;
  const DType type = operation.input().type;
  return sums && element_bytes(type) < 4 ? DType::int32 : type;
}

// The division is one rounding multiply by a shade more than the reciprocal, as long as the shade, at most
// 128 * terms / 2^31, is less than the distance from a tie, 1 / (2 * terms).
std::optional<SumsLayer> as_sums(const QuotientLayer& layer) {
  constexpr int64_t most_exact_terms = 2896;
  if (layer.terms > most_exact_terms) return std::nullopt;
  const Multiplier reciprocal =
      layer.terms == 1 ? to_multiplier(1)
                       : Multiplier{static_cast<int32_t>((int64_t{1} << 31) / layer.terms + 1), 0};
  return SumsLayer{layer.row_sums, layer.terms, 0, reciprocal, 0, layer.clamp};
}

}  // namespace snugc
