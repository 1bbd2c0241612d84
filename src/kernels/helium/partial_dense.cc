#include <algorithm>

#include "base/integers.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/routine.h"
#include "kernels/runtime.h"

namespace snugc::helium {

std::vector<Kernel> partial_dense_kernels(const PartialDenseLayer& layer) {
  const auto cycles = [outputs = layer.outputs, row_depth = layer.row_depth](CallShape call) {
    const int64_t run_rows = std::min(call.rows, call.adjacent_input_rows);
    const int64_t steps = ceil_div(run_rows * row_depth, vector_bytes);
    return 45 + ceil_div(call.rows, run_rows) *
                    (55 + outputs / 4 * (22 + 10 * steps) + outputs % 4 * (15 + 4 * steps));
  };
  return {{.name = "helium partial dense",
           .function = "snug_helium_partial_dense",
           .parameters = {{"outputs", layer.outputs}, {"rows", layer.rows}, {"row_depth", layer.row_depth}},
           .source = runtime_source("helium/partial_dense"),
           .weights = layer.weights,
           .cycles = cycles}};
}

}  // namespace snugc::helium
