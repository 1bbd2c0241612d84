#include "kernels/dsp/dsp.h"

#include "kernels/portable/fourier.h"
#include "kernels/runtime.h"

namespace snugc::dsp {

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup) {
  if (!layer.has_int8_values() || layer.kind == ConvLayer::Kind::transposed) return {};
  return layer.kind == ConvLayer::Kind::depthwise ? depthwise_kernels(layer, lookup)
                                                  : conv_kernels(layer, lookup);
}

Kernels kernels_for(const QuotientLayer& layer, const KernelLookup& lookup) {
  const std::optional<SumsLayer> sums = as_sums(layer);
  return sums ? kernels_for(*sums, lookup) : Kernels{};
}

Kernels kernels_for(const FourierLayer& layer, const KernelLookup& /*lookup*/) {
  if (layer.type != DType::int16 || layer.is_inverse) return {};
  Kernel kernel = portable::fourier_kernel(layer, {{"snug_dsp_radix4", runtime_source("dsp/radix4"), 36}});
  kernel.name = "dsp fourier";
  return {kernel};
}

constinit const Backend backend = {
    .name = "dsp",
    .kernels = SNUGC_KERNELS_BY(dsp::kernels_for),
    .can_update =
        [](const Layer& layer) {
          const auto* conv = std::get_if<ConvLayer>(&layer);
          const auto* pool = std::get_if<PoolLayer>(&layer);
          const auto* fold = std::get_if<FoldLayer>(&layer);
          // The constants of a channel have room for a clamp, or else for what these need.
          return conv ? conv->arithmetic == Arithmetic::int8 && conv->activation != Activation::relu_n1_to_1
                      : (pool && pool->is_quantized_int8) || (fold && fold->folds_pixels()) ||
                            std::holds_alternative<QuantizeLayer>(layer) ||
                            std::holds_alternative<LookupLayer>(layer) ||
                            std::holds_alternative<FourierLayer>(layer);
        },
    .float_unit = FloatUnit::fpu};

}  // namespace snugc::dsp
