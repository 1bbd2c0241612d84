// Pools, folds and resizes.
#include "kernels/drivers.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/linear/linear.h"
#include "kernels/portable/portable.h"
#include "kernels/portable/typed/loops.h"
#include "kernels/runtime.h"

namespace snugc::portable {
namespace {

const char* pooling_name(Pool::Kind kind) {
  return kind == Pool::Kind::max  ? "SNUG_POOL_MAX"
         : kind == Pool::Kind::l2 ? "SNUG_POOL_L2"
                                  : "SNUG_POOL_AVERAGE";
}

Kernel int8_pool(const PoolLayer& layer) {
  const double lines = inside_taps(layer.window.y, layer.input.height, layer.output.height);
  const double taps = lines * inside_taps(layer.window.x, layer.input.width, layer.output.width);
  const double pixel_instructions =
      layer.input.channels * ((layer.takes_maximum() ? 8 : 6) * taps + 28) + 60 + 25 * lines + 20 * taps;
  return file_kernel("pool",
                     {{"window", window_parameter(layer)},
                      {"channels", layer.input.channels},
                      {"takes_maximum", layer.takes_maximum()},
                      {"limits", limits_parameter(0, layer.clamp)}},
                     {static_cast<int64_t>(layer.output.width * pixel_instructions)});
}

}  // namespace

Kernels kernels_for(const PoolLayer& layer, const KernelLookup& lookup) {
  if (layer.is_quantized_int8) return {int8_pool(layer)};
  if (layer.type == DType::float32 && layer.kind != Pool::Kind::l2) return {float_kernel(layer, lookup)};
  const int64_t taps = window_taps(layer), channels = layer.input.channels;
  return {typed_kernel(
      layer.type, "pool", "pool",
      {{"window", window_parameter(layer)}, {"channels", channels}, {"kind", pooling_name(layer.kind)}},
      layer, {layer.output.width * (60 + 25 * taps + channels * (8 * taps + 22))})};
}

Kernels kernels_for(const GlobalPoolLayer& layer, const KernelLookup& /*lookup*/) {
  const PoolLayer& pool = layer.pool;
  const ImageSize& in = pool.input;
  const Fields fields = {{"height", in.height},
                         {"width", in.width},
                         {"channels", in.channels},
                         {"kind", pooling_name(pool.kind)}};
  if (layer.phase == Phase::finish)
    return {typed_kernel(pool.type, "pool_rows", "pool_totals", fields, pool, {int64_t{24} * in.channels})};
  return {typed_kernel(pool.type, "pool_rows", "pool_rows", fields, pool,
                       {in.width * (12 + int64_t{7} * in.channels)})};
}

Kernels kernels_for(const FoldLayer& layer, const KernelLookup& /*lookup*/) {
  if (layer.kind == FoldLayer::Kind::other) return {typed_fold_kernel(layer)};
  const int64_t blocks = iterations(layer.targets);
  return {file_kernel("reduce",
                      {{"fold", layer.fold},
                       {"row_results", layer.row_totals},
                       {"blocks", blocks},
                       {"height", layer.height},
                       {"width", layer.width},
                       {"targets", walk_parameter(layer.targets, 0)},
                       {"takes_maximum", layer.takes_maximum()}},
                      {blocks * (20 + layer.height * (6 + (layer.takes_maximum() ? 8 : 6) * layer.width))})};
}

Kernels kernels_for(const SumsLayer& layer, const KernelLookup& /*lookup*/) {
  return {rescale_sums_kernel(layer.row_sums, channel_records({layer.bias}, {layer.multiplier}),
                              layer.zero_point, layer.clamp)};
}

Kernels kernels_for(const QuotientLayer& layer, const KernelLookup& /*lookup*/) {
  return {file_kernel(
      "divide_sums",
      {{"row_sums", layer.row_sums}, {"count", layer.terms}, {"limits", limits_parameter(0, layer.clamp)}},
      {22 * layer.row_sums})};
}

Kernels kernels_for(const ResizeLayer& layer, const KernelLookup& lookup) {
  if (blends_int8(layer)) {
    const LoopCost cost = {lookup.prices.cycles_of({15}), 1, lookup.prices.cycles_of({14})};
    return {bilinear_kernel(
        layer, {"portable bilinear", "snug_blend_pixels", runtime_source("portable/blend"), {}, cost}, {30})};
  }
  const ImageSize &in = layer.input, &out = layer.output;
  Fields fields = {{"in_height", in.height}, {"out_height", out.height}, {"out_width", out.width}};
  if (layer.kind != Resize::Kind::nearest) {
    fields.push_back({"channels", in.channels});
    return {typed_kernel(layer.type, "bilinear", "bilinear", fields, layer,
                         {60 + out.width * (25 + int64_t{32} * in.channels)}, tap_table(layer))};
  }
  const int64_t pixel_bytes = int64_t{in.channels} * element_bytes(layer.type);
  fields.push_back({"pixel_bytes", pixel_bytes});
  const Work pixels = out.width * (Work{5} + lookup.copy_work(pixel_bytes));
  Kernel kernel = file_kernel("nearest", fields, Work{20}, tap_table(layer));
  // A row that repeats the one before it in the same call is one copy.
  kernel.work = [=, loop = kernel.work, copy = lookup.copy_work(out.width * pixel_bytes)](CallShape call) {
    const int64_t repeats = std::max<int64_t>(call.rows - ceil_div(call.rows * in.height, out.height), 0);
    return loop(call) + (call.rows - repeats) * pixels + repeats * copy;
  };
  return {kernel};
}

}  // namespace snugc::portable
