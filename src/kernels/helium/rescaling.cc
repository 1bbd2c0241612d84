// The reference multiplies by a fraction, giving h, and then shifts right by s with ties away from zero.
// VQRDMLASH by 2^(31 - s) shifts and adds the zero point in one instruction, but rounds ties upward.
// That differs only at negative ties, which are harmless in two cases:
//   - A clamp at or above the zero point hides them.
//   - Up to s = 11, multiplying by 2^(31 - s) + 1 moves them the right way. It adds h / 2^31, which for
//     any result in range is less than 2^-s, too little to move anything but a tie.
#include "kernels/helium/rescaling.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace snugc::helium {
namespace {

constexpr int largest_nudged_shift = 11;

int32_t shifting_factor(int right_shift) {
  // 2^31 does not fit. One less leaves every h that does not saturate as it is.
  if (right_shift == 0) return std::numeric_limits<int32_t>::max();
  return (1 << (31 - right_shift)) + (right_shift <= largest_nudged_shift ? 1 : 0);
}

}  // namespace

Rescaling choose_rescaling(std::span<const Multiplier> multipliers, int32_t zero_point, Clamp clamp) {
  const bool hides_negatives = clamp.min >= zero_point;
  const auto needs_shifts = [&](Multiplier multiplier) {
    return multiplier.exponent > 0 || (-multiplier.exponent > largest_nudged_shift && !hides_negatives);
  };
  return {std::ranges::any_of(multipliers, needs_shifts), zero_point, clamp};
}

Rescaling choose_rescaling(const ConvLayer& layer) {
  if (layer.is_updatable) return {true, layer.output_zero_point, layer.clamp, true, layer.activation};
  return choose_rescaling(layer.multipliers, layer.output_zero_point, layer.clamp);
}

Rescaling choose_tile_rescaling(const ConvLayer& layer) {
  // Setting it takes a little longer than loading it, which only a shallow layer would notice.
  constexpr int least_channels = 128, least_depth = 64;
  Rescaling rescaling = choose_rescaling(layer);
  const Multiplier first = layer.multipliers[0];
  const auto is_first = [&](Multiplier each) {
    return each.fraction == first.fraction && each.exponent == first.exponent;
  };
  if (!rescaling.by_shifts && layer.output.channels >= least_channels &&
      layer.weights.size_bytes() / layer.output.channels >= least_depth &&
      std::ranges::all_of(layer.multipliers, is_first))
    rescaling.built_in = first;
  return rescaling;
}

void write_rescale(Routine& r, const Rescaling& rescaling, const RescalingRegisters& with,
                   const Vectors& sums) {
  if (const std::optional<Multiplier> multiplier = rescaling.built_in) {
    r.set_constant(with.zero_point, multiplier->fraction);
    for (const std::string_view sum : sums) r.op("vqrdmulh.s32 {0}, {0}, {1}", sum, with.zero_point);
    r.set_constant(with.zero_point, shifting_factor(-multiplier->exponent));
    r.op("vdup.32 {}, {}", with.factor, with.zero_point);
    r.set_constant(with.zero_point, rescaling.zero_point);
    for (const std::string_view sum : sums)
      r.op("vqrdmlash.s32 {}, {}, {}", sum, with.factor, with.zero_point);
    return;
  }
  const auto apply_next_factor = [&](std::string_view instruction) {
    r.op("vldrw.32 {}, [{}], #16", with.factor, with.factors);
    for (const std::string_view sum : sums) r.op("{0} {1}, {1}, {2}", instruction, sum, with.factor);
  };
  if (rescaling.by_shifts) apply_next_factor("vshl.s32");
  apply_next_factor("vqrdmulh.s32");
  if (rescaling.is_learned) r.op("ldrsb {}, [{}, #16]", with.zero_point, with.factors);
  r.op("vldrw.32 {}, [{}], #{}", with.factor, with.factors, rescaling.is_learned ? 20 : 16);
  for (const std::string_view sum : sums) {
    if (rescaling.by_shifts) {
      rescaling.hides_negatives() ? r.op("vrshl.s32 {0}, {0}, {1}", sum, with.factor)
                                  : write_shift_right(r, sum, with.factor, with.spare);
      r.op("vqadd.s32 {0}, {0}, {1}", sum, with.zero_point);
    } else {
      r.op("vqrdmlash.s32 {}, {}, {}", sum, with.factor, with.zero_point);
    }
  }
}

// VRSHL alone would round ties upward.
void write_shift_right(Routine& r, std::string_view value, std::string_view shift, std::string_view spare) {
  r.op("vand {}, {}, {}", spare, value, shift);
  r.op("vshr.s32 {0}, {0}, #31", spare);
  r.op("vadd.i32 {0}, {0}, {1}", value, spare);
  r.op("vrshl.s32 {0}, {0}, {1}", value, shift);
}

void write_clamp(Routine& r, Clamp clamp, std::string_view spare, const Vectors& bytes) {
  const auto limit = [&](std::string_view instruction, int32_t bound) {
    r.op("vmov.i8 {}, #{}", spare, bound & 0xff);
    for (const std::string_view vector : bytes) r.op("{0} {1}, {1}, {2}", instruction, vector, spare);
  };
  if (clamp.min > -128) limit("vmax.s8", clamp.min);
  if (clamp.max < 127) limit("vmin.s8", clamp.max);
}

void write_clamp(Routine& r, const Rescaling& rescaling, const RescalingRegisters& with,
                 const Vectors& bytes) {
  if (!rescaling.is_learned) return write_clamp(r, rescaling.clamp, with.factor, bytes);
  if (rescaling.activation == Activation::none) return;
  for (const auto& [instruction, offset] : {std::pair("vmax.s8", -3), {"vmin.s8", -2}}) {
    r.op("ldrb {}, [{}, #{}]", with.zero_point, with.factors, offset);
    r.op("vdup.8 {}, {}", with.factor, with.zero_point);
    for (const std::string_view vector : bytes) r.op("{0} {1}, {1}, {2}", instruction, vector, with.factor);
  }
}

void pack_factors(std::span<const Multiplier> multipliers, const Rescaling& rescaling, const Lanes& lanes,
                  std::span<uint8_t> out) {
  if (rescaling.built_in) return;
  if (rescaling.is_learned)
    pack_word(
        out, 12,
        (rescaling.zero_point & 255) | (rescaling.clamp.min & 255) << 8 | (rescaling.clamp.max & 255) << 16);
  for (int lane = 0; lane < 4; ++lane) {
    if (lanes[lane] == unused_lane) continue;
    const Multiplier multiplier = multipliers[lanes[lane]];
    if (rescaling.by_shifts) {
      pack_word(out, lane, std::max(multiplier.exponent, 0));
      pack_word(out, 4 + lane, multiplier.fraction);
      pack_word(out, 8 + lane, std::min(multiplier.exponent, 0));
    } else {
      pack_word(out, lane, multiplier.fraction);
      pack_word(out, 4 + lane, shifting_factor(-multiplier.exponent));
    }
  }
}

int64_t folded_bias(const ConvLayer& layer, int channel, int64_t weight_sum) {
  return layer.bias[channel] - layer.input_zero_point * weight_sum;
}

void pack_word(std::span<uint8_t> out, int64_t index, int64_t value) {
  const auto word = static_cast<uint32_t>(value);
  std::memcpy(&out[index * 4], &word, sizeof word);
}

}  // namespace snugc::helium
