// Portable kernels count the instructions of a Cortex-M4. These cores call the compiler's library for each
// operation on floats, and Armv6-M for each long multiply too. The figures are fitted to GCC 12's library.
#include "kernels/bands.h"
#include "kernels/filters.h"
#include "kernels/portable/portable.h"
#include "kernels/thumb1/thumb1.h"

namespace snugc::thumb1 {
namespace {

struct Slowness {
  // More instructions for each product that is summed.
  int64_t float_product = 0;
  int64_t wide_product = 0;
  // Factors on all of a kernel's instructions.
  double floats = 1;
  double float_recurrence = 1;
  double rescales = 1;
  double wide_recurrence = 1;
  double svdf = 1;
  double int8_products = 1;
  double float_fourier = 1;
  double wide_fourier = 1;
};

constexpr Slowness of_armv6 = {92, 46, 9.5, 21.5, 1.4, 6, 4, 1.35, 25, 2.5};
constexpr Slowness of_armv7 = {56, 2, 7, 12.5, 1, 1.2, 1.2, 1.16, 16, 1};

struct Surcharge {
  double factor = 1;
  int64_t row_instructions = 0;
};

bool is_float(DType type) { return type == DType::float32; }

Surcharge of_products(const Products& layer, int64_t row_products, const Slowness& slow) {
  const bool is_wide =
      layer.arithmetic == Arithmetic::int16_wide || layer.arithmetic == Arithmetic::int16_int16;
  return {.row_instructions = row_products * (layer.has_float_sums() ? slow.float_product
                                              : is_wide              ? slow.wide_product
                                                                     : 0)};
}

Surcharge surcharge(const ConvLayer& layer, const Slowness& slow) {
  if (layer.has_int8_values() && layer.kind != ConvLayer::Kind::transposed) return {slow.int8_products};
  const int64_t depth = layer.kind == ConvLayer::Kind::depthwise ? window_taps(layer) : filter_depth(layer);
  const int64_t phases =
      layer.kind == ConvLayer::Kind::transposed ? int64_t{layer.window.y.stride} * layer.window.x.stride : 1;
  return of_products(layer, layer.output.row_bytes() * depth / phases, slow);
}

Surcharge surcharge(const DenseRowsLayer& layer, const Slowness& slow) {
  const int64_t products = int64_t{layer.dense.input.channels} / layer.rows * layer.dense.output.channels;
  return of_products(layer.dense, layer.phase == Phase::accumulate ? products : layer.dense.output.channels,
                     slow);
}

Surcharge surcharge(const BandedLayer& layer, const Slowness& slow) {
  return of_products(layer.dense, layer.dense.output.width * band_weights(layer), slow);
}

Surcharge surcharge(const FourierLayer& layer, const Slowness& slow) {
  return {is_float(layer.type) ? slow.float_fourier : layer.type == DType::int32 ? slow.wide_fourier : 1};
}

Surcharge surcharge(const MatMulLayer& layer, const Slowness& slow) {
  return of_products(layer, layer.depth * layer.columns, slow);
}

Surcharge surcharge(const RecurrentLayer& layer, const Slowness& slow) {
  const DType type = layer.operation.input().type;
  return {is_float(type)         ? slow.float_recurrence
          : type == DType::int16 ? slow.wide_recurrence
                                 : slow.rescales};
}

Surcharge surcharge(const SvdfLayer& layer, const Slowness& slow) {
  return {is_float(layer.operation.input().type) ? slow.float_recurrence : slow.svdf};
}

Surcharge surcharge(const BroadcastLayer& /*layer*/, const Slowness& slow) { return {slow.rescales}; }
Surcharge surcharge(const GlobalPoolLayer& layer, const Slowness& slow) {
  return {is_float(layer.pool.type) ? slow.floats : 1};
}

template <typename Other>
Surcharge surcharge(const Other& layer, const Slowness& slow) {
  if constexpr (std::derived_from<Other, ByteScale>) {
    return {slow.floats};
  } else if constexpr (std::same_as<Other, PoolLayer>) {
    return {is_float(layer.type) ? slow.floats : 1};
  } else if constexpr (std::same_as<Other, ResizeLayer>) {
    return {is_float(layer.type) && layer.kind != Resize::Kind::nearest ? slow.floats : 1};
  } else if constexpr (std::same_as<Other, MapLayer> || std::same_as<Other, FoldLayer> ||
                       std::same_as<Other, TotalsLayer> || std::same_as<Other, VectorLayer> ||
                       std::same_as<Other, AxisLayer> || std::same_as<Other, SignalLayer>) {
    return {is_float(layer.operation.input().type) || is_float(layer.operation.output().type) ? slow.floats
                                                                                              : 1};
  } else {
    return {};
  }
}

Kernels portable_kernels(const Layer& any, const KernelLookup& lookup) {
  const Slowness& slow = lookup.prices.core == timing::Core::m0plus ? of_armv6 : of_armv7;
  const Surcharge more = std::visit([&](const auto& layer) { return surcharge(layer, slow); }, any);
  if (more.factor == 1 && more.row_instructions == 0) return {};
  Kernels kernels = portable::backend.kernels(any, lookup);
  for (Kernel& kernel : kernels) {
    kernel.work = [more, plain = kernel.work](CallShape call) {
      Work work = plain(call);
      work.instructions = static_cast<int64_t>(more.factor * static_cast<double>(work.instructions)) +
                          call.rows * more.row_instructions;
      return work;
    };
  }
  return kernels;
}

}  // namespace

constinit const Backend backend_in_software = {
    .name = "thumb1", .kernels = portable_kernels, .is_updatable = true};

}  // namespace snugc::thumb1
