#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/layers.h"
#include "program/kernel.h"

namespace snugc::helium {

constexpr int vector_bytes = 16;

// One expansion of an assembler macro. Layers that need the same one share it.
struct Routine {
  std::string name;
  SourceRef source;
};

// Expands `macro`, from the runtime source `file`, as a function of the C type `type`.
// `label` is the part of its name that tells a reader what it is for.
Routine expand_routine(std::string_view file, std::string_view macro, std::string_view type,
                       std::string_view label, const Fields& arguments);

// The runtime source `driver`, with the routines that a layer hands to it.
SourceRef driver_source(std::string_view driver, const std::vector<Routine>& routines);

// Equal parts of a layer's channels, each made by its own call of the routine.
struct Slices {
  int count = 1;
  int64_t input_bytes = 0;  // these three lead from one slice to the next
  int64_t output_bytes = 0;
  int64_t weight_bytes = 0;
};

std::string slices_initializer(const Slices& slices);

}  // namespace snugc::helium
