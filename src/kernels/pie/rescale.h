// From a sum to its byte, with the reference's two roundings in one. PIE has no product of 32-bit lanes, so
// this is scalar:
//
//   t      = the high word of (4 * sum + bias) * fraction    which is twice the product before its first
//   rounding output = clamp((t + offset - (t < 0 ? 2 : 0)) >> shift)
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/layers.h"
#include "kernels/pie/routine.h"

namespace snugc::pie {

// As it lies among the weights.
struct ChannelRescale {
  int32_t bias = 0;
  int32_t fraction = 0;
  int32_t offset = 0;
  int32_t shift = 0;
};

struct Rescaling {
  bool minds_sign = false;  // not if the clamp hides all negative results, or nothing rounds twice
  bool has_limits = false;  // other than those of int8
  std::vector<ChannelRescale> channels;

  std::string name_part() const;
  // From a snug_patches, into the registers `least` and `most`, if it needs them.
  void load_limits(Routine& routine, std::string_view patches) const;
  // They turn the register `sum` into the output. The first reads `bias`, and the second `fraction`. The rest
  // read `offset` and the shift register, and overwrite `spare`.
  std::vector<std::string> instructions(std::string_view bias, std::string_view fraction,
                                        std::string_view offset, std::string_view spare) const;
};

// It proves, for every input, that a channel's products so far fit a signed accumulator of that width, and
// that no step overflows. None if it cannot, or if a multiplier is too near 1.
std::optional<Rescaling> rescaling_of(const ConvLayer& layer, int accumulator_bits);

}  // namespace snugc::pie
