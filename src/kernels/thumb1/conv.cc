// Convolutions and dense layers. Their kernels share one layout of weights, and differ in how many pixels
// and inputs the panel holds.
#include <algorithm>
#include <numeric>

#include "base/integers.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/runtime.h"
#include "kernels/scan.h"
#include "kernels/thumb1/rescale.h"
#include "kernels/thumb1/tiles.h"

namespace snugc::thumb1 {
namespace {

constexpr int64_t most_sums = 48;      // SNUG_THUMB1_CONV_SUMS
constexpr int64_t stacked_sums = 16;   // if the panel takes the room of the others
constexpr int64_t partial_words = 24;  // SNUG_THUMB1_PARTIAL_WORDS
constexpr int64_t middling_scratch_bytes = 3 * lean_scratch_bytes;

// All that the work of a layer depends on.
struct Product {
  Machine machine;
  const Finish* finish = nullptr;
  Sliding sliding;
  int64_t groups = 1;
  int64_t channels = 1;  // of one group
  int64_t words = 1;
  int64_t runs = 1;  // in one line of the window
  int64_t run_bytes = 1;
  bool is_aligned = true;
  bool has_offsets = false;  // weights have zero points, so one more channel totals the inputs
  double padded_line_share = 0;
  int64_t clipped_columns = 0;
};

// How it is cut up.
struct Cut {
  int pixels = 1;
  int64_t chunk_words = 1;
  bool is_on_stack = false;

