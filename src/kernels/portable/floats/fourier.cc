#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "kernels/portable/portable.h"

namespace snugc::portable {

Kernels kernels_for(const FourierLayer& layer, const KernelLookup& /*lookup*/) {
  const int64_t half = layer.length / 2;
  const auto make_turn = [half](int64_t index, std::span<uint8_t> out) {
    const double angle = -std::numbers::pi * static_cast<double>(index) / static_cast<double>(half);
    const std::array turn{static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
    std::memcpy(out.data(), turn.data(), sizeof turn);
  };
  const int64_t stages = std::countr_zero(static_cast<uint64_t>(half));
  return {file_kernel("fourier", {{"row_vectors", layer.row_vectors}, {"length", layer.length}},
                      {layer.row_vectors * (60 + half * (45 + 11 * stages))},
                      piecewise_constant("turns", half, 2 * sizeof(float), make_turn))};
}

}  // namespace snugc::portable
