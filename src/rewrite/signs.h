// Folding a batch normalisation into quantised weights can leave a channel with a negative scale.
// Negating that channel's scale, weights and bias gives the same products, and so the same output, bit for
// bit. No later stage needs to know.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace snugc {

struct LayerConstants {
  Tensor weights;
  std::optional<Tensor> bias;
};

// Whether these are int8 constants with a negative scale. They need not have been checked.
bool needs_positive_scales(const Tensor& weights);

LayerConstants with_positive_scales(LayerConstants layer);

}  // namespace snugc
