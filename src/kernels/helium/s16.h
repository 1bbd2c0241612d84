// The 16x8 and int16 kernels for Helium. A row of int16 may lie at an odd address, so most of their loads and
// stores are of bytes.
#pragma once

#include <string_view>

#include "kernels/backend.h"
#include "kernels/helium/rescaling.h"
#include "kernels/s16/tiles.h"

namespace snugc::helium {

extern const Backend s16_backend;

const s16::TileDialect& s16_tiles();

// For half-words, which narrowing has saturated. It takes a vector and a core register.
void write_s16_clamp(Routine& r, const s16::Limits& limits, std::string_view spare, std::string_view scalar,
                     const Vectors& values);

}  // namespace snugc::helium
