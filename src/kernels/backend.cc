#include "kernels/backend.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/learned.h"
#include "kernels/runtime.h"
#include "kernels/zdnn/zdnn.h"

namespace snugc {

Kernels KernelLookup::find(const Layer& layer) const {
  for (const Backend* backend : backends) {
    if (is_updatable && !backend->is_updatable && !(backend->can_update && backend->can_update(layer)))
      continue;
    Kernels kernels = backend->kernels(layer, *this);
    std::erase_if(kernels, [&](const Kernel& kernel) {
      return (is_word_aligned && kernel.alignment != Alignment{}) ||
             (is_for_stages && (kernel.tile_rows > 1 || kernel.state_bytes > 0));
    });
    if (is_updatable) std::ranges::for_each(kernels, move_learned_parameters);
    if (!kernels.empty()) return kernels;
  }
  return {};
}

Kernels KernelLookup::find_stages(const Layer& layer) const {
  KernelLookup lookup = *this;
  lookup.is_word_aligned = lookup.is_for_stages = true;
  return lookup.find(layer);
}

Work KernelLookup::copy_work(int64_t bytes) const {
  const auto copier = std::ranges::find_if(backends, &Backend::copy_work);
  invariant(copier != backends.end(), "a CPU has the portable back end");
  return bytes == 0 ? Work{} : (*copier)->copy_work(bytes);
}

FloatUnit KernelLookup::float_unit() const {
  for (const Backend* backend : backends) {
    if (backend->float_unit != FloatUnit::none) return backend->float_unit;
  }
  return FloatUnit::none;
}

bool KernelLookup::publishes_weights(const Graph& graph, const Node& node) const {
  return std::ranges::any_of(backends, [&](const Backend* backend) {
    return backend->publishes_weights && backend->publishes_weights(graph, node);
  });
}

SourceRef calling_convention() { return runtime_source("common/call"); }

std::vector<const Backend*> backends_for(WeightLayout layout, std::vector<const Backend*> of_cpu) {
  if (layout == WeightLayout::zdnn) of_cpu.insert(of_cpu.begin(), &zdnn::backend);
  return of_cpu;
}

}  // namespace snugc
