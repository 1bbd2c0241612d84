#include "kernels/helium/helium.h"

namespace snugc::helium {

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup) {
  if (!layer.has_int8_values() || layer.kind == ConvLayer::Kind::transposed) return {};
  return layer.kind == ConvLayer::Kind::depthwise ? depthwise_kernels(layer, lookup.prices)
                                                  : conv_kernels(layer, lookup.prices);
}

Kernels kernels_for(const QuotientLayer& layer, const KernelLookup& lookup) {
  const std::optional<SumsLayer> sums = as_sums(layer);
  return sums ? kernels_for(*sums, lookup) : Kernels{};
}

constinit const Backend backend = {
    .name = "helium",
    .kernels = SNUGC_KERNELS_BY(helium::kernels_for),
    .can_update =
        [](const Layer& layer) {
          const auto* conv = std::get_if<ConvLayer>(&layer);
          const auto* pool = std::get_if<PoolLayer>(&layer);
          const auto* fold = std::get_if<FoldLayer>(&layer);
          return (conv && conv->has_int8_values()) || (pool && pool->is_quantized_int8) ||
                 (fold && fold->folds_pixels()) || std::holds_alternative<PartialDenseLayer>(layer) ||
                 std::holds_alternative<LookupLayer>(layer);
        },
    .copy_work = [](int64_t bytes) { return Work{4 + ceil_div(bytes, 16) * 3}; },
    .float_unit = FloatUnit::helium};

}  // namespace snugc::helium
