#include "kernels/pie/pie.h"

#include <algorithm>

#include "kernels/filters.h"
#include "kernels/portable/portable.h"

namespace snugc::pie {

Kernel aligned(Kernel kernel, int64_t row_bytes, const KernelLookup& lookup) {
  if (!kernel.weights.empty()) kernel.weights_alignment_bytes = vector_bytes;
  kernel.alignment.row_bytes = lookup.is_word_aligned ? word_bytes : row_bytes;
  return kernel;
}

bool is_worth_its_scratch(const Kernel& roomy, const Kernel& lean, const KernelLookup& lookup) {
  constexpr int64_t most_extra_bytes = 1024;
  const CallShape call = {roomy.tile_rows};
  return roomy.scratch_bytes <= lean.scratch_bytes + most_extra_bytes &&
         10 * lookup.cycles_of(roomy, call) < 9 * lookup.cycles_of(lean, call);
}

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup) {
  if (layer.arithmetic != Arithmetic::int8 || layer.kind == ConvLayer::Kind::transposed) return {};
  if (layer.kind == ConvLayer::Kind::ordinary) return conv_kernels(layer, lookup);
  if (layer.input.channels == 1) return conv_kernels(as_ordinary_conv(layer), lookup);
  return depthwise_kernels(layer, lookup);
}

// Its stages are quicker if its rows and its window are aligned.
Kernels kernels_for(const BlockLayer& layer, const KernelLookup& lookup) {
  if (lookup.is_word_aligned || layer.second.arithmetic != Arithmetic::int8) return {};
  Kernels kernels = portable::kernels_for(layer, lookup);
  const Kernels all = kernels;
  std::erase_if(kernels, [&](const Kernel& kernel) {
    return std::ranges::any_of(all, [&](const Kernel& other) {
      return other.tile_rows == kernel.tile_rows && other.state_bytes == kernel.state_bytes &&
             is_worth_its_scratch(other, kernel, lookup);
    });
  });
  for (Kernel& kernel : kernels)
    kernel.alignment = {.row_bytes = vector_bytes, .scratch_bytes = vector_bytes};
  return kernels;
}

constinit const Backend backend = {
    .name = "pie", .kernels = SNUGC_KERNELS_BY(pie::kernels_for), .can_update = [](const Layer& layer) {
      return std::holds_alternative<PoolLayer>(layer) || std::holds_alternative<FoldLayer>(layer) ||
             std::holds_alternative<PartialDenseLayer>(layer);
    }};

}  // namespace snugc::pie
