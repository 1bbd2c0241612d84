#include "kernels/bands.h"

#include <algorithm>

#include "graph/missing.h"
#include "ops/block_sum.h"

namespace snugc {
namespace {

constexpr int64_t least_inputs = 16;
constexpr int64_t most_weights = 1 << 18;  // beyond any filter bank; to look into a larger layer takes time
// So many filters that fill over half of their inputs show that a layer is an ordinary one.
constexpr int most_wide_bands = 4;

template <typename Weight>
Range band_of(const ConvLayer& layer, int64_t output) {
  const int64_t inputs = layer.input.channels;
  const std::vector<Weight> filter = layer.weights.elements<Weight>(output * inputs, inputs);
  Range band;
  for (int64_t index = 0; index < inputs; ++index) {
    if (filter[index] != 0) band = hull(band, {index, index + 1});
  }
  return band;
}

}  // namespace

std::optional<BandedLayer> as_banded(const ConvLayer& layer) {
  const bool is_float = layer.arithmetic == Arithmetic::float32;
  const int64_t inputs = layer.input.channels, outputs = layer.output.channels;
  if ((!is_float && layer.arithmetic != Arithmetic::int8) || !is_pointwise(layer) || layer.is_updatable ||
      inputs < least_inputs || inputs > product_block_terms || inputs * outputs > most_weights ||
      is_missing(layer.weights))
    return std::nullopt;
  BandedLayer banded{layer};
  for (int64_t output = 0, wide_bands = 0; output < outputs; ++output) {
    const Range band = is_float ? band_of<float>(layer, output) : band_of<int8_t>(layer, output);
    if (2 * band.size() > inputs && ++wide_bands == most_wide_bands) return std::nullopt;
    banded.bands.push_back(band);
  }
  return 4 * band_weights(banded) <= inputs * outputs ? std::optional(std::move(banded)) : std::nullopt;
}

int64_t band_weights(const BandedLayer& layer) {
  int64_t count = 0;
  for (const Range& band : layer.bands) count += band.size();
  return count;
}

}  // namespace snugc
