#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/integers.h"
#include "timing/flash.h"

namespace snugc {

// One memory of a chip.
struct MemorySpec {
  std::string name;  // a C identifier
  bool read_only = false;
  std::optional<int64_t> size_bytes;  // unset for no limit
  double bytes_per_cycle = 0;         // 0 for a memory that never makes the CPU wait
  int64_t read_latency_cycles = 0;
  int64_t write_latency_cycles = 0;
  int64_t alignment_bytes = 16;
  std::string section;             // the linker's; may be empty
  std::optional<Range> addresses;  // of the whole memory, where the target gives them
  // Of a read-only memory. Without it, some cache is taken to serve all but the first read in a step.
  std::optional<timing::CacheSpec> cache;
  // As an NPU sees it.
  int port = 0;
  int64_t burst_bytes = 1;

  // The wait for one stretch of bytes.
  int64_t read_cycles(int64_t bytes) const;
  int64_t write_cycles(int64_t bytes) const;
};

struct Hierarchy {
  // From the nearest to the farthest. At least one is writable, and one read-only.
  std::vector<MemorySpec> memories = {{"arena"}, {"flash", true}};
  bool has_dma = true;  // a copy can go on while the CPU computes
};

// The first that is writable.
const MemorySpec& nearest_memory(const Hierarchy& hierarchy);

bool has_slow_constants(const Hierarchy& hierarchy);

}  // namespace snugc
