// The loop along a layer's depth, unrolled to suit the core.
//
// Loads take offsets, which cost no time, and each pointer advances once in a round of steps. A core that
// issues in pairs gets long straight runs, which can be ordered as one. The others run from a cache of 1 KiB,
// so their one round is short, and a first round that is not whole jumps into it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "kernels/thumb/routine.h"

namespace snugc::dsp {

using thumb::Routine;

// A step's place among those for which the pointers advance once.
struct Place {
  int index = 0;
  int count = 1;
  bool is_fresh = false;  // it sets the sums, rather than adds to them
};

// Loads the words from `first_word` on, of the `step_words` that each step takes from the pointer.
void load_words(Routine& routine, std::string_view pointer, std::span<const std::string> into, Place place,
                int step_words, int first_word = 0);

struct Rounds {
  int64_t steps = 0;
  int round_steps = 8;
  int straight_steps = 8;  // up to so many need no loop

  bool loops() const { return steps > straight_steps; }
  int64_t first_steps() const { return loops() ? (steps - 1) % round_steps + 1 : steps; }
  // Depths with the same one have the same code.
  std::string name_part() const;
};

// `write_test` sets the flags to equal after the last round. The labels are 8 and 9.
void write_rounds(Routine& routine, const Rounds& rounds, bool starts_fresh,
                  const std::function<void(Place)>& write_step, const Routine::Writer& write_test);

}  // namespace snugc::dsp
