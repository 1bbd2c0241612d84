// The int8 kernels of runtime/avx2. Their costs are cycles of a core that starts four vector operations in
// each.
#include "kernels/avx2/avx2.h"

#include <algorithm>
#include <cstring>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/drivers.h"
#include "kernels/filters.h"
#include "kernels/linear_add.h"
#include "kernels/parameters.h"
#include "kernels/patches.h"
#include "kernels/runtime.h"

namespace snugc::avx2 {
namespace {

// As in the kernels' headers.
constexpr int64_t lanes = 16;
constexpr int64_t record_bytes = 320;
constexpr int64_t tile_pixels = 4;
constexpr int64_t stack_patch_elements = 256;

constexpr int64_t call_cycles = 60;
constexpr int64_t instructions_per_cycle = 4;  // of a driver
constexpr int64_t finish_block_cycles = 12;
// At least one pass over the weights in each call comes from beyond the nearest cache.
constexpr int64_t fetched_bytes_per_cycle = 32;

Kernel avx2_kernel(const std::string& name, Fields parameters, Constant weights) {
  return {.name = "avx2 " + name,
          .function = "snug_avx2_" + name,
          .parameters = std::move(parameters),
          .source = runtime_source("avx2/" + name),
          .weights = std::move(weights)};
}

int64_t lane_of(int64_t channel) { return (channel & 3) | (channel & 4) << 1 | (channel & 8) >> 1; }

Range block_channels(int64_t block, int64_t channels) {
  const int64_t end = std::min((block + 1) * lanes, channels);
  return {std::max<int64_t>(end - lanes, 0), end};
}

template <typename T>
void store(std::span<uint8_t> array, int64_t index, T value) {
  std::memcpy(&array[index * sizeof value], &value, sizeof value);
}

void write_record(std::span<uint8_t> record, int64_t lane, int32_t bias, Multiplier multiplier) {
  const int right_shift = std::max(-multiplier.exponent, 0);
  const auto half = static_cast<int32_t>((int64_t{1} << right_shift) / 2);
  for (const int32_t field :
       {bias, std::max(multiplier.exponent, 0), multiplier.fraction, half, right_shift}) {
    store(record, lane, field);
    lane += lanes;
  }
}

// ---- Convolution ----

Constant packed_conv(const ConvLayer& layer) {
  const int64_t depth = filter_depth(layer);
  const int64_t group_channels = layer.output.channels / layer.groups;
  const int64_t blocks = ceil_div(group_channels, lanes);
  return piecewise_constant(
      "pack(" + layer.weights.description() + ")", layer.groups * blocks,
      record_bytes + round_up(depth, 2) * lanes, [=](int64_t piece, std::span<uint8_t> out) {
        const Range block = block_channels(piece % blocks, group_channels);
        for (int64_t index = 0; index < block.size(); ++index) {
          const int64_t channel = piece / blocks * group_channels + block.first + index;
          const int64_t lane = lane_of(index);
          write_record(out, lane, static_cast<int32_t>(layer.bias[channel]), layer.multipliers[channel]);
          const std::vector<uint8_t> filter = layer.weights.elements<uint8_t>(channel * depth, depth);
          for (int64_t at = 0; at < depth; ++at)
            out[record_bytes + (at / 2 * lanes + lane) * 2 + at % 2] = filter[at];
        }
      });
}

// How much of how many patches a kernel holds.
struct Batch {
  int64_t pixels = 1;
  int64_t chunk = 2;
};

std::function<Work(CallShape)> conv_work(const ConvLayer& layer, Batch batch, int64_t weight_bytes) {
  const int64_t depth = round_up(filter_depth(layer), 2);
  const int64_t blocks = layer.groups * ceil_div(layer.output.channels / layer.groups, lanes);
  const int64_t chunks = ceil_div(depth, batch.chunk);
  const int64_t widenings = chunks > 1 ? blocks : layer.groups;
  const int64_t split_lines = batch.chunk % (filter_depth(layer) / layer.window.y.size) == 0 ? 0 : chunks - 1;
  const int64_t lines = is_pointwise(layer) ? 0 : layer.window.y.size + split_lines;
  const int64_t runs = lines * (layer.groups == 1 && layer.window.x.dilation == 1 ? 1 : layer.window.x.size);
  const int64_t pixel_cycles = widenings * (depth / 12 + 5 * runs) + blocks * finish_block_cycles;
  const int64_t stretch_cycles = widenings * (30 * chunks + 15 * lines);
  return [=, width = layer.output.width, joins_rows = is_pointwise(layer)](CallShape call) {
    const int64_t pixels = call.rows * width;
    const int64_t batches = ceil_div(pixels, batch.pixels);
    const int64_t stretches = batches + (call.rows - 1) / (joins_rows ? call.adjacent_input_rows : 1);
    const int64_t whole_tiles = batch.pixels < tile_pixels ? 0 : pixels / tile_pixels;
    const int64_t lone_pixels = pixels - whole_tiles * tile_pixels;
    const int64_t multiply_cycles =
        whole_tiles * (depth * 5 / 2 + 8 * chunks) + lone_pixels * (depth + 8 * chunks);
    return Work{.cycles = call_cycles + weight_bytes / fetched_bytes_per_cycle + pixels * pixel_cycles +
                          stretches * stretch_cycles + blocks * (multiply_cycles + 15 * batches)};
  };
}

// One that keeps its patches on the stack, and one that has more room in scratch.
Kernels conv(const ConvLayer& layer) {
  const int64_t depth = round_up(filter_depth(layer), 2);
  const int64_t image_pixels = int64_t{layer.output.height} * layer.output.width;
  const auto pixels_in = [&](int64_t elements) {
    const int64_t tiles = std::clamp<int64_t>(elements / depth / tile_pixels, 1, 16);
    return std::min(tiles * tile_pixels, image_pixels);
  };
  const int64_t lean_pixels = pixels_in(stack_patch_elements);
  const int64_t room = stack_patch_elements / lean_pixels / 2 * 2;
  // A chunk that must be partial holds whole lines of the window, if any fit.
  const int64_t line = filter_depth(layer) / layer.window.y.size;
  const bool holds_lines = line <= room && line % 2 == 0;
  const Batch lean = {lean_pixels, depth <= room ? depth : holds_lines ? room / line * line : room};
  const Batch roomy = {pixels_in(4096), depth};  // a quarter of the nearest cache

  const Constant weights = packed_conv(layer);
  Kernels kernels;
  for (const Batch batch : {lean, roomy}) {
    const bool uses_scratch = batch.pixels * batch.chunk > stack_patch_elements;
    if (!kernels.empty() && !uses_scratch) break;
    Kernel kernel = avx2_kernel("conv",
                                {{"window", window_parameter(layer)},
                                 {"groups", layer.groups},
                                 {"group_inputs", layer.input.channels / layer.groups},
                                 {"group_outputs", layer.output.channels / layer.groups},
                                 {"is_pointwise", is_pointwise(layer)},
                                 {"depth", depth},
                                 {"chunk", batch.chunk},
                                 {"batch_pixels", batch.pixels},
                                 {"in_zero_point", learned(layer.input_zero_point)},
                                 {"limits", limits_parameter(layer.output_zero_point, layer.clamp)}},
                                weights);
    append(kernel.name, " {}x{}", batch.pixels, batch.chunk);
    kernel.scratch_bytes = uses_scratch ? batch.pixels * batch.chunk * int64_t{sizeof(int16_t)} : 0;
    kernel.work = conv_work(layer, batch, weights.size_bytes());
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

// ---- Depthwise convolution ----

Constant packed_depthwise(const ConvLayer& layer) {
  const int64_t taps = window_taps(layer);
  const int64_t channels = layer.output.channels;
  const int64_t copies = channels / layer.input.channels;
  return piecewise_constant(
      "pack(" + layer.weights.description() + ")", ceil_div(channels, lanes),
      record_bytes + lanes + round_up(taps, 2) * lanes * int64_t{sizeof(int16_t)},
      [=](int64_t piece, std::span<uint8_t> out) {
        const Range block = block_channels(piece, channels);
        for (int64_t channel = block.first; channel < block.end; ++channel) {
          const int64_t lane = lane_of(channel - block.first);
          std::vector<int8_t> filter(taps);
          for (int64_t tap = 0; tap < taps; ++tap) {
            filter[tap] = layer.weights.elements<int8_t>(tap * channels + channel, 1)[0];
            store<int16_t>(out.subspan(record_bytes + lanes), (tap / 2 * lanes + lane) * 2 + tap % 2,
                           filter[tap]);
          }
          write_record(out, lane, bias_for_stored_inputs(layer, channel, filter), layer.multipliers[channel]);
          out[record_bytes + channel - block.first] = channel / copies - block.first / copies;
        }
      });
}

Kernels depthwise(const ConvLayer& layer) {
  if (layer.input.channels == 1) return conv(as_ordinary_conv(layer));
  const auto work = [](Patches call) {
    const bool spreads = call.run_bytes < lanes || call.run_bytes != call.channels;
    return Work{.cycles = 10 + call.pixels * ceil_div(call.channels, lanes) *
                                   (finish_block_cycles + round_up(call.runs, 2) * (spreads ? 5 : 3) / 2)};
  };
  Kernel kernel = patch_depthwise_kernel(
      layer, {"avx2 depthwise", "snug_avx2_depthwise", runtime_source("avx2/depthwise"),
              [=](Range /*all*/) { return packed_depthwise(layer); }, work});
  kernel.work = [driven = kernel.work,
                 fetch_cycles = kernel.weights.size_bytes() / fetched_bytes_per_cycle](CallShape call) {
    const Work own = driven(call);
    return Work{.cycles = fetch_cycles + own.cycles + own.instructions / instructions_per_cycle};
  };
  return {kernel};
}

// ---- The rest ----

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& /*lookup*/) {
  if (layer.arithmetic != Arithmetic::int8 || layer.kind == ConvLayer::Kind::transposed) return {};
  return layer.kind == ConvLayer::Kind::depthwise ? depthwise(layer) : conv(layer);
}

Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& /*lookup*/) {
  const LoopCost cost = {.per_call = 10, .group_elements = 2 * lanes, .per_group = 3};
  return {dots_kernel(layer, {"avx2 dots", "snug_avx2_dots", runtime_source("avx2/dots"), {}, cost})};
}

Kernels kernels_for(const BinaryLayer& layer, const KernelLookup& lookup) {
  const std::optional<LinearAdd> form = find_plain_add(layer, lookup.is_updatable);
  if (!form) return {};
  Kernel kernel = avx2_kernel("add", linear_add_fields(layer, *form), {});
  kernel.work = [row_cycles = 20 + 7 * ceil_div(layer.row_bytes, lanes)](CallShape call) {
    return Work{.cycles = call_cycles + call.rows * row_cycles};
  };
  kernel.in_place = true;
  return {kernel};
}

}  // namespace

constinit const Backend backend = {.name = "avx2",
                                   .kernels = SNUGC_KERNELS_BY(avx2::kernels_for),
                                   .is_updatable = true,
                                   .float_unit = FloatUnit::avx};

}  // namespace snugc::avx2
