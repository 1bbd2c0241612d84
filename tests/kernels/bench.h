// Runs kernels by themselves, many to a build. The C side is in bench/.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/integers.h"
#include "program/kernel.h"
#include "toolchain.h"

namespace snugc {

struct TrialInput {
  std::vector<uint8_t> bytes;
  int64_t row_bytes = 0;
  std::function<Range(Range)> reach;  // from rows of the kernel to the rows of this input that they read
};

// One way to cut a layer into calls, and its input into bands.
struct Calling {
  int64_t call_rows = 1;
  int64_t band_rows = 0;  // 0: the input is whole
  int64_t skew_rows = 0;
  std::optional<int> overwritten_input;
  bool is_word_aligned = false;  // as a caller's buffers are, whatever the kernel asks for
};

// A kernel, what it is given, and what it must make.
struct Trial {
  std::string name;
  Kernel kernel;
  std::vector<TrialInput> inputs;
  std::vector<uint8_t> expected;
  int64_t rows = 1;
  bool accumulates = false;
  std::vector<Calling> callings;
};

struct Outcome {
  std::string name;  // of the trial and the calling
  int64_t wrong_bytes = 0;
  int64_t instructions = 0;  // 0 on the host, like stack_bytes
  int64_t estimated_instructions = 0;
  int64_t stack_bytes = 0;
};

// One outcome for each calling of each trial. Throws if the build fails, or if a kernel faults.
std::vector<Outcome> run_trials(const std::vector<Trial>& trials, const Toolchain& toolchain);

}  // namespace snugc
