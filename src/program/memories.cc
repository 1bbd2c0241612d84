#include "program/memories.h"

#include <algorithm>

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

}  // namespace snugc
