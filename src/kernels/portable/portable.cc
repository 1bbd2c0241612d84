#include "kernels/portable/portable.h"

#include "kernels/parameters.h"
#include "kernels/runtime.h"

namespace snugc::portable {

// The build fails here if any kind of layer lacks a kernel.
constinit const Backend backend = {
    .name = "portable",
    .kernels =
        [](const Layer& any, const KernelLookup& lookup) {
          return std::visit([&](const auto& layer) { return kernels_for(layer, lookup); }, any);
        },
    .is_updatable = true,
    .copy_work = [](int64_t bytes) { return Work{20 + bytes * 6 / 10}; }};

std::function<Work(CallShape)> work_by_rows(Work row) {
  constexpr Work loop{30};
  return [row = row + loop, loop](CallShape call) { return loop + call.rows * row; };
}

Kernel file_kernel(const std::string& name, Fields parameters, Work row, Constant weights) {
  return {.name = "portable " + name,
          .function = "snug_" + name,
          .parameters = std::move(parameters),
          .source = runtime_source("portable/" + name),
          .weights = std::move(weights),
          .work = work_by_rows(row)};
}

Constant channel_records(const std::vector<int64_t>& bias, const std::vector<Multiplier>& multipliers) {
  std::vector<int32_t> records;
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    records.insert(records.end(), {static_cast<int32_t>(bias[channel]), multipliers[channel].fraction,
                                   multipliers[channel].exponent});
  }
  return owned_constant(records);
}

Kernel rescale_sums_kernel(int64_t row_sums, const Constant& records, int32_t zero_point, Clamp clamp) {
  return file_kernel(
      "rescale_sums",
      {{"row_sums", row_sums},
       {"record_step_bytes", records.size_bytes() > channel_record_bytes ? channel_record_bytes : 0},
       {"limits", limits_parameter(zero_point, clamp)}},
      {(finish_channel_instructions + 24) * row_sums}, records);
}

}  // namespace snugc::portable
