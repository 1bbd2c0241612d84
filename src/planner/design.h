// Everything that the search decides about a section, and what follows from it directly.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/section.h"
#include "program/program.h"

namespace snugc {

struct Choice {
  int maker = 0;
  int kernel = 0;
  int64_t band_rows = 1;
  bool starts_cascade = false;  // if nothing needs the value, the next one that is made does
  bool copies_weights = false;  // the NPU holds them in SRAM from its first call to its last

  bool operator==(const Choice&) const = default;
};

// One choice for each slot.
using Design = std::vector<Choice>;

// A section of a program, with the freedom that changes its lifetimes.
struct Problem {
  const Program& program;
  Section section;
  bool in_place = true;
  MemorySpec constants;  // each step waits for it to give its weights
  bool free_tiles = true;
  int64_t step_flash_cycles = 0;  // what a step's share of the tables is worth

  const Value& value(int slot) const { return program.values[section.slots[slot].value]; }
  const Maker& maker(const Design& design, int slot) const {
    return section.slots[slot].makers[design[slot].maker];
  }
  const Task& task(const Design& design, int slot) const { return program.tasks[maker(design, slot).task]; }
  int64_t arena_bytes(int slot) const { return section.slots[slot].in_arena ? value(slot).size_bytes() : 0; }
};

// The values that a design really makes, in order. A position is an index into `slots`.
struct Chain {
  std::vector<int> slots;
  std::vector<int> last_reader;  // by slot: a position, size() if it outlives the section, or -1
  std::vector<int64_t>
      crossing_bytes;           // alive before each position, and at the end, were a cascade to end there
  std::vector<Range> cascades;  // of positions

  int size() const { return static_cast<int>(slots.size()); }
};

Chain chain_of(const Problem& problem, const Design& design);

// Plain makers, the leanest kernels, and every task a cascade of its own. Bands are of the height
// given, where that is allowed.
Design plain_design(const Problem& problem, int64_t band_rows);

// The allowed height that is nearest to `wanted`, from above.
int64_t allowed_band_rows(const Problem& problem, int slot, int maker, int64_t wanted);

}  // namespace snugc
