// The inner loops of convolutions: a snug_dsp_tiles of runtime/dsp/product.h.
#pragma once

#include <cstdint>

#include "kernels/dsp/packing.h"

namespace snugc::dsp {

struct TileSpec {
  int pixels = 2;
  int64_t words = 0;       // of input, for each pixel
  bool resumes = false;    // starts from the sums that an earlier chunk kept
  bool finishes = true;    // makes results; otherwise it keeps its sums
  bool is_ragged = false;  // the last tile lacks some channels
  Pairing pairing = Pairing::merged;
  RescaleForm form;
  bool is_brief = false;  // it unrolls nothing
};

struct TileRoutine {
  SourceRef source;
  Work per_call;
  Work per_tile;
};

TileRoutine tile_routine(const Prices& prices, const TileSpec& spec);

}  // namespace snugc::dsp
