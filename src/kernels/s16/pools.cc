#include "kernels/s16/pools.h"

#include "kernels/drivers.h"
#include "kernels/filters.h"
#include "kernels/thumb/pool_window.h"

namespace snugc::s16 {
namespace {

enum Label { next_pixel = 1, next_group, next_tap = 4 };

// The driver's reciprocal is too large by at most 2^-31. Times a sum, that must stay below 1 / (2 * taps).
constexpr int64_t most_averaged_taps = 181;

void write_window(Routine& r, const PoolDialect& dialect, bool averages, LoopCost& cost) {
  r.op("mov entry, table");
  dialect.start_window(r, averages);
  thumb::write_pool_window(
      r, "pixel_bytes", [&] { dialect.take_tap(r, averages); }, cost);
}

InnerLoop pool_loop(const Prices& prices, const PoolDialect& dialect, bool averages, const Limits& limits) {
  const int group_bytes = dialect.window_channels() * value_bytes;
  LoopCost cost = {.group_elements = group_bytes};
  Routine r(prices, averages ? "snug_s16_average_pool" : "snug_s16_max_pool", "snug_pool_loop",
            "Channels go from the last group to the first, which may overlap its neighbour.");
  r.name_registers(0, {"from", "offset", "output", "pixels", "entry", "tap", "channel", "value", "table",
                       "table_end", "last_tap", "pixel_bytes"});
  r.enter(4, 11);
  r.op("ldm r0, {{r8-r11}}");
  r.comment("step_bytes and reciprocal");
  r.op("ldrd r4, r5, [r0, #24]");
  r.push("r4, r5", 2);
  r.op("add table_end, table, r9, lsl #2");
  r.op("sub last_tap, r10, #1");
  r.op("mul last_tap, last_tap, pixel_bytes");
  const auto write_group = [&] {
    write_window(r, dialect, averages, cost);
    if (averages) r.op("ldr from, [sp, #4]");
    dialect.store_window(r, averages, limits);
    r.op("subs channel, #{}", group_bytes);
    r.op("bpl {}b", int{next_group});
  };
  const auto write_pixel = [&] {
    r.op("sub channel, pixel_bytes, #{}", group_bytes);
    cost.per_group = r.loop(next_group, 0, write_group).cycles;
    r.op("adds channel, #{}", group_bytes);
    r.op("mov channel, #0");
    r.op("bne {}b", int{next_group});
    r.op("ldr value, [sp]");
    r.op("add offset, value");
    r.op("add output, pixel_bytes");
    r.op("subs pixels, #1");
    r.op("bne {}b", int{next_pixel});
  };
  cost.per_call = r.loop(next_pixel, 0, write_pixel).cycles;
  r.leave();
  r.name_by_content();
  const SourceRef routine = r.source({dialect.name() + "/cpu", "common/pools"});
  return {fmt::format("{} int16 {} pool", dialect.name(), averages ? "average" : "max"),
          routine->name,
          routine,
          {},
          cost};
}

InnerLoop fold_loop(const Prices& prices, const PoolDialect& dialect, bool averages) {
  const int group = dialect.fold_channels(averages);
  LoopCost cost = {.group_elements = group};
  Routine r(prices, averages ? "snug_s16_sum" : "snug_s16_maximum", "snug_fold_loop",
            fmt::format("{} channels at a time.", group));
  r.name_registers(0, {"input", "results", "channels", "pixels", "from", "left", "pixel_bytes", "value"});
  r.enter(4, 7);
  r.op("lsls pixel_bytes, channels, #1");
  const auto write_tap = [&] {
    dialect.take_pixel(r, averages);
    r.op("add from, pixel_bytes");
    r.op("subs left, #1");
    r.op("bne {}b", int{next_tap});
  };
  const auto write_group = [&] {
    dialect.transfer_totals(r, "ldr");
    r.op("mov from, input");
    r.op("mov left, pixels");
    cost.per_tap = r.loop(next_tap, 0, write_tap).cycles;
    dialect.transfer_totals(r, "str");
    r.op("adds results, #{}", group * word_bytes);
    r.op("adds input, #{}", group * value_bytes);
    r.op("subs channels, #{}", group);
    r.op("bne {}b", int{next_group});
  };
  cost.per_group = r.loop(next_group, 0, write_group).cycles;
  r.leave();
  cost.per_call = r.work().cycles;
  r.name_by_content();
  const SourceRef routine = r.source({dialect.name() + "/cpu", "common/fold"});
  return {fmt::format("{} int16 {}", dialect.name(), averages ? "sum" : "maximum"),
          routine->name,
          routine,
          {},
          cost};
}

Kernels kernels_for(PoolLayer layer, const Prices& prices, const PoolDialect& dialect) {
  const bool averages = !layer.takes_maximum();
  if (layer.type != DType::int16 || layer.input.channels < dialect.window_channels() ||
      !suits_pool_driver(layer) || (averages && window_taps(layer) > most_averaged_taps)) {
    return {};
  }
  // The driver counts in bytes.
  layer.input.channels *= value_bytes;
  layer.output.channels *= value_bytes;
  return {pooling_kernel(layer, pool_loop(prices, dialect, averages, {0, layer.clamp.min, layer.clamp.max}))};
}

Kernels kernels_for(const PixelFold& fold, const Prices& prices, const PoolDialect& dialect) {
  const int group = dialect.fold_channels(!fold.takes_maximum);
  if (group == 0 || fold.channels % group != 0) return {};
  return {fold_kernel(fold, fold_loop(prices, dialect, !fold.takes_maximum))};
}

Kernels kernels_for(const GlobalPoolLayer& layer, const Prices& prices, const PoolDialect& dialect) {
  if (layer.pool.type != DType::int16 || layer.phase != Phase::accumulate) return {};
  const auto [height, width, channels] = layer.pool.input;
  return kernels_for(PixelFold{height, width, channels, value_bytes, layer.pool.takes_maximum()}, prices,
                     dialect);
}

Kernels kernels_for(const FoldLayer& layer, const Prices& prices, const PoolDialect& dialect) {
  const bool sums_int16 = layer.kind == FoldLayer::Kind::other &&
                          layer.operation.input().type == DType::int16 &&
                          total_type(layer.operation) == DType::int32;
  if (!sums_int16 || iterations(layer.targets) > 1) return {};
  return kernels_for(PixelFold{layer.fold, layer.height, layer.width, value_bytes}, prices, dialect);
}

}  // namespace

Kernels pool_kernels(const Layer& layer, const KernelLookup& lookup, const PoolDialect& dialect) {
  if (const auto* pool = std::get_if<PoolLayer>(&layer)) return kernels_for(*pool, lookup.prices, dialect);
  if (const auto* pool = std::get_if<GlobalPoolLayer>(&layer))
    return kernels_for(*pool, lookup.prices, dialect);
  if (const auto* fold = std::get_if<FoldLayer>(&layer)) return kernels_for(*fold, lookup.prices, dialect);
  return {};
}

}  // namespace snugc::s16
