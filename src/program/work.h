// Kernels say what they do, and a CPU says how long that takes.
#pragma once

#include <cstdint>

namespace snugc {

struct Work {
  int64_t instructions = 0;
  int64_t cycles = 0;  // of whatever has been priced already

  Work& operator+=(const Work& other) {
    instructions += other.instructions;
    cycles += other.cycles;
    return *this;
  }
  friend Work operator+(Work a, const Work& b) { return a += b; }
  friend Work operator*(int64_t count, const Work& work) {
    return {count * work.instructions, count * work.cycles};
  }
  friend Work operator/(const Work& work, int64_t parts) {
    return {work.instructions / parts, work.cycles / parts};
  }
};

struct Prices {
  int64_t instruction_cycles = 1;

  int64_t cycles_of(const Work& work) const { return work.instructions * instruction_cycles + work.cycles; }
};

}  // namespace snugc
