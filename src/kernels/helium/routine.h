#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "kernels/thumb/routine.h"
#include "program/kernel.h"

namespace snugc::helium {

using thumb::Routine;

constexpr int vector_bytes = 16;

// A snug_routine, and the work of one call.
struct PixelRoutine {
  SourceRef source;
  std::function<Work(int64_t pixels)> work;
};

// Layers whose routines come out alike share one. `header` is the runtime source that declares its C type.
SourceRef finished(Routine& routine, std::string_view header);

// Equal parts of a layer's channels, each made by its own call of the routine.
struct Slices {
  int count = 1;
  int64_t input_bytes = 0;  // these three lead from one slice to the next
  int64_t output_bytes = 0;
  int64_t weight_bytes = 0;
};

Parameter slices_parameter(const Slices& slices);

}  // namespace snugc::helium
