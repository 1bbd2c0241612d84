#include <algorithm>

#include "base/integers.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/routine.h"
#include "kernels/runtime.h"

namespace snugc::helium {
namespace {

struct Dot {
  SourceRef source;
  Work per_call;
  Work per_step;
};

Dot dot_routine(const Prices& prices, int outputs) {
  Routine r(prices, fmt::format("snug_helium_dot_{}", outputs), "snug_helium_dot",
            "Each sum is in an even register, after the pointer to its weights.");
  r.name_registers(0, {"sums", "input", "weights", "depth"});
  const auto pointer = [](int output) {
    return output == 0 ? "weights" : fmt::format("r{}", 3 + 2 * output);
  };
  const auto transfer_sums = [&](const char* instruction) {
    if (outputs == 1) return r.op("{} r12, [sums]", instruction);
    r.op("{}d r4, r6, [sums]", instruction);
    r.op("{}d r8, r10, [sums, #8]", instruction);
  };
  r.enter(4, outputs == 1 ? 3 : 10);
  if (outputs > 1) r.op("ldr r12, [sp, #32]");
  for (int output = 1; output < outputs; ++output)
    r.op("add {}, {}, r12", pointer(output), pointer(output - 1));
  transfer_sums("ldr");
  r.op("dlstp.8 lr, depth");
  const Work step = r.loop(1, 0, [&] {
    r.op("vldrb.8 q0, [input], #16");
    for (int output = 0; output < outputs; ++output) {
      r.op("vldrb.8 q{}, [{}], #16", 1 + output % 2, pointer(output));
      r.op("vmladava.s8 r{}, q0, q{}", outputs == 1 ? 12 : 4 + 2 * output, 1 + output % 2);
    }
    r.op("letp lr, 1b");
  });
  transfer_sums("str");
  r.leave();
  return {r.source({"helium/cpu", "helium/partial_dense"}), r.work(), step};
}

}  // namespace

Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& lookup) {
  const Dot one = dot_routine(lookup.prices, 1), four = dot_routine(lookup.prices, 4);
  const auto work = [=, outputs = layer.outputs, row_depth = layer.row_depth](CallShape call) {
    const int64_t run_rows = std::min(call.rows, call.adjacent_input_rows);
    const int64_t steps = ceil_div(run_rows * row_depth, vector_bytes);
    const auto dot = [&](const Dot& routine) {
      return Work{10} + routine.per_call + steps * routine.per_step;
    };
    return Work{45} +
           ceil_div(call.rows, run_rows) * (Work{55} + outputs / 4 * dot(four) + outputs % 4 * dot(one));
  };
  return {{.name = "helium partial dense",
           .function = "snug_helium_partial_dense",
           .parameters = {{"outputs", layer.outputs}, {"rows", layer.rows}, {"row_depth", layer.row_depth}},
           .source = calling(runtime_source("helium/partial_dense"), {one.source, four.source}),
           .weights = layer.weights,
           .work = work}};
}

}  // namespace snugc::helium
