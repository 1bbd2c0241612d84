#include "kernels/helium/helium.h"

#include "kernels/portable/linear/linear.h"

namespace snugc::helium {

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup) {
  if (layer.arithmetic != Arithmetic::int8 || layer.kind == ConvLayer::Kind::transposed) return {};
  return layer.kind == ConvLayer::Kind::depthwise ? depthwise_kernels(layer, lookup.prices)
                                                  : conv_kernels(layer, lookup.prices);
}

Kernels kernels_for(const QuotientLayer& layer, const KernelLookup& lookup) {
  const std::optional<SumsLayer> sums = as_sums(layer);
  return sums ? kernels_for(*sums, lookup) : Kernels{};
}

constinit const Backend backend = {.name = "helium", .kernels = SNUGC_KERNELS_BY(helium::kernels_for)};

constinit const Backend backend_in_c = {
    .name = "helium",
    .kernels = [](const Layer& layer,
                  const KernelLookup&) { return portable::float_vector_kernels(layer, 4); },
    .is_updatable = true,
    .copy_work = [](int64_t bytes) { return Work{4 + ceil_div(bytes, 16) * 3}; }};

}  // namespace snugc::helium
