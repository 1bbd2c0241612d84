// Convolutions differ only in how their C driver finds the inputs of a pixel. All then widen two
// pixels into scratch and run the same tiles, either whole or in chunks that fit lean scratch.
#include <algorithm>
#include <functional>

#include "base/integers.h"
#include "kernels/dsp/borders.h"
#include "kernels/dsp/dsp.h"
#include "kernels/dsp/tiles.h"
#include "kernels/dsp/windows.h"
#include "kernels/parameters.h"
#include "kernels/runtime.h"

namespace snugc::dsp {
namespace {

constexpr int64_t panel_word_bytes = 16;  // a word of input for each of two pixels, widened
constexpr int64_t widen_word_instructions = 12;
constexpr int64_t most_patch_bytes = 48;  // SNUG_DSP_MOST_SMALL_BYTES; five times this is lean
constexpr int most_small_rows = 16;       // SNUG_DSP_MOST_SMALL_ROWS

// Instructions of a C driver.
struct DriverCost {
  double per_call = 0;
  double per_row = 0;
  double per_pair = 0;
  double per_chunk = 0;
  double per_fill = 0;    // to find all the inputs of a pair once, without widening them
  double per_gather = 0;  // and more, for each pixel
};

struct Driver {
  std::string name;    // for reports
  std::string source;  // in runtime/dsp
  Fields parameters;
  InputOrder order;
  int64_t lean_chunk_words = 0;
  int64_t block_channels = 32;  // SNUG_DSP_BLOCK_CHANNELS
  bool pairs_across_rows = true;
  int64_t gather_bytes = 0;  // of scratch, beyond the panel
  Constant trailer;          // follows the weights
  std::function<DriverCost(CallShape)> cost;
  std::optional<WindowRoutine> window;  // widens, in place of the driver
};

// As few chunks as fit, and about equal. Whole rounds of four words let layers share routines.
int64_t balanced_chunk_words(int64_t words) {
  return std::min(words,
                  round_up(ceil_div(words, ceil_div(words, lean_scratch_bytes / panel_word_bytes)), 4));
}

bool has_one_whole_tap(const ConvLayer& layer) {
  const auto& [y, x] = layer.window;
  return y.size == 1 && x.size == 1 && y.pad == 0 && x.pad == 0 && layer.groups == 1 &&
         layer.input.channels >= 4 && row_borders(layer).padding_taps == 0 &&
         column_borders(layer).padding_taps == 0;
}

// Of a pointwise layer: it skips no input pixel.
bool is_flat(const ConvLayer& layer) {
  return layer.input.height == layer.output.height && layer.input.width == layer.output.width;
}

Driver pointwise_driver(const ConvLayer& layer) {
  const int channels = layer.input.channels;
  const bool flat = is_flat(layer);
  Driver driver = {.name = "1x1 conv", .source = "pointwise"};
  driver.parameters = {{"overlap", -channels & 3},
                       {"input_height", layer.input.height},
                       {"output_height", layer.output.height},
                       {"output_width", layer.output.width},
                       {"row_stride", layer.window.y.stride},
                       {"step_bytes", flat ? channels : channels * layer.window.x.stride},
                       {"flat", flat}};
  append_run(driver.order, 0, channels);
  driver.lean_chunk_words = balanced_chunk_words(ceil_div(channels, 4));
  driver.cost = [flat](CallShape shape) {
    const auto run_rows = static_cast<double>(flat ? std::min(shape.rows, shape.adjacent_input_rows) : 1);
    return DriverCost{.per_call = 30, .per_row = 50 / run_rows, .per_pair = 40, .per_chunk = 40};
  };
  return driver;
}

Driver tap_driver(const ConvLayer& layer) {
  const auto& [y, x] = layer.window;
  const int channels = layer.input.channels / layer.groups;
  const bool joins_taps = layer.groups == 1 && x.dilation == 1 && channels % 4 == 0;
  Driver driver = {.name = "conv", .source = "conv", .trailer = padding_constant(layer, channels)};
  for (int64_t tap = 0; tap < int64_t{y.size} * x.size; ++tap)
    append_run(driver.order, tap * channels, channels);
  const int64_t words = std::ssize(driver.order) / 4;
  driver.parameters = {{"window", window_parameter(layer)},
                       {"groups", layer.groups},
                       {"input_channels", layer.input.channels},
                       {"group_channels", channels},
                       {"tap_words", ceil_div(channels, 4)},
                       {"overlap", -channels & 3},
                       {"joins_taps", joins_taps}};
  driver.lean_chunk_words = balanced_chunk_words(words);
  const double split_share = joins_taps ? 1 - column_borders(layer).inner_pair_share() : 1;
  const DriverCost cost = {.per_call = 30,
                           .per_row = 50,
                           .per_pair = 110,
                           .per_chunk = 95,
                           .per_fill = y.size * (75 + split_share * 45 * x.size)};
  driver.cost = [cost](CallShape) { return cost; };
  return driver;
}

// To copy a short run of bytes.
double copy_instructions(int64_t bytes) {
  return bytes < 4 ? 8 : static_cast<double>(2 + 4 * ceil_div(bytes, 4));
}

Driver small_driver(const Prices& prices, const ConvLayer& layer) {
  const auto& [y, x] = layer.window;
  const int row_bytes = x.size * layer.input.channels;
  const WindowRoutine window = window_routine(prices, y.size, row_bytes, x.stride % 4 * layer.input.channels);
  const double outer_share = 1 - column_borders(layer).inner_pair_share() * row_borders(layer).inner_share();
  const double outer =
      130 + 4 * y.size + 2 * row_borders(layer).image_taps * (10 + copy_instructions(row_bytes));
  const DriverCost cost = {
      .per_call = 50, .per_row = 45.0 + 20 * y.size, .per_pair = 40, .per_fill = outer_share * outer};
  return {.name = "small conv",
          .source = "small_conv",
          .parameters = {{"window", window_parameter(layer)},
                         {"widen", window.source->name},
                         {"input_channels", layer.input.channels},
                         {"zero_point", learned(layer.input_zero_point)}},
          .order = window.order,
          .lean_chunk_words = std::ssize(window.order) / 4,
          .pairs_across_rows = false,
          .cost = [cost](CallShape) { return cost; },
          .window = window};
}

Driver patch_driver(const ConvLayer& layer) {
  const auto& [y, x] = layer.window;
  const int64_t row_bytes = int64_t{x.size} * layer.input.channels;
  const int64_t patches = ceil_div(y.size, most_patch_bytes / row_bytes);
  const int64_t patch_rows = ceil_div(y.size, patches);
  const int64_t patch_words = ceil_div(patch_rows * row_bytes, 4);
  const bool spans_rows = x.size == layer.input.width && y.dilation == 1;
  Driver driver = {.name = "patch conv",
                   .source = "patch_conv",
                   .lean_chunk_words = patch_words,
                   .block_channels = 16,  // SNUG_DSP_PATCH_BLOCK_CHANNELS
                   .gather_bytes = 4 * patch_words};
  for (int64_t row = 0; row < y.size; row += patch_rows)
    append_run(driver.order, row * row_bytes, std::min(patch_rows, y.size - row) * row_bytes);
  driver.parameters = {{"window", window_parameter(layer)},
                       {"input_channels", layer.input.channels},
                       {"zero_point", learned(layer.input_zero_point)},
                       {"patch_rows", patch_rows},
                       {"patch_words", patch_words},
                       {"spans_rows", spans_rows}};
  // A patch that reaches into the padding is gathered tap by tap.
  const Borders rows = row_borders(layer);
  const Borders columns = column_borders(layer);
  const double inner_share = (x.dilation > 1 ? 0 : columns.inner_share()) *
                             (patches > 1 ? (1 + rows.inner_share()) / 2 : rows.inner_share());
  const double inner = y.size * (30 + copy_instructions(row_bytes));
  const double outer = 60 * static_cast<double>(patches) + 10 * y.size +
                       rows.image_taps * (25 + 10 * x.size +
                                          columns.image_taps * (6 + copy_instructions(layer.input.channels)));
  driver.cost = [=](CallShape shape) {
    const double split_share =
        static_cast<double>(patch_rows - 1) / static_cast<double>(shape.adjacent_input_rows);
    const double gather =
        inner_share * (spans_rows ? std::min(split_share, 1.0) : 1) * inner + (1 - inner_share) * outer;
    return DriverCost{.per_call = 30,
                      .per_row = 85,
                      .per_pair = 55,
                      .per_chunk = 45,
                      .per_fill = 40 * static_cast<double>(patches),
                      .per_gather = 75 * static_cast<double>(patches) + gather};
  };
  return driver;
}

std::optional<Driver> choose_driver(const Prices& prices, const ConvLayer& layer) {
  if (has_one_whole_tap(layer)) return pointwise_driver(layer);
  const int channels = layer.input.channels / layer.groups;
  const auto& [y, x] = layer.window;
  const int64_t row_bytes = int64_t{x.size} * channels;
  if (layer.groups == 1 && y.size * row_bytes <= most_patch_bytes && y.size <= most_small_rows &&
      x.dilation == 1 && layer.output.width > 1)
    return small_driver(prices, layer);
  if (layer.groups == 1 && channels % 4 != 0 && row_bytes <= most_patch_bytes) return patch_driver(layer);
  if (channels >= 4) return tap_driver(layer);
  return std::nullopt;
}

// How a layer's work is cut up.
struct Product {
  int64_t words = 0;
  int64_t chunk_words = 0;
  int64_t channels = 0;  // of one group
  int64_t block_channels = 0;

