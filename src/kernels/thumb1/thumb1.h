// The int8 kernels for cores without DSP. They need only the 16-bit instructions of Armv6-M, and make no
// unaligned access. The instructions of their C are fitted to GCC 12 at -O2.
#pragma once

#include "kernels/backend.h"
#include "kernels/thumb/routine.h"

namespace snugc::thumb1 {

extern const Backend backend;
// The same, with a shorter multiplying loop for Armv7-M.
extern const Backend backend_with_thumb2;
// It offers the portable kernels, with the time that floats and long multiplies take in software.
extern const Backend backend_in_software;

using thumb::Routine;

// What routines are written for.
struct Machine {
  Prices prices;
  bool has_thumb2 = false;

  auto operator<=>(const Machine&) const = default;
};

Kernels conv_kernels(const ConvLayer& layer, const Machine& machine, bool is_stage);
Kernels depthwise_kernels(const ConvLayer& layer, const Machine& machine);

Kernels kernels_for(const PartialDenseLayer& layer, const Machine& machine);
Kernels kernels_for(const BinaryLayer& layer, const Machine& machine);
Kernels kernels_for(const SumsLayer& layer, const Machine& machine);
Kernels kernels_for(const PoolLayer& layer, const Machine& machine);
Kernels kernels_for(const FoldLayer& layer, const Machine& machine);

// to += value, which is at most 255 either way.
void add_small(Routine& routine, std::string_view to, int value);
// With no jump.
void write_lower_clamp(Routine& routine, int min, std::string_view value, std::string_view spare);
void write_upper_clamp(Routine& routine, int max, std::string_view value, std::string_view spare);

// Sums are mostly in high registers, which only `mov` and `add` can reach. lr comes after r12.
constexpr int most_pixels = 6;
std::string sum_name(int index);
void name_sums(Routine& routine, int count, int first_register = 8);
// Through the low registers `through`, which are in order.
void store_sums(Routine& routine, int count, std::string_view pointer, std::span<const std::string> through);

}  // namespace snugc::thumb1
