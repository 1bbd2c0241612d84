// From a sum to its byte, with the reference's two roundings in one. PIE has no product of 32-bit lanes, so
// this is scalar:
//
//   t      = the high word of (scale * sum + bias) * fraction
//   output = clamp((t + offset - (t < 0 ? sign_step : 0)) >> shift)
//
// So t is twice the product before its first rounding. In most layers every scale is 4 and every sign step 2.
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
  uint8_t shift = 0;
  uint8_t sign_step = 2;
  uint16_t scale = 4;
};

struct Rescaling {
  bool minds_sign = false;  // not if the clamp hides all negative results, or nothing rounds twice
  bool has_limits = false;  // other than those of int8
  bool is_general = false;  // it reads each scale and sign step, into the registers of the limits
  std::vector<ChannelRescale> channels;

  std::string name_part() const;
  // From a snug_patches, into the registers `least` and `most`, if it needs them.
  void load_limits(Routine& routine, std::string_view patches) const;
  // Likewise from a ChannelRescale at `weights`, if it is general.
  void load_general(Routine& routine, int64_t offset_bytes) const;
  // They turn the register `sum` into the output. One reads `bias`, and the next `fraction`. The rest read
  // `offset` and the shift register, and overwrite `spare`.
  std::vector<std::string> instructions(std::string_view bias, std::string_view fraction,
                                        std::string_view offset, std::string_view spare) const;
};

// It proves, for every input, that a channel's products so far fit a signed accumulator of that width, and
// that no step overflows. None if it cannot.
std::optional<Rescaling> rescaling_of(const ConvLayer& layer, int accumulator_bits);

}  // namespace snugc::pie
