#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace snugc {

// Which kernels a CPU can run.
enum class InstructionSet { portable, avx2, dsp, helium };

struct Target {
  std::string name;
  InstructionSet instructions = InstructionSet::portable;
};

const std::vector<Target>& built_in_targets();

// Throws Fault::invalid, listing the known names.
Target find_target(std::string_view name);

}  // namespace snugc
