#pragma once

#include <compare>
#include <cstdint>
#include <map>

#include "planner/estimator.h"

namespace snugc {

// A design that is being made faster, under a cap that rises from call to call.
struct Growth {
  struct Move {
    int slot = 0;
    int maker = 0;
    int kernel = 0;
    int64_t band_rows = 1;
    bool with_input = false;  // the input's bands become as tall
    auto operator<=>(const Move&) const = default;
  };

  Design design;
  std::map<Move, int64_t> needed_bytes;  // by moves that a cap has refused
  bool finished = false;                 // more memory would buy nothing
};

// Spends the memory below `cap_bytes` on taller bands, faster kernels and faster makers, the best
// buy first. What is above the cap already grows no higher.
Growth grow(Estimator& estimator, Growth growth, int64_t cap_bytes, bool kernels_only);

}  // namespace snugc
