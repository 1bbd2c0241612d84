#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/helium/routine.h"
#include "kernels/layers.h"

namespace snugc::helium {

// The output channels in the four lanes of a vector of sums.
using Lanes = std::array<int, 4>;
constexpr int unused_lane = -1;

// How a routine turns sums into outputs.
struct Rescaling {
  bool by_shifts = false;
  int32_t zero_point = 0;
  Clamp clamp;
  // The routine then loads that zero point, and any clamp, from a word after the factors.
  bool is_learned = false;
  Activation activation = Activation::none;
  // That of every channel. It is then part of the routine, and no factors are stored.
  std::optional<Multiplier> built_in;

  // Then it does not matter which way their ties go.
  bool hides_negatives() const {
    return is_learned ? activation == Activation::relu || activation == Activation::relu6
                      : clamp.min >= zero_point;
  }
  int factor_bytes() const {
    return built_in ? 0 : (by_shifts ? 48 : 32) + (is_learned ? 4 : 0);
  }  // for each vector of sums
};

Rescaling choose_rescaling(std::span<const Multiplier> multipliers, int32_t zero_point, Clamp clamp);
Rescaling choose_rescaling(const ConvLayer& layer);
// The same, with the multiplier built in where it is the only one, and that saves more than a routine of its
// own takes.
Rescaling choose_tile_rescaling(const ConvLayer& layer);

using Vectors = std::vector<std::string_view>;

// The registers that rescaling takes. `factors` points at them, and is advanced.
struct RescalingRegisters {
  std::string_view factors, zero_point, factor, spare;
};

// Rescales vectors of sums that belong to the same four channels, and adds the zero point.
void write_rescale(Routine& r, const Rescaling& rescaling, const RescalingRegisters& with,
                   const Vectors& sums);

// Divides by 2^-shift, with ties away from zero.
void write_shift_right(Routine& r, std::string_view value, std::string_view shift, std::string_view spare);

// Narrowing has already saturated the bytes, which is all that most layers need.
void write_clamp(Routine& r, Clamp clamp, std::string_view spare, const Vectors& bytes);

// After write_rescale().
void write_clamp(Routine& r, const Rescaling& rescaling, const RescalingRegisters& with,
                 const Vectors& bytes);

// Fills the first factor_bytes() of `out`.
void pack_factors(std::span<const Multiplier> multipliers, const Rescaling& rescaling, const Lanes& lanes,
                  std::span<uint8_t> out);

// The bias that lets a routine multiply stored inputs, with no zero point to subtract.
int64_t folded_bias(const ConvLayer& layer, int channel, int64_t weight_sum);

// Writes the low 32 bits of `value`, since sums wrap.
void pack_word(std::span<uint8_t> out, int64_t index, int64_t value);

}  // namespace snugc::helium
