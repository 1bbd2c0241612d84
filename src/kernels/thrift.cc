#include "kernels/thrift.h"

#include <algorithm>
#include <cmath>

#include "kernels/coded.h"

namespace snugc {
namespace {

using Coding = Thrift::Coding;
using Routines = Thrift::Routines;

constexpr int64_t usual_band_rows = 2;

Kernels with_routines(const ConvLayer& layer, KernelLookup lookup, Routines routines,
                      Coding coding = Coding::never) {
  lookup.thrift.routines = routines;
  lookup.thrift.coding = coding;
  if (routines == Routines::plain && layer.has_int8_values()) lookup.backends = {lookup.backends.back()};
  return lookup.ask_backends(layer);
}

// A depthwise layer has routines of its own. Those of other layers are shared, so that one layer saves
// nothing by doing without.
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
    const int64_t rows =
        std::min(height, round_up(std::max(usual_band_rows, kernel.best_rows), kernel.tile_rows));
    return static_cast<double>(lookup.cycles_of(kernel, {rows, rows}) * height) / static_cast<double>(rows);
  }

  double cost_of(const Kernel& kernel) const {
    return cycles_of(kernel) +
           lookup.thrift.byte_cycles * static_cast<double>(own_flash_bytes(layer, kernel));
  }

  double least_cost(const Kernels& kernels) const {
    double result = HUGE_VAL;
    for (const Kernel& kernel : kernels) result = std::min(result, cost_of(kernel));
    return result;
  }

  // The planner sees only time and scratch, so it would take any amount of flash for a little speed.
  Kernels without_wasteful(const Kernels& kernels) const {
    Kernels kept;
    for (const Kernel& kernel : kernels) {
      const auto beats_it = [&](const Kernel& other) {
        return other.scratch_bytes <= kernel.scratch_bytes && other.state_bytes <= kernel.state_bytes &&
               other.tile_rows <= kernel.tile_rows &&
               8 * other.weights.size_bytes() < 7 * kernel.weights.size_bytes() &&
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
  const bool chooses_routines = thrift.byte_cycles > 0 && layer.kind == ConvLayer::Kind::depthwise &&
                                thrift.routines != Routines::plain;
  Kernels best = with_routines(layer, lookup, chooses_routines ? Routines::tuned : thrift.routines);
  const auto consider = [&](Kernels rival) {
    if (scales.least_cost(rival) < scales.least_cost(best)) best = std::move(rival);
  };
  if (thrift.byte_cycles > 0) best = scales.without_wasteful(best);
  for (const Routines routines : {Routines::brief, Routines::plain}) {
    if (chooses_routines) consider(with_routines(layer, lookup, routines));
  }
  if (thrift.coding == Coding::never || layer.kind != ConvLayer::Kind::ordinary) return best;

  // The back end may unpack as it multiplies. If not, any kernel can run on a slice that has been unpacked.
  Kernels coded = with_routines(layer, lookup, thrift.routines, Coding::always);
  if (coded.empty() || coded[0].weights.size_bytes() == best[0].weights.size_bytes()) {
    if (lookup.is_for_stages || !can_code_weights(layer)) return best;
    KernelLookup of_slices = lookup;
    of_slices.thrift.coding = Coding::never;
    // A CPU whose own kernels cannot be stages would pay far more than the unpacking.
    const bool keeps_kernels =
        std::ranges::count(best, of_slices.find_stages(layer).at(0).function, &Kernel::function) > 0;
    if (keeps_kernels || thrift.coding != Coding::always) coded = coded_kernels(layer, of_slices);
  }
  if (thrift.coding == Coding::always && !coded.empty()) return coded;
  consider(std::move(coded));
  return best;
}

}  // namespace snugc
