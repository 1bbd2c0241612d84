#include "program/target.h"

#include <algorithm>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace snugc {
namespace {

int64_t wait_cycles(int64_t bytes, double bytes_per_cycle, int64_t latency_cycles) {
  if (bytes == 0) return 0;
  return latency_cycles +
         (bytes_per_cycle > 0 ? static_cast<int64_t>(static_cast<double>(bytes) / bytes_per_cycle) : 0);
}

}  // namespace

int64_t MemorySpec::read_cycles(int64_t bytes) const {
  return wait_cycles(bytes, bytes_per_cycle, read_latency_cycles);
}

int64_t MemorySpec::write_cycles(int64_t bytes) const {
  return wait_cycles(bytes, bytes_per_cycle, write_latency_cycles);
}

const MemorySpec& nearest_memory(const Hierarchy& hierarchy) {
  return *std::ranges::find(hierarchy.memories, false, &MemorySpec::read_only);
}

bool has_slow_constants(const Hierarchy& hierarchy) {
  return std::ranges::any_of(hierarchy.memories, [](const MemorySpec& memory) {
    return memory.read_only && (memory.bytes_per_cycle > 0 || memory.read_latency_cycles > 0);
  });
}

int64_t cache_line_bytes(const Target& target) {
  return target.cpu == "cortex-m7" || target.instructions == InstructionSet::helium ? 32 : 0;
}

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
  fail(Fault::invalid, "unknown target '{}'{}; the targets are {}", printable(name),
       did_you_mean(name, names), join(names, ", "));
}

}  // namespace snugc
