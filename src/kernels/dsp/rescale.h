// From a 32-bit sum to an int8 result, in four instructions for most layers.
//
// With x the sum and its bias, M the multiplier's fraction, s its right shift and z the zero point,
// the reference's two roundings are exactly
//
//   (SMMLAR(2x, M, z * 2^s + 2^(s - 1)) - [x < 0]) >> s
//
// and the term [x < 0] can go when every negative x is clamped anyway. The weights bound x, which
// proves for each channel that nothing overflows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/layers.h"
#include "kernels/thumb/routine.h"

namespace snugc::dsp {

using thumb::address_of;
using thumb::name_part;
using thumb::Routine;

// How much of a ChannelRescale is stored for each channel. The rest is the layer's scale, which a routine
// keeps in its frame.
enum class Stored {
  all,
  // The bias in 24 bits over a byte with s - 1, and the fraction. The scale is 2z + 1, which that byte shifts
  // into the addend, and the last bit of the shift is part of the clamp.
  two_words,
  bias  // the scale is the other three words
};

// Which instructions a layer needs.
struct RescaleForm {
  bool rounds_negatives = false;
  bool shifts_left = false;  // some multiplier is 1/2 or more
  Clamp clamp;
  bool loads_clamp = false;  // from the constants, in place of that one
  bool corrects = false;     // for the weights' zero points, by the sum of the inputs
  Stored stored = Stored::all;

  std::string name_suffix() const;
  int channel_bytes() const { return stored == Stored::all ? 16 : stored == Stored::two_words ? 8 : 4; }
  int scale_words() const { return stored == Stored::all ? 0 : stored == Stored::two_words ? 1 : 3; }
};

// The constants of one channel, in the order that they are loaded.
struct ChannelRescale {
  uint32_t doubled_bias = 0;
  uint32_t fraction = 0;
  uint32_t addend = 0;
  // Byte 0: right. Byte 1: left. Then either the two slides of a clamp, or 11 bits for twice the weights'
  // zero point and, in bit 31, whether there is a right shift.
  uint32_t shifts = 0;
};
constexpr int rescale_bytes = sizeof(ChannelRescale);

struct Rescale {
  RescaleForm form;
  std::vector<ChannelRescale> channels;
  int32_t zero_point = 0;  // with the clamp's offset

  std::vector<uint32_t> stored_words(int64_t channel) const;
  std::vector<uint32_t> scale() const;
};

// In the least form that holds the constants of every channel.
Rescale with_least_storage(Rescale rescale);

// The sums of one channel's positive and negative weights.
struct WeightTotals {
  int64_t positive = 0;
  int64_t negative = 0;

  void add(int weight) {
    positive += std::max(weight, 0);
    negative += std::min(weight, 0);
  }
};

// The least and the greatest sum of a channel, without its bias.
struct Extremes {
  int64_t least = 0;
  int64_t most = 0;
};

struct ChannelSums {
  Multiplier multiplier;
  int64_t bias = 0;
  Extremes extremes;
};

// Fails only if some channel can come within a factor of two of overflowing in the reference.
std::optional<Rescale> plan_rescale(std::span<const ChannelSums> channels, int32_t zero_point, Clamp clamp);

// For sums of weights times stored inputs, with padding read as the zero point. The totals are of weights
// less their zero point.
std::optional<Rescale> plan_rescale(const ConvLayer& layer, std::span<const WeightTotals> totals);

// Gives the names bias, fraction, addend and shifts to four registers from `first` on.
void name_rescale_registers(Routine& routine, int first);

// Moves the scale from the start of `weights` to the top of the frame. It overwrites r4 to r6.
void write_scale_push(Routine& routine, const RescaleForm& form);

// Loads one channel's constants from an offset of `weights`, and leaves a result in the low byte of each of
// `sums`. They come in shifted left by `scale_bits`. The frame has, from `frame_at` on, the scale or, if the
// form corrects, the sum of each pixel's inputs. With `has_scale`, the registers are as another channel left
// them.
void write_rescale(Routine& routine, const RescaleForm& form, std::span<const std::string> sums,
                   int scale_bits = 0, int offset_bytes = 0, int frame_at = 0, bool has_scale = false);

// Clamps a value to which clamp_offset() has been added. The result is in the low byte.
int32_t clamp_offset(Clamp clamp);
void write_clamp(Routine& routine, Clamp clamp, const std::string& value, bool halves = false);

}  // namespace snugc::dsp
