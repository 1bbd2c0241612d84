#include "kernels/dsp/packing.h"

#include <algorithm>
#include <cstring>

#include "base/integers.h"

namespace snugc::dsp {

WeightSurvey survey_weights(const Constant& weights, int64_t depth) {
  WeightSurvey survey;
  for (int64_t first = 0; first < weights.size_bytes(); first += depth) {
    WeightTotals totals;
    int8_t least = 0;
    for (const int8_t weight : weights.elements<int8_t>(first, depth)) {
      totals.add(weight);
      least = std::min(least, weight);
    }
    // A merged pair must fit in 16 bits, and 256 times a sum in 32.
    if (least == -128 || 128 * (totals.positive - totals.negative) >= 1 << 23)
      survey.pairing = Pairing::separate;
    survey.totals.push_back(totals);
  }
  return survey;
}

void append_run(InputOrder& order, int64_t first, int64_t bytes) {
  const int64_t head = (bytes - 1) % 4 + 1;
  for (int64_t index = 0; index < bytes; ++index) {
    order.push_back(static_cast<int32_t>(first + index));
    if (index + 1 == head) order.insert(order.end(), 4 - head, -1);
  }
}

int64_t packed_word_bytes(int channels) { return 4 * round_up(channels, 2); }

void pack_tile(std::span<const std::vector<int8_t>> channels, const InputOrder& order, Pairing pairing,
               std::span<uint8_t> out) {
  const size_t pairs = out.size() / order.size() / 2;
  for (size_t slot = 0; slot < order.size(); ++slot) {
    if (order[slot] < 0) continue;
    // SXTB16 takes bytes 0 and 2 of a word for one step, and bytes 1 and 3 for the next.
    const size_t step = slot / 4 * 2 + slot % 2;
    for (size_t even = 0; even < channels.size(); even += 2) {
      const int low = channels[even][order[slot]];
      const int high = even + 1 < channels.size() ? channels[even + 1][order[slot]] : 0;
      const size_t at = 4 * (step * pairs + even / 2) + (slot & 2);
      out[at] = static_cast<uint8_t>(low);
      out[at + 1] = static_cast<uint8_t>(pairing == Pairing::merged && low < 0 ? high - 1 : high);
    }
  }
}

Constant packed_tiles(const ConvLayer& layer, TileRange range, InputOrder order, Pairing pairing,
                      const Rescale& rescale) {
  const int64_t depth = layer.weights.size_bytes() / layer.output.channels;
  const int64_t group_tiles = ceil_div(range.channels, tile_channels);
  const int64_t weight_bytes = std::ssize(order) / 4 * packed_word_bytes(range.tile_width);
  return piecewise_constant(
      fmt::format("pack({})", layer.weights.description()), range.groups * group_tiles,
      weight_bytes + int64_t{range.tile_width} * rescale_bytes,
      [=, weights = layer.weights, order = std::move(order), constants = rescale.channels](
          int64_t tile, std::span<uint8_t> out) {
        const int64_t within_group = tile % group_tiles * tile_channels;
        const int64_t first = range.first + tile / group_tiles * range.channels + within_group;
        std::vector<std::vector<int8_t>> channels(
            std::min<int64_t>(tile_channels, range.channels - within_group));
        for (int64_t index = 0; index < std::ssize(channels); ++index)
          channels[index] = weights.elements<int8_t>((first + index) * depth, depth);
        pack_tile(channels, order, pairing, out.first(weight_bytes));
        std::memcpy(&out[weight_bytes], &constants[first], channels.size() * rescale_bytes);
      });
}

std::string sum_name(int pixel, int channel) { return fmt::format("sum_{}{}", pixel ? 'b' : 'a', channel); }

void write_multiplies(Routine& routine, std::span<const std::string> inputs, const std::string& word,
                      int channel, bool is_fresh) {
  for (int pixel = 0; pixel < std::ssize(inputs); ++pixel) {
    const std::string sum = sum_name(pixel, channel);
    is_fresh ? routine.op("smuad {}, {}, {}", sum, inputs[pixel], word)
             : routine.op("smlad {0}, {1}, {2}, {0}", sum, inputs[pixel], word);
  }
}

void load_pairs(Routine& routine, std::span<const std::string> words, PairWords pairs, Pairing pairing,
                Place place) {
  if (pairing == Pairing::merged)
    load_words(routine, "weights", words.first(pairs.count), place, pairs.step_words, pairs.first);
}

void write_products(Routine& routine, std::span<const std::string> inputs, std::span<const std::string> words,
                    PairWords pairs, Pairing pairing, Place place) {
  const bool is_merged = pairing == Pairing::merged;
  for (int pair = 0; pair < pairs.count; ++pair) {
    const std::string &word = words[pair], &odd = words[is_merged ? pair : 1 - pair];
    if (!is_merged) {
      load_words(routine, "weights", {&word, 1}, place, pairs.step_words, pairs.first + pair);
      routine.op("sxtb16 {}, {}, ror #8", odd, word);
    }
    write_multiplies(routine, inputs, odd, 2 * pair + 1, place.is_fresh);
    routine.op("sxtb16 {0}, {0}", word);
    write_multiplies(routine, inputs, word, 2 * pair, place.is_fresh);
  }
}

int scale_bits(Pairing pairing, int channel) {
  return pairing == Pairing::merged && channel % 2 == 1 ? 8 : 0;
}

void write_unmerge(Routine& routine, int pixels, int channels, Pairing pairing) {
  if (pairing != Pairing::merged) return;
  for (int pixel = 0; pixel < pixels; ++pixel) {
    for (int odd = 1; odd < channels; odd += 2)
      routine.op("sub {0}, {0}, {1}", sum_name(pixel, odd), sum_name(pixel, odd - 1));
  }
}

}  // namespace snugc::dsp
