// With one pixel, each input meets each weight once, so inputs are widened as they are read and no
// scratch is needed. A ragged last tile is narrower, because these layers can be very deep.
#include <algorithm>
#include <array>

#include "base/integers.h"
#include "kernels/dsp/dsp.h"
#include "kernels/runtime.h"

namespace snugc::dsp {
namespace {

struct DenseSpec {
  int depth = 0;
  int channels = tile_channels;
  Pairing pairing = Pairing::merged;
  std::optional<RescaleForm> form;  // without one, the routine adds to 32-bit sums
  bool is_brief = false;

  // Of the arguments in the frame, which follow the scale.
  int frame_at(int argument_at) const { return argument_at + (form ? 4 * form->scale_words() : 0); }
};

struct DenseRoutine {
  SourceRef source;
  Work work;  // of one call
};

constexpr int next_tile = 1;

// The arguments, as they are pushed.
enum Frame { vector_at = 0, output_at = 8, tiles_at = 12 };

// Inputs are loaded two words at a time, since each change between RAM and flash costs a Cortex-M4 a cycle.
// The first word may be short, so it is loaded alone.
void write_word(Routine& routine, const DenseSpec& spec, Place place) {
  const std::array<std::string, 2> inputs = {"odds", "next"}, first = {"word0", "word1"},
                                   second = {"word2", "word3"};
  const bool is_second = (place.count - place.index) % 2 == 1 && !place.is_fresh && place.index > 0;
  const bool has_second = (place.count - place.index) % 2 == 0;
  if (place.is_fresh) {
    const int first_bytes = (spec.depth - 1) % 4 + 1;
    routine.op("ldr input, [sp, #{}]", spec.frame_at(vector_at));
    if (has_second) routine.op("ldr next, [input, #{}]", first_bytes);
    routine.op("ldr odds, [input], #{}", first_bytes + 4 * (place.count - 1));
  } else if (!is_second) {
    load_words(routine, "input", std::span(inputs).first(has_second ? 2 : 1), place, 1);
  }
  const int pairs = (spec.channels + 1) / 2;
  const PairWords for_evens = {pairs, 0, 2 * pairs}, for_odds = {pairs, pairs, 2 * pairs};
  load_pairs(routine, first, for_evens, spec.pairing, place);
  load_pairs(routine, second, for_odds, spec.pairing, place);
  routine.op("sxtb16 evens, {}", inputs.at(is_second ? 1 : 0));
  routine.op("sxtb16 odds, {}, ror #8", inputs.at(is_second ? 1 : 0));
  write_products(routine, std::array<std::string, 1>{"evens"}, first, for_evens, spec.pairing, place);
  place.is_fresh = false;
  write_products(routine, std::array<std::string, 1>{"odds"}, second, for_odds, spec.pairing, place);
}

void write_results(Routine& routine, const DenseSpec& spec) {
  routine.op("ldr output, [sp, #{}]", spec.frame_at(output_at));
  routine.op("ldr tiles, [sp, #{}]", spec.frame_at(tiles_at));
  write_unmerge(routine, 1, spec.channels, spec.pairing);
  for (int channel = 0; channel < spec.channels; ++channel) {
    const std::string sum = sum_name(0, channel);
    const int scale = scale_bits(spec.pairing, channel);
    if (spec.form) {
      write_rescale(routine, *spec.form, {&sum, 1}, scale, channel * spec.form->channel_bytes(), 0,
                    channel > 0);
      routine.op("strb {}, [output, #{}]", sum, channel);
    } else {
      routine.op("ldr word{}, [output, #{}]", channel, 4 * channel);
      routine.op("add {0}, word{1}, {0}{2}", sum, channel, scale > 0 ? ", asr #8" : "");
    }
  }
  for (int channel = 0; channel < spec.channels && !spec.form; ++channel)
    routine.op("str {}, [output, #{}]", sum_name(0, channel), 4 * channel);
  if (spec.form) routine.op("add weights, weights, #{}", spec.channels * spec.form->channel_bytes());
  routine.op("add output, output, #{}", spec.channels * (spec.form ? 1 : 4));
  routine.op("subs tiles, tiles, #1");
  routine.op("str output, [sp, #{}]", spec.frame_at(output_at));
  routine.op("str tiles, [sp, #{}]", spec.frame_at(tiles_at));
}

DenseRoutine dense_routine(const Prices& prices, const DenseSpec& spec, int64_t tiles) {
  if (tiles == 0 || spec.channels == 0) return {};
  // Unless the weights need no work, eight words would not fit a Cortex-M4's cache.
  const int most_words = spec.pairing != Pairing::merged && prices.core == timing::Core::m4 ? 4 : 8;
  const int round_words = spec.channels == tile_channels && !spec.is_brief ? most_words : 2;
  const Rounds rounds = {ceil_div(spec.depth, 4), round_words, round_words};
  // Whole layers find their depth before the scale, so that many share a routine.
  const std::string depth = spec.form
                                ? fmt::format("{}_first{}", rounds.name_part(), (spec.depth - 1) % 4 + 1)
                                : fmt::format("{}{}", spec.depth, spec.is_brief ? "_brief" : "");
  Routine routine(prices,
                  fmt::format("snug_dsp_{}_1x{}_by_{}{}{}", spec.form ? "dense" : "sums", spec.channels,
                              depth, name_suffix(spec.pairing), spec.form ? spec.form->name_suffix() : ""),
                  spec.form ? "snug_dsp_dense_tiles" : "snug_dsp_sum_tiles",
                  fmt::format("One vector by {} of the outputs at a time.", spec.channels));
  routine.name_registers(0,
                         {"input", "weights", "word0", "word1", "word2", "word3", "evens", "odds", "next"});
  for (int channel = 0; channel < tile_channels; ++channel)
    routine.name_register(sum_name(0, channel), 9 + channel);
  routine.name_register("input_end", thumb::link_register);
  routine.name_registers(6, {"output", "tiles"});
  if (spec.form) name_rescale_registers(routine, 2);

  routine.enter(0, 11);
  if (spec.form) {
    routine.op("ldr input_end, [weights], #4");
    routine.op("add input_end, input_end, input");
    write_scale_push(routine, *spec.form);
  } else if (rounds.loops()) {
    routine.add_constant("input_end", "input", spec.depth);
  }
  routine.loop(next_tile, tiles, [&] {
    write_rounds(
        routine, rounds, true, [&](Place place) { write_word(routine, spec, place); },
        [&] { routine.op("cmp input, input_end"); });
    write_results(routine, spec);
    routine.op("bne {}b", int{next_tile});
  });
  routine.leave();
  return {routine.source({"dsp/cpu", spec.form ? "dsp/dense" : "dsp/partial_dense"}), routine.work()};
}

// Nibbles need two pairs of channels.
Pairing ragged_pairing(Pairing pairing) { return pairing == Pairing::nibbles ? Pairing::merged : pairing; }

// All but the weights, and the parameters that describe them.
Kernel tiled_kernel(const KernelLookup& lookup, const std::string& driver, DenseSpec spec, int channels) {
  const Prices& prices = lookup.prices;
  spec.is_brief = lookup.thrift.routines != Thrift::Routines::tuned;
  const DenseRoutine full = dense_routine(prices, spec, channels / tile_channels);
  spec.channels = channels % tile_channels;
  spec.pairing = ragged_pairing(spec.pairing);
  const DenseRoutine ragged = dense_routine(prices, spec, 1);
  const Work per_row = Work{40} + full.work + ragged.work;
  return {.name = fmt::format("dsp {} 1x4", replace_all(driver, "_", " ")),
          .function = "snug_dsp_" + driver,
          .parameters = {{"full", address_of(full.source)},
                         {"ragged", address_of(ragged.source)},
                         {"channels", channels}},
          .source = calling(runtime_source("dsp/" + driver), {full.source, ragged.source}),
          .work = [per_row](CallShape shape) { return Work{15} + shape.rows * per_row; }};
}

// For each row, `tiles` tiles of `width` channels, from the channel `first` on.
Constant packed_rows(const PartialDenseLayer& layer, Pairing pairing, int first, int tiles, int width) {
  if (tiles == 0 || width == 0) return {};
  InputOrder order;
  append_run(order, 0, layer.row_depth);
  return piecewise_constant(
      fmt::format("pack({})", layer.weights.description()), int64_t{layer.rows} * tiles,
      std::ssize(order) / 4 * packed_word_bytes(width), [=](int64_t piece, std::span<uint8_t> out) {
        std::vector<std::vector<int8_t>> channels(width);
        for (int index = 0; index < width; ++index) {
          const int64_t run = (first + piece % tiles * tile_channels + index) * layer.rows + piece / tiles;
          channels[index] = layer.weights.elements<int8_t>(run * layer.row_depth, layer.row_depth);
        }
        pack_tile(channels, order, pairing, out);
      });
}

}  // namespace

Kernel dense_kernel(const KernelLookup& lookup, const ConvLayer& layer, Pairing pairing,
                    const Rescale& rescale) {
  const int ragged_channels = layer.output.channels % tile_channels;
  const int full_channels = layer.output.channels - ragged_channels;
  InputOrder order;
  append_run(order, 0, layer.input.channels);
  const auto packed = [&](TileRange range) {
    if (range.channels == 0) return Constant();
    return joined_constant(
        {owned_constant(std::vector{layer.input.channels}), owned_constant(rescale.scale()),
         packed_tiles(layer, range, order, range.first == full_channels ? ragged_pairing(pairing) : pairing,
                      rescale)});
  };
  const Constant full = packed({0, full_channels}),
                 ragged = packed({full_channels, ragged_channels, 1, ragged_channels});
  Kernel kernel = tiled_kernel(lookup, "dense", {layer.input.channels, tile_channels, pairing, rescale.form},
                               layer.output.channels);
  kernel.parameters.push_back({"ragged_offset", full.size_bytes()});
  kernel.weights = joined_constant({full, ragged});
  return kernel;
}

Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& lookup) {
  if (layer.row_depth < 4) return {};
  const Pairing pairing = survey_weights(layer.weights, layer.row_depth).pairing;
  const int tiles = layer.outputs / tile_channels;
  const Constant full = packed_rows(layer, pairing, 0, tiles, tile_channels);
  const Constant ragged =
      packed_rows(layer, pairing, tiles * tile_channels, 1, layer.outputs % tile_channels);
  Kernel kernel =
      tiled_kernel(lookup, "partial_dense", {.depth = layer.row_depth, .pairing = pairing}, layer.outputs);
  kernel.parameters.push_back({"full_row_bytes", full.size_bytes() / layer.rows});
  kernel.parameters.push_back({"ragged_row_bytes", ragged.size_bytes() / layer.rows});
  kernel.parameters.push_back({"ragged_offset", full.size_bytes()});
  kernel.weights = joined_constant({full, ragged});
  return {kernel};
}

}  // namespace snugc::dsp