  int64_t chunks() const { return ceil_div(words, chunk_words); }
  int64_t blocks() const { return chunks() == 1 ? 1 : ceil_div(channels, block_channels); }
};

// The routines of a snug_dsp_phases, and what they cost for all the channels of a group.
struct Phases {
  SourceRef first;
  SourceRef middle;
  SourceRef last;
  Work work;

  Parameter parameter() const {
    return Fields{{"first", address_of(first)}, {"middle", address_of(middle)}, {"last", address_of(last)}};
  }
};

Phases make_phases(const Prices& prices, const Product& product, TileSpec spec) {
  Phases phases;
  const auto add = [&](bool resumes, bool finishes, int64_t chunks, int64_t words) -> SourceRef {
    if (chunks <= 0) return nullptr;
    spec.resumes = resumes;
    spec.finishes = finishes;
    spec.words = words;
    const auto [source, per_call, per_tile] = tile_routine(prices, spec);
    phases.work +=
        chunks * (product.blocks() * per_call + ceil_div(product.channels, tile_channels) * per_tile);
    return source;
  };
  const int64_t chunks = product.chunks();
  phases.first = add(false, false, chunks > 1 ? 1 : 0, product.chunk_words);
  phases.middle = add(true, false, chunks - 2, product.chunk_words);
  phases.last = add(chunks > 1, true, 1, product.words - (chunks - 1) * product.chunk_words);
  return phases;
}

Kernel make_kernel(const Prices& prices, const ConvLayer& layer, const Driver& driver, const Product& product,
                   TileSpec spec, const Rescale& rescale) {
  const Phases pair = make_phases(prices, product, spec);
  spec.pixels = 1;
  const Phases single = layer.output.width % 2 == 1 ? make_phases(prices, product, spec) : Phases{};

  Kernel kernel = {.name = fmt::format("dsp {} 2x4{}{}", driver.name,
                                       spec.pairing == Pairing::nibbles ? " of nibbles" : "",
                                       product.chunks() > 1 ? " in chunks" : ""),
                   .function = "snug_dsp_" + driver.source,
                   .parameters = driver.parameters,
                   .source = calling(runtime_source("dsp/" + driver.source),
                                     {pair.first, pair.middle, pair.last, single.first, single.middle,
                                      single.last, driver.window ? driver.window->source : nullptr}),
                   .scratch_bytes = product.chunk_words * panel_word_bytes + driver.gather_bytes};
  Fields fields = {{"pair", pair.parameter()},
                   {"single", single.parameter()},
                   {"words", product.words},
                   {"chunk_words", product.chunk_words},
                   {"channels", product.channels},
                   {"block_channels", product.block_channels},
                   {"pixel_bytes", layer.output.channels},
                   {"word_bytes", packed_word_bytes(tile_channels, spec.pairing)},
                   {"tile_bytes", packed_word_bytes(tile_channels, spec.pairing) * product.words +
                                      int64_t{tile_channels} * rescale.form.channel_bytes()}};
  if (rescale.form.stored != Stored::all)
    fields.push_back({"scale", Fields{{"words", list_of(rescale.scale())}}});
  kernel.parameters.insert(kernel.parameters.begin(), {"product", std::move(fields)});
  const Work widening = driver.window ? driver.window->work : product.words * Work{widen_word_instructions};
  kernel.work = [product, widening, driver_cost = driver.cost, width = layer.output.width,
                 groups = layer.groups, pairs_across_rows = driver.pairs_across_rows, pair_tiles = pair.work,
                 single_tiles = single.work](CallShape shape) {
    const DriverCost cost = driver_cost(shape);
    const double fill =
        cost.per_fill + (product.chunks() > 1 ? cost.per_chunk * static_cast<double>(product.chunks()) : 0);
    const Work around_tiles =
        Work{static_cast<int64_t>(cost.per_pair + fill * static_cast<double>(product.blocks()))} +
        product.blocks() * widening;
    const int64_t singles = pairs_across_rows ? shape.rows * width % 2 : width % 2 * shape.rows;
    const int64_t pairs = (shape.rows * width - singles) / 2;
    const auto gathers = static_cast<double>(shape.rows * width * product.blocks());
    return Work{static_cast<int64_t>(cost.per_gather * gathers + cost.per_call +
                                     cost.per_row * static_cast<double>(shape.rows))} +
           groups * (pairs * (pair_tiles + around_tiles) + singles * (single_tiles + around_tiles));
  };
  return kernel;
}

}  // namespace

Kernels conv_kernels(const ConvLayer& layer, const KernelLookup& lookup) {
  std::optional<Driver> driver = choose_driver(lookup.prices, layer);
  if (!driver) return {};
  WeightSurvey survey = survey_weights(layer, std::ssize(driver->order));
  if (lookup.thrift.coding == Thrift::Coding::always && survey.fits_nibbles &&
      survey.pairing == Pairing::merged)
    survey.pairing = Pairing::nibbles;
  std::optional<Rescale> whole = plan_rescale(layer, survey.totals);
  if (!whole) return {};
  add_corrections(*whole, layer, survey.pairing);
  Rescale rescale = layer.is_updatable ? *whole : with_least_storage(*whole);
  const bool is_brief = lookup.thrift.routines != Thrift::Routines::tuned;
  // Layers with and without a ReLU then share their routines.
  rescale.form.rounds_negatives |= is_brief && rescale.form.stored == Stored::two_words;

  Kernels kernels;
  if (has_one_whole_tap(layer) && is_flat(layer) && layer.output.width == 1 && !rescale.form.corrects) {
    kernels.push_back(dense_kernel(lookup, layer, survey.pairing, rescale));
    if (layer.output.height == 1) return kernels;
  }
  const int channels = layer.output.channels / layer.groups;
  const Constant tiles = packed_tiles(layer, {.channels = channels, .groups = layer.groups}, driver->order,
                                      survey.pairing, rescale);
  if (!driver->trailer.empty()) driver->parameters.push_back({"padding_offset", tiles.size_bytes()});
  const Constant weights = joined_constant({tiles, driver->trailer});
  const int64_t words = std::ssize(driver->order) / 4;
  const auto offer = [&](int64_t chunk_words) {
    kernels.push_back(make_kernel(lookup.prices, layer, *driver,
                                  {words, chunk_words, channels, driver->block_channels},
                                  {.is_ragged = channels % tile_channels != 0,
                                   .pairing = survey.pairing,
                                   .form = rescale.form,
                                   .is_brief = is_brief},
                                  rescale));
    kernels.back().weights = weights;
  };
  offer(driver->lean_chunk_words);
  if (driver->lean_chunk_words < words) offer(words);
  if (!lookup.is_for_stages && !rescale.form.corrects && !is_brief && survey.pairing != Pairing::nibbles)
    std::ranges::move(winograd_kernels(lookup.prices, layer, *whole), std::back_inserter(kernels));
  return kernels;
}

}  // namespace snugc::dsp
