// The weights of convolutions and dense layers, and the instructions that multiply by them.
//
// A tile is four output channels, in two pairs. Each step of a tile takes two inputs, and has one
// word for each pair: a halfword for each input, with the even channel's weight in the low byte.
//
// Where it is safe, the halfword is the number 256 * odd + even. SMLAD then takes the word as it was
// loaded, and sums 256 * odd channel + even channel. One SXTB16 gives the even channel alone, and
// one subtraction at the end parts the two. That halves the work of widening weights.
//
// Weights with a zero point take all 256 values, and then fit only if the even one is unsigned. That moves
// its zero point by 128, which costs nothing: the sum of the inputs corrects for any.
//
// Weights from -7 to 7 may share a word between both pairs. Adding 7 to each byte of a merged word, with its
// carries, leaves a nibble there.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/dsp/rescale.h"
#include "kernels/dsp/rounds.h"

namespace snugc::dsp {

constexpr int tile_channels = 4;

enum class Pairing { merged, merged_unsigned, separate, nibbles };
const char* name_suffix(Pairing pairing);

// Of weights that are read as runs of `depth`, each of which makes one sum.
struct WeightSurvey {
  std::vector<WeightTotals> totals;
  Pairing pairing = Pairing::merged;
  bool fits_nibbles = true;
};
WeightSurvey survey_weights(const Constant& weights, int64_t depth);
// A kernel that reads `slots` inputs for each sum, where the spare ones meet the weights' zero point.
WeightSurvey survey_weights(const ConvLayer& layer, int64_t slots);

// If the weights have zero points, makes the rescaling correct for them.
void add_corrections(Rescale& rescale, const ConvLayer& layer, Pairing pairing);

// For each byte of each word that a kernel reads, the index of its weight, or -1 for none.
using InputOrder = std::vector<int32_t>;

// Adds the inputs [first, first + bytes). If they do not fill their words, the first word is the
// short one, and the second starts inside it.
void append_run(InputOrder& order, int64_t first, int64_t bytes);

// Bytes for each word of input, in a tile with this many channels.
int64_t packed_word_bytes(int channels, Pairing pairing = Pairing::merged);

// Packs the weights of up to four channels. Missing ones are zero, as far as `out` has room for them.
void pack_tile(std::span<const std::vector<int8_t>> channels, const InputOrder& order, Pairing pairing,
               std::span<uint8_t> out, std::array<int, tile_channels> zero_points = {});

// The weights and then the rescaling constants of each tile, for `groups` groups of `channels`
// from the channel `first` on. A ragged tile takes the room of `tile_width` channels.
struct TileRange {
  int first = 0;
  int channels = 0;
  int groups = 1;
  int tile_width = tile_channels;
};
Constant packed_tiles(const ConvLayer& layer, TileRange range, InputOrder order, Pairing pairing,
                      const Rescale& rescale);

// The register that holds a sum.
std::string sum_name(int pixel, int channel);

// Adds the product of `word` with each pixel's input to its sum for the channel.
void write_multiplies(Routine& routine, std::span<const std::string> inputs, const std::string& word,
                      int channel, bool is_fresh);

// Which of a step's words of weights are meant: one for each pair of channels.
struct PairWords {
  int count = 0;
  int first = 0;
  int step_words = 0;
};

// Loads as many of them as can wait in two registers.
void load_pairs(Routine& routine, std::span<const std::string> words, PairWords pairs, Pairing pairing,
                Place place);
// After that. `inputs` has two widened inputs of each pixel.
void write_products(Routine& routine, std::span<const std::string> inputs, std::span<const std::string> words,
                    PairWords pairs, Pairing pairing, Place place);

// After the last step. It leaves each sum shifted left by scale_bits().
void write_unmerge(Routine& routine, int pixels, int channels, Pairing pairing);
int scale_bits(Pairing pairing, int channel);

}  // namespace snugc::dsp
