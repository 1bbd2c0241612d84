// Output j * stride + phase takes input j + d through the tap phase + pad - d * stride. So over j, a phase is
// a convolution of stride 1. Along x all phases share one window, with zeros where a phase has no tap.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/portable/portable.h"
#include "kernels/stages.h"

namespace snugc::portable {
namespace {

constexpr int most_stride = 16;  // SNUG_MOST_PHASES

// The window that serves the phases [first, last].
WindowAxis phase_axis(const WindowAxis& axis, int first, int last) {
  const auto low = static_cast<int>(ceil_div(first + axis.pad - axis.size + 1, axis.stride));
  const auto high = static_cast<int>(floor_div(last + axis.pad, axis.stride));
  return {.size = high - low + 1, .pad = -low};
}

// The filter's tap for a tap of that window. It may lie outside the filter.
int filter_tap(const WindowAxis& axis, int phase, const WindowAxis& window, int tap) {
  return phase + axis.pad - (tap - window.pad) * axis.stride;
}

Constant phase_weights(const ConvLayer& layer, int row_phase, const Window& window) {
  const int64_t depth = layer.input.channels;
  const auto make = [=, filter = layer.window, channels = layer.output.channels, weights = layer.weights](
                        int64_t output, std::span<uint8_t> out) {
    for (int y = 0; y < window.y.size; ++y) {
      const int64_t row = output % channels * filter.y.size + filter_tap(filter.y, row_phase, window.y, y);
      for (int x = 0; x < window.x.size; ++x) {
        const int column = filter_tap(filter.x, static_cast<int>(output / channels), window.x, x);
        if (column < 0 || column >= filter.x.size) continue;
        weights.read((row * filter.x.size + column) * depth,
                     out.subspan((y * window.x.size + x) * depth, depth));
      }
    }
  };
  return piecewise_constant(fmt::format("phase({})", layer.weights.description()),
                            int64_t{layer.window.x.stride} * layer.output.channels,
                            depth * window.y.size * window.x.size, make);
}

std::optional<ConvLayer> phase_layer(const ConvLayer& layer, int phase) {
  const auto& [y, x] = layer.window;
  ConvLayer part = layer;
  part.kind = ConvLayer::Kind::ordinary;
  part.window = {phase_axis(y, phase, phase), phase_axis(x, 0, x.stride - 1)};
  if (part.window.y.size < 1 || part.window.y.pad < 0 || part.window.x.pad < 0) return std::nullopt;
  part.output = {static_cast<int>(ceil_div(layer.output.height - phase, y.stride)),
                 static_cast<int>(ceil_div(layer.output.width, x.stride)), x.stride * layer.output.channels};
  part.weights = phase_weights(layer, phase, part.window);
  for (int copy = 1; copy < x.stride; ++copy) {
    part.bias.insert(part.bias.end(), layer.bias.begin(), layer.bias.end());
    part.multipliers.insert(part.multipliers.end(), layer.multipliers.begin(), layer.multipliers.end());
  }
  return part;
}

// Each phase runs the candidate with the least `rank`.
template <typename Rank>
Kernel phases_kernel(const KernelLookup& lookup, const ConvLayer& layer, const std::vector<Kernels>& phases,
                     Rank rank) {
  const int64_t made_bytes = round_up(layer.output.width, layer.window.x.stride) * layer.output_pixel_bytes();
  const int64_t row_bytes = layer.output.width * layer.output_pixel_bytes();
  const int64_t staging_bytes = made_bytes > row_bytes ? round_up(made_bytes, 4) : 0;
  StagedKernel staged("common", "phases");
  std::vector<std::function<Work(CallShape)>> costs;
  for (const Kernels& candidates : phases) {
    const Kernel& chosen = *std::ranges::min_element(candidates, {}, rank);
    staged.add(fmt::format("phases[{}]", costs.size()).c_str(), &chosen);
    costs.push_back(chosen.work);
  }
  Kernel kernel = staged.finish(fmt::format("transposed conv in {} phases", phases.size()),
                                {{"stride", layer.window.y.stride},
                                 {"height", layer.output.height},
                                 {"row_bytes", row_bytes},
                                 {"staging_bytes", staging_bytes}},
                                staging_bytes);
  kernel.work = [costs, per_row = Work{40} + lookup.copy_work(staging_bytes)](CallShape call) {
    Work period;
    for (const auto& cost : costs) period += per_row + cost({1, call.adjacent_input_rows});
    return Work{25} + call.rows * period / std::ssize(costs);
  };
  return kernel;
}

}  // namespace

Kernels phase_kernels(const ConvLayer& layer, const KernelLookup& lookup, const Kernel& plain) {
  const auto& [y, x] = layer.window;
  if (std::max(y.stride, x.stride) > most_stride) return {plain};
  std::vector<Kernels> phases;
  for (int phase = 0; phase < std::min(y.stride, layer.output.height); ++phase) {
    const std::optional<ConvLayer> part = phase_layer(layer, phase);
    if (!part) return {plain};
    phases.push_back(lookup.find_stages(*part));
  }
  Kernels kernels;
  // A row of staging can be what sets the peak.
  if (layer.output.width % x.stride != 0) kernels.push_back(plain);
  kernels.push_back(phases_kernel(lookup, layer, phases, &Kernel::scratch_bytes));
  Kernel fastest =
      phases_kernel(lookup, layer, phases, [&](const Kernel& kernel) { return lookup.cycles_of(kernel); });
  if (fastest.scratch_bytes > kernels.back().scratch_bytes) kernels.push_back(std::move(fastest));
  return kernels;
}

}  // namespace snugc::portable
