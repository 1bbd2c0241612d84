// The kernels of runtime/signal: frames, the steps of a fixed-point front end, and layers with bands.
#include "ops/signal.h"

#include <cstring>

#include "kernels/bands.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"

namespace snugc::portable {
namespace {

Kernel signal_kernel(const std::string& name, Fields parameters, Work row, Constant weights = {}) {
  return {.name = "portable " + name,
          .function = "snug_" + name,
          .parameters = std::move(parameters),
          .source = runtime_source("signal/" + name),
          .weights = std::move(weights),
          .work = work_by_rows(row)};
}

Kernel in_place_if(bool is_safe, Kernel kernel) {
  kernel.in_place = is_safe;
  return kernel;
}

struct StepKernel {
  const Operation& operation;
  int64_t count;

  Kernel of_each(const std::string& name, Fields more, int64_t instructions, Constant weights = {}) const {
    more.insert(more.begin(), {"count", count});
    return signal_kernel(name, std::move(more), {count * instructions}, std::move(weights));
  }

  Kernel operator()(const ApplyWindow& op) const {
    const int64_t length = element_count(operation.input(1).shape);
    return in_place_if(
        true, signal_kernel("apply_window",
                            {{"row_frames", count / length}, {"length", length}, {"shift", op.shift}},
                            {8 * count}, in_words(operation.input(1))));
  }

  Kernel operator()(const Headroom&) const { return of_each("headroom", {}, 6); }

  // Its output must not be taken to lie over the count of bits.
  Kernel operator()(const ShiftLeft&) const {
    return in_place_if(operation.output().size_bytes() != operation.input(1).size_bytes(),
                       of_each("shift_left", {}, 5));
  }

  Kernel operator()(const Energy& op) const {
    if (operation.input().type == DType::float32)
      return signal_kernel("float_energy", {{"row_pairs", count / 2}}, {9 * count / 2});
    return in_place_if(
        true, signal_kernel("energy", {{"count", count / 2}, {"first", op.bins.first}, {"end", op.bins.end}},
                            {60 + count + 6 * op.bins.size()}));
  }

  Kernel operator()(const FilterBank& op) const {
    std::vector<uint16_t> records;
    for (const auto& [first, weights] : op.bands) {
      records.insert(records.end(), {static_cast<uint16_t>(first), static_cast<uint16_t>(weights.size())});
      records.insert(records.end(), weights.begin(), weights.end());
    }
    return signal_kernel("filter_bank", {{"bands", op.bands.size()}},
                         {5 * std::ssize(records) + 8 * std::ssize(op.bands)}, owned_words(records));
  }

  Kernel operator()(const SquareRoot&) const { return of_each("square_root", {}, 68); }

  Kernel operator()(const EstimateNoise& op) const {
    return in_place_if(true,
                       of_each("estimate_noise",
                               {{"level_weights", Parameter::List{op.even.level, op.odd.level}},
                                {"estimate_weights", Parameter::List{op.even.estimate, op.odd.estimate}},
                                {"weight_bits", op.weight_bits},
                                {"extra_bits", op.extra_bits},
                                {"stays_below_level", op.stays_below_level}},
                               30));
  }

  Kernel operator()(const SubtractNoise& op) const {
    return in_place_if(true, of_each("subtract_noise",
                                     {{"least_share", op.least_share},
                                      {"share_bits", op.share_bits},
                                      {"extra_bits", op.extra_bits}},
                                     27));
  }

  Kernel operator()(const GainControl& op) const {
    const Constant table = part_of(in_words(operation.input(2)), 0, GainControl::table_entries * 2);
    return in_place_if(true, of_each("gain_control", {{"shift", op.shift}}, 42, table));
  }

  Kernel operator()(const ScaledLog& op) const {
    return of_each("scaled_log", {{"shift", op.shift}, {"scale", op.scale}}, 33,
                   owned_words(logarithm_table()));
  }

