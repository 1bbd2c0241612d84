#include "kernels/dsp/dsp.h"

namespace snugc::dsp {

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup) {
  if (layer.arithmetic != Arithmetic::int8 || layer.kind == ConvLayer::Kind::transposed) return {};
  return layer.kind == ConvLayer::Kind::depthwise ? depthwise_kernels(layer, lookup) : conv_kernels(layer, lookup);
}

Kernels kernels_for(const QuotientLayer& layer, const KernelLookup& lookup) {
  const std::optional<SumsLayer> sums = as_sums(layer);
  return sums ? kernels_for(*sums, lookup) : Kernels{};
}

constinit const Backend backend = {.name = "dsp", .kernels = SNUGC_KERNELS_BY(dsp::kernels_for)};

}  // namespace snugc::dsp
