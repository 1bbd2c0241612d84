// Kernels say what they do, and a CPU says how long that takes.
#pragma once

#include <compare>
#include <cstdint>

#include "timing/pipeline.h"

namespace snugc {

struct Work {
  int64_t instructions = 0;  // of compiled C, as GCC writes it for a Cortex-M4
  int64_t cycles = 0;        // of assembly, on the CPU's pipeline
  int64_t weight_bytes = 0;  // each time that they are read; 0 stands for all of them, once
  int64_t bus_cycles = 0;    // more, unless weights are on the same bus as rows

  template <typename Combine>
  Work with(const Work& other, Combine combine) const {
    return {combine(instructions, other.instructions), combine(cycles, other.cycles),
            combine(weight_bytes, other.weight_bytes), combine(bus_cycles, other.bus_cycles)};
  }
  Work& operator+=(const Work& other) { return *this = *this + other; }
  friend Work operator+(const Work& a, const Work& b) {
    return a.with(b, [](int64_t x, int64_t y) { return x + y; });
  }
  friend Work operator-(const Work& a, const Work& b) { return a + -1 * b; }
  friend Work operator*(int64_t count, const Work& work) {
    return work.with({}, [count](int64_t x, int64_t /*none*/) { return count * x; });
  }
  friend Work operator/(const Work& work, int64_t parts) {
    return work.with({}, [parts](int64_t x, int64_t /*none*/) { return x / parts; });
  }
};

struct Prices {
  timing::Core core = timing::Core::m4;  // for which assembly is ordered and timed
  double instruction_cycles = 1;         // on average
  // The waits for code in flash: after each jump if there is no cache to speak of, and in each step if the
  // cache holds only one kernel.
  int64_t jump_wait_cycles = 0;
  int64_t step_wait_cycles = 0;

  auto operator<=>(const Prices&) const = default;

  int64_t cycles_of(const Work& work) const {
    return static_cast<int64_t>(static_cast<double>(work.instructions) * instruction_cycles) + work.cycles;
  }
};

}  // namespace snugc
