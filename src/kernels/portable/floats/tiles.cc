#include "kernels/portable/floats/tiles.h"

#include "base/integers.h"
#include "base/text.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/linear/linear.h"
#include "kernels/runtime.h"

namespace snugc::portable {
namespace {

constexpr int64_t float_bytes = sizeof(float);
constexpr int helium_lanes = 4;
constexpr int neon_lanes = 4;
// Of any build of the C.
constexpr int most_lanes = 16;
constexpr int most_plain_pixels = 8;

bool is_hybrid(const ConvLayer& layer) { return layer.arithmetic == Arithmetic::hybrid; }
int64_t weight_bytes(const ConvLayer& layer) { return is_hybrid(layer) ? 1 : float_bytes; }

const char* name_of(TileForm form) {
  return std::array{"ordinary", "depthwise", "dot"}.at(static_cast<int>(form));
}

TileForm form_of(const ConvLayer& layer, int64_t outputs, int lanes, TileUse use) {
  if (is_channelwise(layer)) return TileForm::depthwise;
  const bool wastes_lanes = 2 * outputs <= lanes && use.usual_steps >= 2 * int64_t{lanes};
  return wastes_lanes && !is_hybrid(layer) ? TileForm::dot : TileForm::ordinary;
}

// A tile's sums fill the registers, so the fewer its pixels, the wider its panels.
int64_t widest_panel(FloatUnit unit, TileForm form, int64_t outputs, TileUse use) {
  if (form == TileForm::dot) return 1;
  const bool is_single = use.most_pixels == 1;
  if (unit == FloatUnit::avx) return is_single ? 64 : 32;
  if (unit == FloatUnit::neon) return is_single ? 32 : 16;
  if (unit == FloatUnit::none) return is_single ? 8 : 4;
  if (unit == FloatUnit::fpu) return is_single || use.has_few_pixels ? 8 : 4;
  const int64_t vectors = ceil_div(outputs, helium_lanes);
  if (form == TileForm::depthwise) return int64_t{helium_lanes} * (is_single ? 4 : 2);
  if (is_single) return int64_t{helium_lanes} * (vectors <= 6 || vectors % 6 == 0 ? 6 : 4);
  return int64_t{helium_lanes} * (vectors % 6 == 3 ? 3 : 2);
}

thumb::PanelWork combined(int64_t count, const thumb::PanelWork& each, const thumb::PanelWork& more) {
  return {count * each.once + more.once, count * each.stretch + more.stretch, count * each.round + more.round,
          count * each.step + more.step};
}

}  // namespace

int float_lanes(const KernelLookup& lookup) {
  const FloatUnit unit = lookup.float_unit();
  if (unit == FloatUnit::neon) return neon_lanes;
  return unit == FloatUnit::avx ? 8 : unit == FloatUnit::helium ? helium_lanes : 1;
}

Work lane_work(const KernelLookup& lookup, int64_t instructions, int64_t divisions) {
  // Helium's arithmetic takes two cycles, and its divisions are Newton's.
  if (lookup.float_unit() == FloatUnit::helium) return {.cycles = (instructions + 6 * divisions) * 2};
  if (float_lanes(lookup) > 1) return {instructions};
  // A long formula is a chain of multiplications and additions, each of which waits for the last.
  const int64_t chain = instructions < exp_instructions ? 0 : instructions;
  return {.instructions = instructions + chain / 4,
          .cycles = 13 * divisions + (lookup.prices.core == timing::Core::m7 ? chain : 0)};
}

bool is_channelwise(const ConvLayer& layer) {
  return layer.groups > 1 && layer.groups == layer.input.channels && layer.groups == layer.output.channels;
}

bool keeps_latest_sums(const ConvLayer& layer) {
  return sums_in_blocks(layer) &&
         (layer.kind != ConvLayer::Kind::depthwise || layer.groups < layer.output.channels);
}

FloatTiles::FloatTiles(const ConvLayer& layer, const KernelLookup& lookup, TileUse use)
    : layer_(layer), outputs_(layer.output.channels / (is_channelwise(layer) ? 1 : layer.groups)) {
  const FloatUnit unit = lookup.float_unit();
  const bool has_assembly = unit == FloatUnit::fpu || unit == FloatUnit::helium;
  form_ = form_of(layer, outputs_, float_lanes(lookup), use);
  width_ = std::min(outputs_, widest_panel(unit, form_, outputs_, use));
  most_pixels_ = static_cast<int>(std::min<int64_t>(use.most_pixels, most_plain_pixels));
  const Parameter::List functions = has_assembly ? use_assembly(lookup, use) : use_c(lookup);

  const int lanes = has_assembly ? float_lanes(lookup) : most_lanes;
  if (form_ != TileForm::dot && (width_ % lanes != 0 || outputs_ % lanes != 0))
    room_bytes_ = (lanes - 1) * float_bytes;
  name_ = fmt::format(
      "{}{} {}x{}{}", std::array{"", "fpu ", "helium ", "avx ", "neon "}.at(static_cast<int>(unit)),
      is_hybrid(layer) ? "hybrid" : "float", priced_pixels(), width_, form_ == TileForm::dot ? " dot" : "");
  const int64_t depth = filter_depth(layer);
  fields_ = {{"whole_bytes", outputs_ / width_ * width_ * float_bytes},
             {"panel_bytes", outputs_ > width_ ? depth * width_ * weight_bytes(layer) : 0},
             {"pixel_bytes", layer.input_pixel_bytes()},
             {"scales_bytes", is_hybrid(layer) ? layer.output_pixel_bytes() : 0},
             {"outputs", outputs_},
             {"width", width_},
             {"depth", depth},
             {"most_pixels",
              has_assembly || most_pixels_ <= 4 ? Parameter(most_pixels_) : Parameter("SNUG_FLOAT_PIXELS")},
             {"form", fmt::format("SNUG_{}_TILE", to_upper(name_of(form_)))},
             {"range", range_parameter(layer.range)},
             {"tiles", functions}};
  if (!keeps_latest_sums(layer)) return;
  fields_.push_back({"in_blocks", "snug_tile_in_blocks"});
  sources_ = {calling(runtime_source("floats/blocks"), sources_)};
}

Parameter::List FloatTiles::use_assembly(const KernelLookup& lookup, TileUse use) {
  const bool has_vectors = lookup.float_unit() == FloatUnit::helium;
  const int64_t fitting =
      has_vectors
          ? std::min<int64_t>(3, (form_ == TileForm::ordinary ? 6 : 4) / ceil_div(width_, helium_lanes))
      : width_ > 4 ? 2
                   : 4;
  most_pixels_ = static_cast<int>(std::min<int64_t>(most_pixels_, fitting));
  Parameter::List functions;
  for (int pixels = 1; pixels <= most_pixels_; ++pixels) {
    Cost& cost = costs_.emplace_back();
    const bool is_unused = pixels < most_pixels_ && use.pixel_multiple % most_pixels_ == 0;
    if (is_unused || (pixels == 3 && !has_vectors && most_pixels_ > 3)) {
      functions.emplace_back("NULL");
      continue;
    }
    thumb::FloatTile tile = {lookup.prices,
                             has_vectors,
                             form_,
                             is_hybrid(layer_),
                             pixels,
                             static_cast<int>(width_),
                             static_cast<int>(outputs_ % width_),
                             true,
                             layer_.range.min,
                             layer_.range.max};
    tile.has_any_steps = use.step_multiple % tile.round_steps() != 0;
    const thumb::FloatRoutine& routine = thumb::float_routine(tile);
    cost = {combined(outputs_ / width_, routine.panel, routine.last_panel), tile.round_steps()};
    cost.work.once += routine.call;
    functions.emplace_back(fmt::format("SNUG_TILE({})", routine.source->name));
    sources_.push_back(routine.source);
  }
  return functions;
}

Parameter::List FloatTiles::use_c(const KernelLookup& lookup) {
  const std::string name = fmt::format("{}{}_tile", is_hybrid(layer_) ? "hybrid_" : "", name_of(form_));
  sources_ = {runtime_source("floats/" + name)};
  if (most_pixels_ > 4) most_pixels_ = most_plain_pixels;
  const int lanes = float_lanes(lookup), tallest = lanes > neon_lanes ? most_plain_pixels : 4;
  const int64_t vectors = ceil_div(outputs_, lanes), blocks = ceil_div(outputs_, width_);
  const int64_t product = (lanes > 1 ? 1 : 2) + (form_ == TileForm::depthwise ? 1 : 0);
  for (int pixels = 1; pixels <= std::min(most_pixels_, tallest); ++pixels) {
    const int64_t run = pixels == 1 ? 1 : 2 * pixels > tallest ? tallest : tallest / 2;
    const Work step = {
        .instructions = blocks * (3 + run) + vectors * ((is_hybrid(layer_) ? 3 : 1) + run * product),
        .weight_bytes = outputs_ * weight_bytes(layer_)};
    const Work once = {60 + blocks * (30 + 8 * run) + vectors * (2 * run + int64_t{14} * pixels)};
    const Work dot_round = {outputs_ * ceil_div(pixels, 2) * 7};
    costs_.push_back(form_ == TileForm::dot
                         ? Cost{{.once = once, .stretch = 3 * dot_round, .round = dot_round}, lanes}
                         : Cost{{.once = once, .stretch = {blocks * (12 + 4 * run)}, .round = step}, 1});
  }
  Parameter::List functions(4, "snug_" + name);
  if (lanes > 1 || most_pixels_ < 3) return functions;
  functions[2] = "NULL";
  costs_[2] = {};
  return functions;
}

int FloatTiles::pixels_taken(int64_t pixels) const {
  const int taken = static_cast<int>(std::min<int64_t>(pixels, priced_pixels()));
  return costs_[taken - 1].round_steps > 0 ? taken : taken - 1;
}

Work FloatTiles::work(int pixels, int64_t stretches, int64_t steps_each) const {
  const auto& [work, round_steps] = costs_[pixels - 1];
  return work.once + stretches * (work.stretch + steps_each / round_steps * work.round +
                                  steps_each % round_steps * work.step);
}

Constant FloatTiles::records() const {
  const int64_t channels = layer_.output.channels;
  Constant biases = layer_.float_bias.empty() ? filled_constant(channels * float_bytes) : layer_.float_bias;
  if (!is_hybrid(layer_)) return in_words(biases, float_bytes);
  std::vector<float> scales(channels);
  for (int64_t channel = 0; channel < channels; ++channel)
    scales[channel] = layer_.weight_quantization.scale(channel);
  return in_words(joined_constant({biases, owned_constant(scales)}), float_bytes);
}

Constant FloatTiles::panels() const {
  return packed_panels(layer_, {outputs_, width_, weight_bytes(layer_), false});
}

}  // namespace snugc::portable
