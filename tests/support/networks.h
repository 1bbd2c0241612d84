// Small networks of the families that people deploy, for tests of planning.
#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace snugc {

// `layers` 3x3 convolutions that keep the shape.
Graph convolution_chain(const Shape& shape, int layers);

// A stem, inverted residual blocks that halve the image twice, a global mean and a dense layer.
Graph mobile_network(int64_t side, uint64_t seed = 1);

// Convolutions, depthwise layers and residuals with random windows, wide enough to fuse and to cut into
// strips.
Graph random_image_network(uint64_t seed);

}  // namespace snugc
