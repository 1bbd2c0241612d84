// The 16x8 layers that sum products, for any instruction set that can write their tiles.
#pragma once

#include "kernels/backend.h"
#include "kernels/s16/tiles.h"

namespace snugc::s16 {

// None, for a layer of another kind or number format.
Kernels product_kernels(const Layer& layer, const KernelLookup& lookup, const TileDialect& dialect);

}  // namespace snugc::s16
