// The inner loops of convolutions: a snug_dsp_tiles of runtime/dsp/product.h.
#pragma once

#include <cstdint>

#include "kernels/dsp/packing.h"

namespace snugc::dsp {

struct TileSpec {
  int pixels = 2;
  bool resumes = false;  // starts from the sums that an earlier chunk kept
  bool finishes = true;  // makes results; otherwise it keeps its sums
  Pairing pairing = Pairing::merged;
  RescaleForm form;
};

// The instructions that a routine runs.
struct TileCost {
  int64_t per_call = 0;
  int64_t per_tile = 0;
  int64_t per_step = 0;

  int64_t of_call(int64_t tiles, int64_t words) const;
};

struct TileRoutine {
  SourceRef source;
  TileCost cost;
};

TileRoutine tile_routine(const TileSpec& spec);

}  // namespace snugc::dsp
