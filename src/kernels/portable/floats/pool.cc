#include <cmath>

#include "base/integers.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"

namespace snugc::portable {

Kernel float_kernel(const PoolLayer& layer, const KernelLookup& lookup) {
  const int64_t vectors = ceil_div(layer.input.channels, float_lanes(lookup)), lines = layer.window.y.size;
  const Work tap = Work{14} + vectors * lane_work(lookup, layer.takes_maximum() ? 7 : 5);
  const int64_t other_instructions =
      2 + (layer.takes_maximum() ? 0 : 4) + (std::isinf(layer.range.min) ? 0 : 9);
  const Work pixel = lines * (Work{30} + layer.window.x.size * tap) +
                     vectors * lane_work(lookup, other_instructions) + Work{layer.takes_maximum() ? 0 : 30};
  return {.name = "float pool",
          .function = "snug_float_pool",
          .parameters = {{"window", window_parameter(layer)},
                         {"channels", layer.input.channels},
                         {"takes_maximum", layer.takes_maximum()},
                         {"range", range_parameter(layer.range)}},
          .source = runtime_source("floats/pool"),
          .work = work_by_rows(Work{40 + 30 * lines} + layer.output.width * pixel)};
}

}  // namespace snugc::portable