  bool operator==(const Cut&) const = default;
  int64_t sums() const { return is_on_stack ? stacked_sums : most_sums; }
  int64_t block_channels(const Product& product) const {
    return sums() / pixels - int64_t{product.has_offsets};
  }
};

int64_t panel_word_bytes(const Product& product, int pixels) {
  return int64_t{pixels} * (product.is_aligned ? 8 : 12);
}

// To put all the inputs of a tile into the panel once.
Work fill_work(const Product& product, const Cut& cut, int pixels, CallShape call) {
  const Move &widen = widen_routine(product.machine),
             &move = product.is_aligned ? widen : copy_routine(product.machine);
  const int64_t chunks = ceil_div(product.words, cut.chunk_words), width = product.sliding.output.width;
  const int64_t lines = product.sliding.window.y.size, chunk_bytes = 4 * cut.chunk_words;
  // A run is cut wherever a chunk ends within it.
  const int64_t cuts = chunks - 1 - (chunks - 1) * chunk_bytes / std::lcm(chunk_bytes, product.run_bytes);
  const int64_t parts =
      lines * product.runs *
          (product.is_aligned ? 1 : ceil_div(std::min(product.run_bytes, chunk_bytes), most_copy_bytes)) +
      cuts;
  const double rows =
      call.rows == 1 || width % pixels == 0 ? 1 : 1 + (pixels - 1.0) / static_cast<double>(width);
  const double clipped =
      pixels * std::min(1.0, product.padded_line_share +
                                 static_cast<double>(product.clipped_columns) /
                                     static_cast<double>(width * (product.runs > 1 ? product.runs : 1)));
  const bool divides =
      call.adjacent_input_rows > 1 && call.adjacent_input_rows < product.sliding.input.height;
  const int64_t row_instructions = divides && !product.machine.has_thumb2 ? 125 : 75;
  const Work part = Work{45} + pixels * move.per_pixel +
                    scaled(rows, Work{row_instructions} + move.per_call) +
                    scaled(clipped, Work{85} + move.per_call);
  Work work = parts * part + pixels * product.words * move.per_word + chunks * Work{30};
  if (!product.is_aligned)
    work += chunks * (Work{15} + widen.per_call + pixels * widen.per_pixel) +
            pixels * product.words * widen.per_word;
  return work;
}

Work tile_work(const Product& product, const Cut& cut, int pixels, CallShape call) {
  const Tile& tile = tile_routine(product.machine, pixels);
  const int64_t chunks = ceil_div(product.words, cut.chunk_words);
  const int64_t blocks = ceil_div(product.channels, cut.block_channels(product));
  const auto chunk = [&](int64_t words, bool resumes) {
    return tile.of_call(product.channels, words, resumes) + (blocks - 1) * tile.per_call + blocks * Work{30} +
           int64_t{product.has_offsets} * (Work{15} + tile.of_call(1, words, resumes));
  };
  Work work = chunk(product.words - (chunks - 1) * cut.chunk_words, chunks > 1);
  if (chunks > 1) work += chunk(cut.chunk_words, false) + (chunks - 2) * chunk(cut.chunk_words, true);
  work += product.finish->of_call(product.channels, pixels) + (blocks - 1) * product.finish->per_call +
          blocks * Work{55};
  if (product.has_offsets) work += product.channels * Work{6 + 5 * int64_t{pixels}};
  return Work{55} +
         product.groups * (work + (chunks > 1 ? blocks : 1) * fill_work(product, cut, pixels, call));
}

Work call_work(const Product& product, const Cut& cut, CallShape call) {
  const ImageSize& output = product.sliding.output;
  const auto of_rows = [&](int64_t rows) {
    const int64_t whole = rows * output.width / cut.pixels;
    const auto rest = static_cast<int>(rows * output.width % cut.pixels);
    return (whole > 0 ? whole * tile_work(product, cut, cut.pixels, call) : Work{}) +
           (rest > 0 ? tile_work(product, cut, rest, call) : Work{});
  };
  const int64_t images = call.rows / output.height;
  return Work{55} + (images > 0 ? images * of_rows(output.height) : Work{}) +
         of_rows(call.rows % output.height);
}

Cut best_cut(const Product& product, int64_t most_bytes, int64_t rows) {
  std::vector<Cut> cuts;
  for (int pixels = 1; pixels <= std::min<int64_t>(most_pixels, rows * product.sliding.output.width);
       ++pixels) {
    const int64_t most = std::min(product.words, most_bytes / panel_word_bytes(product, pixels));
    const int64_t even = ceil_div(product.words, ceil_div(product.words, most));
    for (const int64_t words : {even, std::min(round_up(even, 4), most), most / 4 * 4}) {
      if (words > 0) cuts.push_back({pixels, words});
    }
  }
  return std::ranges::min(cuts, {}, [&](const Cut& cut) {
    const Work work = call_work(product, cut, {rows, rows});
    // Weights in flash take some more.
    return product.machine.prices.cycles_of(work) + work.weight_bytes / 2;
  });
}

// The driver counts in 32 bits, padding included.
bool has_small_offsets(const ConvLayer& layer) {
  const auto is_small = [](const WindowAxis& axis, int64_t outputs, int64_t unit) {
    return (outputs + 1) * axis.stride + axis.pad + int64_t{axis.size} * axis.dilation < (1 << 30) / unit;
  };
  return is_small(layer.window.y, layer.output.height, 1) &&
         is_small(layer.window.x, layer.output.width, layer.input.channels);
}

Product product_of(const ConvLayer& layer, const Machine& machine) {
  const auto& [y, x] = layer.window;
  const int inputs = layer.input.channels / layer.groups;
  const bool joins_taps = layer.groups == 1 && x.dilation == 1;
  return {.machine = machine,
          .finish =
              &finish_routine(machine, rescale_form(layer.multipliers, layer.output_zero_point, layer.clamp)),
          .sliding = layer,
          .groups = layer.groups,
          .channels = layer.output.channels / layer.groups,
          .words = ceil_div(filter_depth(layer), 4),
          .runs = joins_taps ? 1 : x.size,
          .run_bytes = int64_t{inputs} * (joins_taps ? x.size : 1),
          .is_aligned = inputs % 4 == 0,
          .has_offsets = layer.arithmetic == Arithmetic::int8_offset,
          .padded_line_share = 1 - inside_taps(y, layer.input.height, layer.output.height) / y.size,
          .clipped_columns = layer.output.width - unpadded_outputs(x, layer.input.width, layer.output.width)};
}

Constant conv_weights(const ConvLayer& layer, const Product& product) {
  const int64_t depth = filter_depth(layer);
  const Constant records = piecewise_constant(
      "records", layer.output.channels, record_bytes, [=](int64_t channel, std::span<uint8_t> out) {
        const std::vector<int8_t> filter = layer.weights.elements<int8_t>(channel * depth, depth);
        const int32_t zero = product.has_offsets ? layer.weight_quantization.zero(channel) : 0;
        const int64_t bias =
            bias_for_stored_inputs(layer, channel, filter) + depth * zero * layer.input_zero_point;
        rescale_record(static_cast<int32_t>(bias), layer.multipliers[channel], zero).read(0, out);
      });
  const Constant ones = product.has_offsets ? packed_weights(filled_constant(depth, {1}), depth) : Constant{};
  const std::vector<uint8_t> padding(is_padded(layer) ? product.run_bytes : 0, layer.input_zero_point);
  return joined_constant({records, packed_weights(layer.weights, depth), ones, owned_constant(padding)});
}

Kernel make_kernel(const ConvLayer& layer, const Product& product, const Cut& cut) {
  const SourceRef widen = widen_routine(product.machine).source;
  const SourceRef copy = product.is_aligned ? nullptr : copy_routine(product.machine).source;
  std::vector<SourceRef> routines = {widen, copy, product.finish->source};
  // The last tile of a call may be short.
  Parameter::List tiles;
  for (int pixels = 1; pixels <= cut.pixels; ++pixels) {
    bool is_needed = pixels == cut.pixels;
    for (int64_t rows = 1; rows <= std::min(layer.output.height, cut.pixels); ++rows)
      is_needed |= rows * layer.output.width % cut.pixels == pixels;
    routines.push_back(is_needed ? tile_routine(product.machine, pixels).source : nullptr);
    tiles.emplace_back(thumb::address_of(routines.back()));
  }
  const int64_t channels = layer.input.channels;
  const int64_t filters_end = layer.output.channels * (record_bytes + 4 * product.words);
  return {.name = fmt::format("thumb1 conv {}x1{}", cut.pixels,
                              cut.chunk_words < product.words ? " in chunks" : ""),
          .function = "snug_thumb1_conv",
          .parameters = {{"pixels", cut.pixels},
                         {"words", product.words},
                         {"chunk_words", cut.chunk_words},
                         {"block_channels", cut.block_channels(product)},
                         {"input_channels", channels},
                         {"output_channels", layer.output.channels},
                         {"group_inputs", channels / layer.groups},
                         {"group_outputs", product.channels},
                         {"row_bytes", layer.input.row_bytes()},
                         {"step_bytes", channels * layer.window.x.stride},
                         {"runs", product.runs},
                         {"run_bytes", product.run_bytes},
                         {"run_step_bytes", channels * layer.window.x.dilation},
                         {"ones_offset", product.has_offsets ? filters_end : 0},
                         {"padding_offset", filters_end + (product.has_offsets ? 4 * product.words : 0)},
                         {"panel_offset", cut.is_on_stack ? cut.sums() : 0},
                         {"widen", widen->name},
                         {"copy", thumb::address_of(copy)},
                         {"finish", product.finish->source->name},
                         {"window", window_parameter(layer)},
                         {"tiles", tiles}},
          .source = calling(runtime_source("thumb1/conv"), routines),
          .scratch_bytes = cut.is_on_stack ? 0 : cut.chunk_words * panel_word_bytes(product, cut.pixels),
          .work = [product, cut](CallShape call) { return call_work(product, cut, call); }};
}

}  // namespace

Kernels conv_kernels(const ConvLayer& layer, const Machine& machine, bool is_stage) {
  if (!has_small_offsets(layer)) return {};
  const Product product = product_of(layer, machine);
  std::vector<Cut> cuts;
  // A stage is called for all its rows, and would be chosen for its scratch alone.
  if (layer.output.width == 1 && !is_stage)
    cuts.push_back(
        {1, std::min(product.words, 4 * (most_sums - stacked_sums) / panel_word_bytes(product, 1)), true});
  const int64_t whole_bytes = product.words * panel_word_bytes(product, most_pixels);
  for (const int64_t rows : {is_stage ? layer.output.height : 1, layer.output.height}) {
    for (const int64_t bytes : {lean_scratch_bytes, middling_scratch_bytes, whole_bytes}) {
      const Cut cut = best_cut(product, bytes, rows);
      if (std::ranges::find(cuts, cut) == cuts.end()) cuts.push_back(cut);
    }
  }
  const Constant weights = conv_weights(layer, product);
  Kernels kernels;
  for (const Cut& cut : cuts) kernels.emplace_back(make_kernel(layer, product, cut)).weights = weights;
  return kernels;
}

Kernels kernels_for(const PartialDenseLayer& layer, const Machine& machine) {
  const Tile& tile = tile_routine(machine, 1);
  const Move& widen = widen_routine(machine);
  const auto chunk = [&](int64_t words) {
    return Work{45 + (layer.row_depth % 4 != 0 ? 30 + 16 * words : 0)} + widen.per_call + widen.per_pixel +
           words * widen.per_word + tile.of_call(layer.outputs, words, true);
  };
  const int64_t words = ceil_div(layer.row_depth, 4), rest = words % partial_words;
  const Work row =
      Work{30} + words / partial_words * chunk(partial_words) + (rest > 0 ? chunk(rest) : Work{});
  return {{.name = "thumb1 partial dense",
           .function = "snug_thumb1_partial_dense",
           .parameters = {{"widen", widen.source->name},
                          {"tile", tile.source->name},
                          {"rows", layer.rows},
                          {"row_depth", layer.row_depth},
                          {"outputs", layer.outputs}},
           .source = calling(runtime_source("thumb1/partial_dense"), {widen.source, tile.source}),
           .weights = packed_weights(layer.weights, layer.row_depth),
           .work = [row](CallShape call) { return Work{35} + call.rows * row; }}};
}

}  // namespace snugc::thumb1
