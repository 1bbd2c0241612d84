#pragma once

#include <optional>

#include "kernels/layers.h"

namespace snugc {

// If at most a quarter of the layer's weights lie in its bands. Of most layers it reads only a few filters.
std::optional<BandedLayer> as_banded(const ConvLayer& layer);

// The weights in all of them.
int64_t band_weights(const BandedLayer& layer);

}  // namespace snugc
