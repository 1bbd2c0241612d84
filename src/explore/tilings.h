// The best of every order of a layer's loops, cut into tiles in every way that fits.
//
// LOMA cuts each order in one way: it fills each memory. But a large tile is slow to start on and leaves no
// room for a second buffer, so with LOMA a larger memory can give a worse result. Here it only adds to the
// choices.
//
// Those run to millions, so they are searched by branch and bound. A tile is a set of loop factors, and what
// its link costs depends on that set alone. Sets that nest can be had from one order:
//
//   inputs in the array  {K2}              K2 | FX3 C4 | OX7 | K8
//   sums in registers    {K2 FX3 C4}
//   inputs in SRAM       {K2 FX3 C4 OX7}
//
// The search picks a set for one tile after another. The least that each open tile could cost gives a floor,
// and only what may win is priced.
#pragma once

#include <vector>

#include "explore/finalists.h"

namespace snugc::estimate {

// `places` has, for each place in an order, the factors that may stand there.
void offer_tilings(const Hardware& hardware, const Site& site, CostModel& model,
                   const std::vector<FactorSet>& places, Finalists& finalists);

}  // namespace snugc::estimate
