#include "kernels/thrift.h"

#include <algorithm>

#include "kernels/coded.h"

namespace snugc {
namespace {

using Routines = Thrift::Routines;

constexpr int64_t usual_band_rows = 2;
constexpr double most_stage_slowdown = 1.5;

Kernels with_routines(const ConvLayer& layer, KernelLookup lookup, Routines routines) {
  lookup.thrift.routines = routines;
  if (routines == Routines::plain && layer.has_int8_values()) lookup.backends = {lookup.backends.back()};
  return lookup.ask_backends(layer);
}

// A depthwise layer has routines of its own. Those of other layers are shared, so that one layer saves nothing by
// doing without.
int64_t own_flash_bytes(const ConvLayer& layer, const Kernel& kernel) {
  int64_t bytes = kernel.weights.size_bytes();
  if (layer.kind != ConvLayer::Kind::depthwise) return bytes;
  for (const Source* source : with_all_needs({kernel.source})) bytes += source->footprint.code_bytes;
  return bytes;
}

struct Scales {
  const ConvLayer& layer;
  const KernelLookup& lookup;

  double cycles_of(const Kernel& kernel) const {
    const int64_t height = layer.output.height;
    const int64_t rows = std::min(height, round_up(std::max(usual_band_rows, kernel.best_rows), kernel.tile_rows));
    return static_cast<double>(lookup.cycles_of(kernel, {rows, rows}) * height) / static_cast<double>(rows);
  }

  double cost_of(const Kernel& kernel) const {
    return cycles_of(kernel) + lookup.thrift.byte_cycles * static_cast<double>(own_flash_bytes(layer, kernel));
  }

  double least(const Kernels& kernels, double (Scales::*measure)(const Kernel&) const) const {
    double result = HUGE_VAL;
    for (const Kernel& kernel : kernels) result = std::min(result, (this->*measure)(kernel));
    return result;
  }

  // The planner sees only time and scratch, so it would take any amount of flash for a little speed.
  Kernels without_wasteful(const Kernels& kernels) const {
    Kernels kept;
    for (const Kernel& kernel : kernels) {
      const auto beats_it = [&](const Kernel& other) {
        return other.scratch_bytes <= kernel.scratch_bytes && other.state_bytes <= kernel.state_bytes &&
               other.tile_rows <= kernel.tile_rows && 8 * other.weights.size_bytes() < 7 * kernel.weights.size_bytes() &&
               cost_of(other) < cost_of(kernel);
      };
      if (std::ranges::none_of(kernels, beats_it)) kept.push_back(kernel);
    }
    return kept;
  }
};

}  // namespace

Kernels thrifty_kernels(const ConvLayer& layer, const KernelLookup& lookup) {
  const Thrift& thrift = lookup.thrift;
  if (lookup.backends.front()->publishes_weights) return lookup.ask_backends(layer);
  const Scales scales = {layer, lookup};
  Kernels best = with_routines(layer, lookup, thrift.routines);
  const auto consider = [&](Kernels rival) {
    if (scales.least(rival, &Scales::cost_of) < scales.least(best, &Scales::cost_of)) best = std::move(rival);
  };
  if (thrift.byte_cycles > 0) best = scales.without_wasteful(best);
  for (const Routines routines : {Routines::brief, Routines::plain}) {
    if (thrift.byte_cycles > 0 && layer.kind == ConvLayer::Kind::depthwise && routines > thrift.routines)
      consider(with_routines(layer, lookup, routines));
  }
  if (thrift.coding == Thrift::Coding::never || lookup.is_for_stages || !can_code_weights(layer)) return best;

  Kernels coded = coded_kernels(layer, lookup);
  // A CPU whose fast kernels cannot be stages would pay far more than the unpacking.
  if (thrift.coding == Thrift::Coding::always && !coded.empty() &&
      scales.least(lookup.find_stages(layer), &Scales::cycles_of) <= most_stage_slowdown * scales.least(best, &Scales::cycles_of))
    return coded;
  consider(std::move(coded));
  return best;
}

}  // namespace snugc
