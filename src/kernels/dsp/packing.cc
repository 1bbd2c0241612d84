#include "kernels/dsp/packing.h"

#include <algorithm>
#include <cstring>

#include "base/integers.h"

namespace snugc::dsp {
namespace {

constexpr int most_nibble = 7;
constexpr uint32_t nibble_offsets = 0x01010101U * most_nibble;

void pack_nibbles(std::span<const std::vector<int8_t>> channels, const InputOrder& order,
                  std::span<uint8_t> out) {
  std::vector<uint32_t> words(out.size() / 2);
  pack_tile(channels, order, Pairing::merged, {reinterpret_cast<uint8_t*>(words.data()), 2 * out.size()});
  for (size_t step = 0; step < words.size() / 2; ++step) {
    const uint32_t word = (words[2 * step] + nibble_offsets) | (words[2 * step + 1] + nibble_offsets) << 4;
    std::memcpy(&out[4 * step], &word, 4);
  }
}

}  // namespace

const char* name_suffix(Pairing pairing) {
  return pairing == Pairing::separate ? "_separate" : pairing == Pairing::nibbles ? "_nibbles" : "";
}

WeightSurvey survey_weights(const Constant& weights, int64_t depth) {
  WeightSurvey survey;
  for (int64_t first = 0; first < weights.size_bytes(); first += depth) {
    WeightTotals totals;
    int8_t least = 0;
    for (const int8_t weight : weights.elements<int8_t>(first, depth)) {
      totals.add(weight);
      least = std::min(least, weight);
      survey.fits_nibbles &= std::abs(weight) <= most_nibble;
    }
    // A merged pair must fit in 16 bits, and 256 times a sum in 32.
    if (least == -128 || 128 * (totals.positive - totals.negative) >= 1 << 23)
      survey.pairing = Pairing::separate;
    survey.totals.push_back(totals);
  }
  return survey;
}

WeightSurvey survey_weights(const ConvLayer& layer, int64_t slots) {
  const int64_t depth = layer.weights.size_bytes() / layer.output.channels;
  WeightSurvey survey = survey_weights(layer.weights, depth);
  if (layer.is_updatable) survey.pairing = Pairing::separate;
  if (layer.arithmetic == Arithmetic::int8) return survey;
  survey.pairing = Pairing::merged_unsigned;
  for (int64_t channel = 0; channel < layer.output.channels; ++channel) {
    WeightTotals& totals = survey.totals[channel];
    const int zero_point = layer.weight_quantization.zero(channel);
    if (128 * (totals.positive - totals.negative + (slots - depth) * std::abs(zero_point)) >= 1 << 23)
      survey.pairing = Pairing::separate;
    totals = {};
    for (const int8_t weight : layer.weights.elements<int8_t>(channel * depth, depth))
      totals.add(weight - zero_point);
  }
  return survey;
}

void add_corrections(Rescale& rescale, const ConvLayer& layer, Pairing pairing) {
  rescale.form.corrects = layer.arithmetic == Arithmetic::int8_offset;
  for (int channel = 0; rescale.form.corrects && channel < layer.output.channels; ++channel) {
    const bool is_unsigned =
        pairing == Pairing::merged_unsigned && channel % (layer.output.channels / layer.groups) % 2 == 0;
    const int zero_point = layer.weight_quantization.zero(channel) + (is_unsigned ? 128 : 0);
    rescale.channels[channel].shifts |= (2U * zero_point & 0x7ff) << 16;
  }
}

void append_run(InputOrder& order, int64_t first, int64_t bytes) {
  const int64_t head = (bytes - 1) % 4 + 1;
  for (int64_t index = 0; index < bytes; ++index) {
    order.push_back(static_cast<int32_t>(first + index));
    if (index + 1 == head) order.insert(order.end(), 4 - head, -1);
  }
}

int64_t packed_word_bytes(int channels, Pairing pairing) {
  return (pairing == Pairing::nibbles ? 2 : 4) * round_up(channels, 2);
}

void pack_tile(std::span<const std::vector<int8_t>> channels, const InputOrder& order, Pairing pairing,
               std::span<uint8_t> out, std::array<int, tile_channels> zero_points) {
  if (pairing == Pairing::nibbles) return pack_nibbles(channels, order, out);
  const size_t pairs = out.size() / order.size() / 2;
  for (size_t slot = 0; slot < order.size(); ++slot) {
    const auto weight = [&](size_t channel) -> int {
      return channel < channels.size() && order[slot] >= 0 ? channels[channel][order[slot]]
                                                           : zero_points[channel];
    };
    // SXTB16 takes bytes 0 and 2 of a word for one step, and bytes 1 and 3 for the next.
    const size_t step = slot / 4 * 2 + slot % 2;
    for (size_t even = 0; even < channels.size(); even += 2) {
      const int low = weight(even), high = weight(even + 1);
      const size_t at = 4 * (step * pairs + even / 2) + (slot & 2);
      out[at] = static_cast<uint8_t>(pairing == Pairing::merged_unsigned ? low + 128 : low);
      out[at + 1] = static_cast<uint8_t>(pairing == Pairing::merged && low < 0 ? high - 1 : high);
    }
  }
}

Constant packed_tiles(const ConvLayer& layer, TileRange range, InputOrder order, Pairing pairing,
                      const Rescale& rescale) {
  const int64_t depth = layer.weights.size_bytes() / layer.output.channels;
  const int64_t group_tiles = ceil_div(range.channels, tile_channels);
  const int64_t weight_bytes = std::ssize(order) / 4 * packed_word_bytes(range.tile_width, pairing);
  return piecewise_constant(
      fmt::format("pack({})", layer.weights.description()), range.groups * group_tiles,
      weight_bytes + int64_t{range.tile_width} * rescale.form.channel_bytes(),
      [=, weights = layer.weights, zeros = layer.weight_quantization, order = std::move(order)](
          int64_t tile, std::span<uint8_t> out) {
        const int64_t within_group = tile % group_tiles * tile_channels;
        const int64_t first = range.first + tile / group_tiles * range.channels + within_group;
        std::vector<std::vector<int8_t>> channels(
            std::min<int64_t>(tile_channels, range.channels - within_group));
        std::array<int, tile_channels> zero_points{};
        std::vector<uint32_t> words;
        for (int64_t index = 0; index < std::ssize(channels); ++index) {
          channels[index] = weights.elements<int8_t>((first + index) * depth, depth);
          zero_points.at(index) = zeros.zero(first + index);
          std::ranges::copy(rescale.stored_words(first + index), std::back_inserter(words));
        }
        pack_tile(channels, order, pairing, out.first(weight_bytes), zero_points);
        std::memcpy(&out[weight_bytes], words.data(), std::span(words).size_bytes());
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
  if (pairing == Pairing::nibbles) {
    load_words(routine, "weights", words.first(1), place, pairs.step_words / 2, pairs.first / 2);
    routine.op("lsr {}, {}, #4", words[1], words[0]);
    for (const std::string& word : words) {
      routine.op("and {0}, {0}, #0x0f0f0f0f", word);
      routine.op("sub {0}, {0}, #{1:#x}", word, nibble_offsets);
    }
  } else if (pairing != Pairing::separate) {
    load_words(routine, "weights", words.first(pairs.count), place, pairs.step_words, pairs.first);
  }
}

void write_products(Routine& routine, std::span<const std::string> inputs, std::span<const std::string> words,
                    PairWords pairs, Pairing pairing, Place place) {
  const bool is_merged = pairing != Pairing::separate;
  for (int pair = 0; pair < pairs.count; ++pair) {
    const std::string &word = words[pair], &odd = words[is_merged ? pair : 1 - pair];
    if (!is_merged) {
      load_words(routine, "weights", {&word, 1}, place, pairs.step_words, pairs.first + pair);
      routine.op("sxtb16 {}, {}, ror #8", odd, word);
    }
    write_multiplies(routine, inputs, odd, 2 * pair + 1, place.is_fresh);
    routine.op("{0}xtb16 {1}, {1}", pairing == Pairing::merged_unsigned ? 'u' : 's', word);
    write_multiplies(routine, inputs, word, 2 * pair, place.is_fresh);
  }
}

int scale_bits(Pairing pairing, int channel) {
  return pairing != Pairing::separate && channel % 2 == 1 ? 8 : 0;
}

void write_unmerge(Routine& routine, int pixels, int channels, Pairing pairing) {
  if (pairing == Pairing::separate) return;
  for (int pixel = 0; pixel < pixels; ++pixel) {
    for (int odd = 1; odd < channels; odd += 2)
      routine.op("sub {0}, {0}, {1}", sum_name(pixel, odd), sum_name(pixel, odd - 1));
  }
}

}  // namespace snugc::dsp
