// Flash behind caches, as in ST's ART accelerator or a Cortex-M7.
#pragma once

#include <cstdint>
#include <vector>

#include "timing/instruction.h"

namespace snugc::timing {

// A miss brings one block of a line. The least recently used line makes room.
struct CacheSpec {
  int64_t miss_cycles = 0;
  int64_t block_bytes = 8;
  int64_t line_bytes = 8;
  int64_t ways = 1;
  int64_t code_bytes = 0;
  int64_t data_bytes = 0;
  bool is_shared = false;  // data goes through the cache for code, and the two sizes are equal
};

// Code and data share one port. Straight-line code asks for a block while it runs the one before.
class Flash {
 public:
  explicit Flash(const CacheSpec& spec);

  // Each gives the cycles that the CPU waits.
  int64_t fetch(const Instruction& instruction, int64_t now);
  int64_t load(uint32_t address, int64_t now);

 private:
  struct Line {
    uint32_t tag = ~0U;
    uint32_t blocks = 0;  // a set
  };
  using Cache = std::vector<Line>;  // by set, and within it the most recent first

  bool hits(Cache& cache, uint32_t address) const;
  int64_t read(int64_t asked);
  int64_t enter(uint32_t address, int64_t now);

  CacheSpec spec_;
  int block_shift_, line_shift_;
  Cache code_, data_;
  uint32_t block_ = 0;  // of code
  int64_t entered_ = 0;
  int64_t port_free_ = 0;
};

}  // namespace snugc::timing
