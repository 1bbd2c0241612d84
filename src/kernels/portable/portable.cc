#include "kernels/portable/portable.h"

#include "kernels/parameters.h"
#include "kernels/runtime.h"

namespace snugc::portable {
namespace {

// The build fails here if any kind of layer lacks a kernel.
Kernels any_kernels(const Layer& any, const KernelLookup& lookup) {
  return std::visit([&](const auto& layer) { return kernels_for(layer, lookup); }, any);
}

Kernels with_unsigned_weights(const Layer& any, const KernelLookup& lookup) {
  const auto* conv = std::get_if<ConvLayer>(&any);
  return conv ? conv_kernels(*conv, lookup, true) : any_kernels(any, lookup);
}

Work copy_work(int64_t bytes) { return {20 + bytes * 6 / 10}; }

}  // namespace

constinit const Backend backend = {
    .name = "portable", .kernels = any_kernels, .is_updatable = true, .copy_work = copy_work};
constinit const Backend backend_with_unsigned_weights = {
    .name = "portable", .kernels = with_unsigned_weights, .is_updatable = true, .copy_work = copy_work};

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