  Kernel operator()(const OverlapAdd& op) const {
    const Tensor& frames = operation.input();
    return signal_kernel(
        "overlap_add",
        {{"signals", frames.shape[0]},
         {"frames", frames.shape[1]},
         {"step", op.step},
         {"kept", frames.shape[2] - op.step},
         {"sample_bytes", element_bytes(frames.type)}},
        {7 * count + frames.shape[0] * (60 + 15 * frames.shape[1]) + operation.output().size_bytes() / 2});
  }
};

template <typename T>
void append_bytes(std::vector<uint8_t>& bytes, const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const uint8_t*>(values.data());
  bytes.insert(bytes.end(), first, first + values.size() * sizeof(T));
}

// As float_bands.h and int8_bands.h say.
Constant band_records(const BandedLayer& layer) {
  const ConvLayer& dense = layer.dense;
  std::vector<uint8_t> bytes;
  for (int64_t output = 0; output < dense.output.channels; ++output) {
    const Range band = layer.bands[output];
    const std::vector place{static_cast<int32_t>(band.first), static_cast<int32_t>(band.size())};
    const int64_t first = output * dense.input.channels;
    if (dense.has_float_sums()) {
      append_bytes(bytes, place);
      append_bytes(
          bytes, dense.float_bias.empty() ? std::vector{0.0F} : dense.float_bias.elements<float>(output, 1));
      append_bytes(bytes, dense.weights.elements<float>(first + band.first, band.size()));
    } else {
      const std::vector<int8_t> filter = dense.weights.elements<int8_t>(first + band.first, band.size());
      append_bytes(
          bytes, channel_records({bias_for_stored_inputs(dense, output, filter)}, {dense.multipliers[output]})
                     .all_bytes());
      append_bytes(bytes, place);
      append_bytes(bytes, filter);
    }
  }
  return in_words(owned_constant(std::move(bytes)), dense.has_float_sums() ? word_bytes : 1);
}

}  // namespace

Kernels kernels_for(const FramesLayer& layer, const KernelLookup& lookup) {
  const WindowAxis& time = layer.window.y;
  Kernel kernel = signal_kernel("frames",
                                {{"samples", layer.input.height},
                                 {"frames", layer.output.height},
                                 {"size", time.size},
                                 {"step", time.stride},
                                 {"sample_bytes", layer.sample_bytes}},
                                {});
  kernel.work = [size = time.size, copy = lookup.copy_work(time.size * layer.sample_bytes)](CallShape call) {
    const int64_t runs = ceil_div(size, std::max<int64_t>(call.adjacent_input_rows, 1));
    return Work{20} + call.rows * (copy + Work{20 + 55 * runs});
  };
  return {kernel};
}

Kernels kernels_for(const SignalLayer& layer, const KernelLookup& /*lookup*/) {
  return {std::visit(StepKernel{layer.operation, layer.row_elements}, layer.operation.op<Signal>().step)};
}

Kernels kernels_for(const BandedLayer& layer, const KernelLookup& /*lookup*/) {
  const ConvLayer& dense = layer.dense;
  const bool is_float = dense.has_float_sums();
  const int64_t vectors = dense.output.width, outputs = dense.output.channels;
  const Fields parameters{{"row_vectors", vectors},
                          {"inputs", dense.input.channels},
                          {"outputs", outputs},
                          is_float ? Field{"range", range_parameter(dense.range)}
                                   : Field{"limits", limits_parameter(dense.output_zero_point, dense.clamp)}};
  const int64_t instructions = is_float
                                   ? 6 * band_weights(layer) + 24 * outputs
                                   : 5 * band_weights(layer) + (finish_channel_instructions + 20) * outputs;
  return {signal_kernel(is_float ? "float_bands" : "int8_bands", parameters, {vectors * (10 + instructions)},
                        band_records(layer))};
}

}  // namespace snugc::portable
