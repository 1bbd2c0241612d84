#include "program/target.h"

#include "base/error.h"
#include "base/text.h"

namespace snugc {

const std::vector<Target>& built_in_targets() {
  static const std::vector<Target> targets = {
      {"host", InstructionSet::avx2},        {"portable", InstructionSet::portable},
      {"cortex-m4", InstructionSet::dsp},    {"cortex-m7", InstructionSet::dsp},
      {"cortex-m33", InstructionSet::dsp},   {"cortex-m55", InstructionSet::helium},
      {"cortex-m85", InstructionSet::helium}};
  return targets;
}

Target find_target(std::string_view name) {
  std::vector<std::string> names;
  for (const Target& target : built_in_targets()) {
    if (to_upper(target.name) == to_upper(std::string(name))) return target;
    names.push_back(target.name);
  }
  fail(Fault::invalid, "unknown target '{}'; the targets are {}", printable(name), join(names, ", "));
}

}  // namespace snugc
