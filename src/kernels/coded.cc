#include "kernels/coded.h"

#include <algorithm>
#include <bitset>
#include <cstring>

#include "base/text.h"
#include "kernels/runtime.h"
#include "kernels/stages.h"
#include "kernels/word_code.h"
#include "ops/samples.h"

namespace snugc {
namespace {

constexpr size_t most_values = 16;
constexpr int64_t survey_bytes = 1024;  // at a time; most weights are turned down within the first
// Less would not pay for the table and the code that unpacks. More is not for a microcontroller.
constexpr int64_t least_weights_bytes = 2048;
constexpr int64_t most_weights_bytes = 4 << 20;
constexpr int64_t least_saving_percent = 15;

// Every kernel's tile of channels divides these, or wastes little of them.
constexpr int64_t least_slice_channels = 4;
constexpr int64_t least_slice_bytes = 512;
constexpr int64_t most_slices = 256;
constexpr int slice_sizes = 4;
constexpr int64_t staged_pixels = 8;  // at least, where rows are short

constexpr Work slice_work{70};
constexpr Work stage_call_work{30};
constexpr Work run_work{45};
constexpr int64_t pair_word_instructions = 7;
constexpr int64_t half_word_instructions = 11;

// In order. There are none if there are more than `most_values`.
std::vector<int8_t> few_values(const Constant& weights) {
  std::bitset<256> seen;
  for (int64_t first = 0; first < weights.size_bytes(); first += survey_bytes) {
    for (const uint8_t value :
         weights.elements<uint8_t>(first, std::min(survey_bytes, weights.size_bytes() - first)))
      seen.set(value);
    if (seen.count() > most_values) return {};
  }
  std::vector<int8_t> values;
  for (size_t value = 0; value < seen.size(); ++value) {
    if (seen[value]) values.push_back(static_cast<int8_t>(value));
  }
  return values;
}

SourceRef table_source(const std::vector<uint16_t>& table) {
  constexpr size_t line_entries = 12;
  uint32_t hash = 0;
  std::string entries;
  for (size_t index = 0; index < table.size(); ++index) {
    hash = (hash ^ table[index]) * 0x01000193 + 1;
    append(entries, "{}{:#06x},", index % line_entries == 0 ? "\n    " : " ", table[index]);
  }
  const std::string name = fmt::format("snug_weight_pairs_{:08x}", hash);
  return std::make_shared<Source>(
      Source{.name = name,
             .declarations = fmt::format("extern const uint16_t {}[];\n", name),
             .definitions = fmt::format("const uint16_t {}[] = {{{}\n}};\n", name, entries)});
}

template <typename T>
std::vector<T> some_of(const std::vector<T>& items, Range range) {
  return items.size() <= 1 ? items : std::vector<T>(items.begin() + range.first, items.begin() + range.end);
}

ConvLayer slice_of(const ConvLayer& whole, Range channels) {
  const auto part = [&](const Constant& constant) {
    const int64_t bytes = constant.size_bytes() / whole.output.channels;
    return constant.empty() ? constant : part_of(constant, channels.first * bytes, channels.size() * bytes);
  };
  ConvLayer slice = whole;
  slice.output.channels = static_cast<int>(channels.size());
  slice.weights_shape[0] = channels.size();
  slice.weights = part(whole.weights);
  slice.float_bias = part(whole.float_bias);
  slice.bias = some_of(whole.bias, channels);
  slice.multipliers = some_of(whole.multipliers, channels);
  slice.weight_quantization.scales = some_of(whole.weight_quantization.scales, channels);
  slice.weight_quantization.zero_points = some_of(whole.weight_quantization.zero_points, channels);
  return slice;
}

struct ChannelSlice {
  int64_t pixel_bytes = 0;  // of its output
  Kernel kernel;
};

// Where a call's rows go. Unless there is only one slice, each is made in scratch and then spread over the
// output.
struct Staging {
  int64_t rows = 0;
  int64_t row_pixels = 1;
  int64_t bytes = 0;
};

std::function<Work(CallShape)> cost_model(const std::vector<ChannelSlice>& slices, Staging staging,
                                          Work unpacking) {
  // All slices are priced as the first, so that the price takes no longer than one kernel's.
  const Work spreading =
      staging.row_pixels * (Work{4} + Work{5 * ceil_div(slices[0].pixel_bytes, word_bytes)});
  return [=, count = std::ssize(slices), work = slices[0].kernel.work](CallShape call) {
    // The stage finds its weights in RAM.
    const auto stage = [&](int64_t rows) {
      const Work made = rows == 0 ? Work{} : stage_call_work + work({rows, call.adjacent_input_rows});
      return Work{made.instructions, made.cycles};
    };
    if (staging.rows == 0) return unpacking + stage(call.rows);
    return unpacking + count * (call.rows / staging.rows * stage(staging.rows) +
                                stage(call.rows % staging.rows) + call.rows * spreading);
  };
}

Kernel coded_kernel(const ConvLayer& layer, const std::vector<ChannelSlice>& slices) {
  std::vector<uint32_t> words;
  std::vector<size_t> ends;
  int64_t unpacked_bytes = 0;
  for (const ChannelSlice& slice : slices) {
    const int64_t bytes = slice.kernel.weights.size_bytes();
    words.resize(ends.emplace_back(words.size() + ceil_div(bytes, word_bytes)));
    slice.kernel.weights.read(
        0, {reinterpret_cast<uint8_t*>(words.data() + words.size()) - round_up(bytes, word_bytes),
            static_cast<size_t>(bytes)});
    unpacked_bytes = std::max(unpacked_bytes, round_up(bytes, word_bytes));
  }
  const bool are_floats = layer.arithmetic == Arithmetic::float32;
  const WordCode code =
      are_floats ? WordCode()
                 : WordCode(few_values(layer.weights), static_cast<int8_t>(layer.input_zero_point), words);
  CodedStream stream;
  std::vector<const Kernel*> stages;
  for (size_t index = 0, first = 0; index < slices.size(); first = ends[index++]) {
    const Kernel& kernel = slices[index].kernel;
    const auto stage = std::ranges::find_if(stages,
                                            [&](const Kernel* other) {
                                              return other->function == kernel.function &&
                                                     other->parameters == kernel.parameters;
                                            }) -
                       stages.begin();
    if (stage == std::ssize(stages)) stages.push_back(&kernel);
    stream.halfwords.insert(stream.halfwords.end(),
                            {static_cast<uint16_t>(stage), static_cast<uint16_t>(slices[index].pixel_bytes)});
    code.append_runs(std::span(words).subspan(first, ends[index] - first), kernel.weights.words(), stream);
  }

  Staging staging = {.row_pixels = layer.output.width};
  if (slices.size() > 1) {
    staging.rows = std::min<int64_t>(ceil_div(staged_pixels, staging.row_pixels), layer.output.height);
    staging.bytes = round_up(staging.rows * staging.row_pixels * slices[0].pixel_bytes, word_bytes);
  }
  const std::string unpacker = are_floats ? "widen_halves" : "look_up_pairs";
  StagedKernel staged("common", "coded", owned_constant(stream.halfwords).with_words(stream.numbers));
  staged.need(runtime_source("common/" + unpacker));
  const SourceRef table = are_floats ? nullptr : table_source(code.table());
  if (table) staged.need(table);
  staged.add_without_weights("stages", stages);
  Kernel kernel = staged.finish(fmt::format("{}, unpacked {} at a time", slices[0].kernel.name,
                                            slices[0].pixel_bytes / layer.value_bytes()),
                                {{"unpack", "snug_" + unpacker},
                                 {"table", table ? table->name : "NULL"},
                                 {"pixel_bytes", layer.output_pixel_bytes()},
                                 {"row_pixels", staging.row_pixels},
                                 {"staging_rows", staging.rows},
                                 {"staging", unpacked_bytes},
                                 {"stage_scratch", unpacked_bytes + staging.bytes}},
                                unpacked_bytes + staging.bytes);
  const Work unpacking =
      Work{std::ssize(words) * (are_floats ? half_word_instructions : pair_word_instructions)} +
      std::ssize(slices) * slice_work + ceil_div(layer.output.channels, least_slice_channels) * run_work;
  // The stages find their weights at the start of the scratch.
  for (const Kernel* stage : stages)
    kernel.alignment.scratch_bytes =
        std::max(kernel.alignment.scratch_bytes, needed_weights_alignment_bytes(*stage));
  kernel.work = cost_model(slices, staging, unpacking);
  kernel.best_rows = std::min<int64_t>(ceil_div(staged_pixels, staging.row_pixels), layer.output.height);
  return kernel;
}

}  // namespace

bool has_half_size(const Constant& weights, bool are_floats) {
  if (!are_floats) return !few_values(weights).empty();
  for (int64_t first = 0; first < weights.size_bytes(); first += survey_bytes) {
    const int64_t bytes = std::min(survey_bytes, weights.size_bytes() - first);
    const auto is_half = [](uint32_t bits) { return exact_half(bits).has_value(); };
    if (!std::ranges::all_of(weights.elements<uint32_t>(first / word_bytes, bytes / word_bytes), is_half))
      return false;
  }
  return true;
}

bool can_code_weights(const ConvLayer& layer) {
  const int64_t bytes = layer.weights.size_bytes();
  return layer.kind == ConvLayer::Kind::ordinary && layer.groups == 1 && !layer.is_updatable &&
         layer.arithmetic != Arithmetic::int16_int16 && layer.output_pixel_bytes() <= UINT16_MAX &&
         bytes >= least_weights_bytes && bytes <= most_weights_bytes && sample_of(layer.weights) &&
         has_half_size(layer.weights, layer.arithmetic == Arithmetic::float32);
}

Kernels coded_kernels(const ConvLayer& layer, const KernelLookup& lookup) {
  const int64_t channels = layer.output.channels, channel_bytes = layer.weights.size_bytes() / channels;
  int64_t slice_channels = least_slice_channels;
  while (slice_channels * channel_bytes < least_slice_bytes || slice_channels * most_slices < channels)
    slice_channels *= 2;
  const int64_t plain_bytes = lookup.find_stages(layer).at(0).weights.size_bytes();
  Kernels kernels;
  for (int size = 0; size < slice_sizes && (size == 0 || slice_channels < 2 * channels);
       ++size, slice_channels *= 2) {
    std::vector<ChannelSlice> lean, fast;
    for (int64_t first = 0; first < channels; first += slice_channels) {
      const ConvLayer slice = slice_of(layer, {first, std::min(first + slice_channels, channels)});
      const Kernels candidates = lookup.find_stages(slice);
      const auto cycles = [&](const Kernel& kernel) { return lookup.cycles_of(kernel, {2, 2}); };
      lean.push_back({slice.output_pixel_bytes(), std::ranges::min(candidates, {}, &Kernel::scratch_bytes)});
      fast.push_back({slice.output_pixel_bytes(), std::ranges::min(candidates, {}, cycles)});
    }
    kernels.push_back(coded_kernel(layer, lean));
    if (fast[0].kernel.scratch_bytes > lean[0].kernel.scratch_bytes)
      kernels.push_back(coded_kernel(layer, fast));
  }
  // A narrow slice may be padded to a whole tile.
  const int64_t least_bytes = std::ranges::min(kernels, {}, [](const Kernel& kernel) {
                                return kernel.weights.size_bytes();
                              }).weights.size_bytes();
  std::erase_if(kernels, [&](const Kernel& kernel) {
    return (lookup.is_word_aligned && kernel.alignment != Alignment{}) ||
           100 * kernel.weights.size_bytes() > std::min((100 - least_saving_percent) * plain_bytes,
                                                        (100 + least_saving_percent) * least_bytes);
  });
  return kernels;
}

bool has_coded_weights(const Kernel& kernel) { return kernel.function == "snug_coded"; }

}  // namespace snugc
