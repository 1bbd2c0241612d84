// Where the rows of values lie, beside an NPU. It addresses what one operation reads or writes as at most two
// runs of rows. So once the steps are known, rows are grouped into the shortest bands of which no step
// touches more than two. A band is rigid, but each of its rows keeps its own lifetime:
//
//   rows    0 1 | 2 3 | 4 5     a 3x3 window that makes two rows reads two bands, and the first of them is
//   reads   -------             free as soon as the window has moved on
//                 -------
//
// A ring is the case where every band lies in one place. Vela uses only rings, and only of bricks.
#pragma once

#include "plan/plan.h"

namespace snugc {

enum class TileForm {
  bands,
  rings,       // for values whose windows overlap, and else bands
  brick_rings  // and else whole values
};

using TileForms = std::vector<TileForm>;  // of what each cascade makes

// Takes a scheduled plan.
Plan with_tiles(const Program& program, Plan plan, const TileForms& tilings);

}  // namespace snugc
