#include "kernels/vectors/vectors.h"

#include "base/text.h"
#include "kernels/broadcast.h"
#include "kernels/filters.h"
#include "kernels/linear_add.h"
#include "kernels/runtime.h"

namespace snugc::vectors {
namespace {

struct Context {
  const Dialect& dialect;
  const KernelLookup& lookup;

  // The function snug_NAME_`function`, of runtime/NAME/`file`.c.
  InnerLoop loop(const std::string& function, const std::string& file, LoopCost cost = {},
                 Constant weights = {}) const {
    for (int64_t* part :
         {&cost.per_call, &cost.per_group, &cost.per_single, &cost.per_tap, &cost.per_window_row})
      *part = lookup.prices.cycles_of({*part});
    return {dialect.name + " " + replace_all(function, "_", " "),
            fmt::format("snug_{}_{}", dialect.name, function), runtime_source(dialect.name + "/" + file),
            std::move(weights), cost};
  }

  PatchLoop patch_loop(const std::string& name, const ConvLayer& layer, Work (*work)(Patches)) const {
    const InnerLoop named = loop(name, name);
    return {.name = named.name,
            .function = named.function,
            .source = named.source,
            .weights = [layer, layout = dialect.filters](
                           Range channels) { return arrays_and_filters(layer, channels, layout); },
            .work = work,
            .spare_padding_bytes = dialect.spare_padding_bytes,
            .run_multiple_bytes = dialect.filters.step_depth,
            .least_tap_bytes = dialect.least_tap_bytes,
            .tile_pixels = dialect.tile_pixels};
  }

  std::optional<InnerLoop> pair_loop(const BinaryLayer& layer) const {
    std::optional<Constant> weights = plain_pair_weights(layer, lookup.is_updatable);
    if (!weights) return std::nullopt;
    const std::string name = layer.multiplies ? "multiply" : "add";
    return loop(name, name, layer.multiplies ? dialect.multiply : dialect.add, std::move(*weights));
  }
};

Kernels kernels_of(const ConvLayer& layer, const Context& context) {
  if (layer.arithmetic != Arithmetic::int8 || layer.kind == ConvLayer::Kind::transposed) return {};
  const Dialect& dialect = context.dialect;
  if (layer.kind == ConvLayer::Kind::ordinary)
    return patch_conv_kernels(layer, context.patch_loop("conv", layer, dialect.conv), context.lookup);
  if (layer.input.channels == 1) return kernels_of(as_ordinary_conv(layer), context);
  const bool spreads = dialect.spread_depthwise && (layer.output.channels != layer.input.channels ||
                                                    layer.input.channels < dialect.least_channels);
  return {patch_depthwise_kernel(
      layer, spreads ? context.patch_loop("spread_depthwise", layer, dialect.spread_depthwise)
                     : context.patch_loop("depthwise", layer, dialect.depthwise))};
}

Kernels kernels_of(const PartialDenseLayer& layer, const Context& context) {
  return {dots_kernel(layer, context.loop("dots", "dots", context.dialect.dot))};
}

Kernels kernels_of(const BinaryLayer& layer, const Context& context) {
  const std::optional<InnerLoop> loop = context.pair_loop(layer);
  return loop ? Kernels{pairs_kernel(layer, *loop)} : Kernels{};
}

Kernels kernels_of(const BroadcastLayer& layer, const Context& context) {
  const std::optional<InnerLoop> loop = layer.pairs ? context.pair_loop(*layer.pairs) : std::nullopt;
  return loop ? Kernels{broadcast_kernel(layer, *loop, context.lookup)} : Kernels{};
}

Kernels kernels_of(const LookupLayer& layer, const Context& context) {
  return {map_kernel(layer.row_bytes, context.loop("lookup", "lookup", context.dialect.lookup, layer.table))};
}

Kernels kernels_of(const PoolLayer& layer, const Context& context) {
  if (!suits_pooling(layer) || layer.input.channels < context.dialect.least_channels) return {};
  return {pooling_kernel(layer, context.loop(layer.takes_maximum() ? "max_pool" : "average_pool", "pool",
                                             context.dialect.pool))};
}

Kernels kernels_of(const FoldLayer& layer, const Context& context) {
  if (!layer.folds_pixels() || layer.width < context.dialect.least_channels) return {};
  return {fold_kernel(layer,
                      context.loop(layer.takes_maximum() ? "maximum" : "sum", "fold", context.dialect.fold))};
}

}  // namespace

Kernels kernels_for(const Layer& any, const Dialect& dialect, const KernelLookup& lookup) {
  const Context context{dialect, lookup};
  return std::visit(
      [&](const auto& layer) -> Kernels {
        if constexpr (requires { kernels_of(layer, context); }) {
          return kernels_of(layer, context);
        } else {
          return {};
        }
      },
      any);
}

}  // namespace snugc::vectors
