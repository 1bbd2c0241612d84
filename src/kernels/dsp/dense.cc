// With one pixel, each input meets each weight once, so inputs are widened as they are read and no
// scratch is needed. A ragged last tile is narrower, because these layers can be very deep.
#include <algorithm>
#include <array>

#include "base/integers.h"
#include "kernels/dsp/dsp.h"
#include "kernels/runtime.h"

namespace snugc::dsp {
namespace {

constexpr int unrolled_words = 8;

struct DenseSpec {
  int depth = 0;
  int channels = tile_channels;
  Pairing pairing = Pairing::merged;
  std::optional<RescaleForm> form;  // without one, the routine adds to 32-bit sums
};

struct DenseRoutine {
  SourceRef source;
  int64_t instructions = 0;  // of one call
};

enum Label { next_tile = 1, next_words };

void write_word(Routine& routine, const DenseSpec& spec, bool fresh) {
  if (fresh) {
    routine.op("ldr odds, [vector]");
    routine.op("add input, vector, #{}", (spec.depth - 1) % 4 + 1);
  } else {
    routine.op("ldr odds, [input], #4");
  }
  routine.op("sxtb16 evens, odds");
  routine.op("sxtb16 odds, odds, ror #8");
  const int pairs = (spec.channels + 1) / 2;
  write_step(routine, std::array<std::string, 1>{"evens"}, pairs, spec.pairing, fresh);
  write_step(routine, std::array<std::string, 1>{"odds"}, pairs, spec.pairing, false);
}

// Returns how many more instructions run than were written.
int64_t write_repeated_words(Routine& routine, const DenseSpec& spec, int64_t count) {
  if (count == 0) return 0;
  const int64_t before = routine.instructions();
  routine.repeat(count, [&] { write_word(routine, spec, false); });
  return (count - 1) * (routine.instructions() - before);
}

void write_results(Routine& routine, const DenseSpec& spec) {
  write_unmerge(routine, 1, spec.channels, spec.pairing);
  for (int channel = 0; channel < spec.channels; ++channel) {
    const std::string sum = sum_name(0, channel);
    const bool scaled = spec.pairing == Pairing::merged && channel % 2 == 1;
    if (spec.form) {
      write_rescale(routine, *spec.form, {&sum, 1}, scaled);
      routine.op("strb {}, [output], #1", sum);
    } else {
      routine.op("ldr word0, [output]");
      routine.op("add word0, word0, {}{}", sum, scaled ? ", asr #8" : "");
      routine.op("str word0, [output], #4");
    }
  }
}

DenseRoutine dense_routine(const DenseSpec& spec, int64_t tiles) {
  if (tiles == 0 || spec.channels == 0) return {};
  Routine routine(fmt::format("snug_dsp_{}_{}x{}{}{}", spec.form ? "dense" : "sums", spec.depth,
                              spec.channels, spec.pairing == Pairing::separate ? "_separate" : "",
                              spec.form ? spec.form->name_suffix() : ""),
                  spec.form ? "snug_dsp_dense_tiles" : "snug_dsp_sum_tiles",
                  fmt::format("{} inputs by {} of the outputs at a time.", spec.depth, spec.channels));
  int number = 0;
  for (const char* name :
       {"vector", "weights", "output", "tiles", "input", "evens", "odds", "word0", "word1"})
    routine.name_register(name, number++);
  for (int channel = 0; channel < tile_channels; ++channel)
    routine.name_register(sum_name(0, channel), number++);
  routine.name_register("input_end", 14);
  if (spec.form) name_rescale_registers(routine, 5);

  const int64_t later_words = ceil_div(spec.depth, 4) - 1;
  const int64_t rounds = later_words / unrolled_words;
  routine.enter(4, 11);
  if (rounds > 0) routine.add_constant("input_end", "vector", spec.depth);
  const int64_t entry_instructions = routine.instructions();
  routine.label(next_tile);
  write_word(routine, spec, true);
  int64_t repeats = write_repeated_words(routine, spec, later_words % unrolled_words);
  if (rounds > 0) {
    const int64_t before = routine.instructions();
    routine.label(next_words);
    repeats += rounds * write_repeated_words(routine, spec, unrolled_words);
    routine.op("cmp input, input_end");
    routine.op("bne {}b", int{next_words});
    repeats += (rounds - 1) * (routine.instructions() - before);
  }
  write_results(routine, spec);
  routine.op("subs tiles, tiles, #1");
  routine.op("bne {}b", int{next_tile});
  const int64_t per_tile = routine.instructions() - entry_instructions + repeats;
  routine.leave();
  return {routine.source({"dsp/cpu", spec.form ? "dsp/dense" : "dsp/partial_dense"}),
          entry_instructions + 1 + tiles * per_tile};
}

// All but the weights, and the parameters that describe them.
Kernel tiled_kernel(const std::string& driver, DenseSpec spec, int channels) {
  const DenseRoutine full = dense_routine(spec, channels / tile_channels);
  spec.channels = channels % tile_channels;
  const DenseRoutine ragged = dense_routine(spec, 1);
  const int64_t per_row = 40 + full.instructions + ragged.instructions;
  return {.name = fmt::format("dsp {} 1x4", replace_all(driver, "_", " ")),
          .function = "snug_dsp_" + driver,
          .parameters = {{"full", address_of(full.source)},
                         {"ragged", address_of(ragged.source)},
                         {"channels", channels}},
          .source = calling(runtime_source("dsp/" + driver), {full.source, ragged.source}),
          .work = [per_row](CallShape shape) { return Work{15 + shape.rows * per_row}; }};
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

Kernel dense_kernel(const ConvLayer& layer, Pairing pairing, const Rescale& rescale) {
  const int ragged_channels = layer.output.channels % tile_channels;
  const int full_channels = layer.output.channels - ragged_channels;
  InputOrder order;
  append_run(order, 0, layer.input.channels);
  const Constant full = packed_tiles(layer, {.channels = full_channels}, order, pairing, rescale);
  const Constant ragged = packed_tiles(
      layer, {.first = full_channels, .channels = ragged_channels, .tile_width = ragged_channels}, order,
      pairing, rescale);
  Kernel kernel =
      tiled_kernel("dense", {.depth = layer.input.channels, .pairing = pairing, .form = rescale.form},
                   layer.output.channels);
  kernel.parameters.push_back({"ragged_offset", full.size_bytes()});
  kernel.weights = joined_constant({full, ragged});
  return kernel;
}

Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& /*lookup*/) {
  if (layer.row_depth < 4) return {};
  const Pairing pairing = survey_weights(layer.weights, layer.row_depth).pairing;
  const int tiles = layer.outputs / tile_channels;
  const Constant full = packed_rows(layer, pairing, 0, tiles, tile_channels);
  const Constant ragged =
      packed_rows(layer, pairing, tiles * tile_channels, 1, layer.outputs % tile_channels);
  Kernel kernel =
      tiled_kernel("partial_dense", {.depth = layer.row_depth, .pairing = pairing}, layer.outputs);
  kernel.parameters.push_back({"full_row_bytes", full.size_bytes() / layer.rows});
  kernel.parameters.push_back({"ragged_row_bytes", ragged.size_bytes() / layer.rows});
  kernel.parameters.push_back({"ragged_offset", full.size_bytes()});
  kernel.weights = joined_constant({full, ragged});
  return {kernel};
}

}  // namespace snugc::dsp
