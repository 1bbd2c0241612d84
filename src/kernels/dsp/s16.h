// The 16x8 and int16 kernels for the DSP extension.
#pragma once

#include "kernels/backend.h"
#include "kernels/s16/tiles.h"

namespace snugc::dsp {

extern const Backend s16_backend;

const s16::TileDialect& s16_tiles();

}  // namespace snugc::dsp
