// For routines that have a layer's sizes and its one multiplier built in.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/narrowing.h"
#include "kernels/thumb/routine.h"

namespace snugc::dsp {

using thumb::Routine;

// What write_narrowing() must find in the registers `factor` and `addend`. The second function sets them.
std::array<int32_t, 2> narrowing_constants(const Narrowing& narrowing);
void prepare_narrowing(Routine& r, const Narrowing& narrowing);

// Leaves a result in each of `sums`: in its low byte, or in all of it if it is wide.
void write_narrowing(Routine& r, const Narrowing& narrowing, std::span<const std::string> sums);

// Writes `count` steps, up to `round_steps` at a time. A loop takes the label and the register `counter`.
void write_steps(Routine& r, int64_t count, int round_steps, int label, std::string_view counter,
                 const std::function<void(int steps, bool are_first)>& write);

// `header` is the runtime source that declares the routine's C type.
SourceRef finished(Routine& r, std::string_view header);

}  // namespace snugc::dsp
