// Float tensors as IBM's NNPA takes them: big-endian DLFLOAT16 cells, 64 to a stick, 32 sticks to a page.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "graph/constant.h"
#include "ops/strided.h"

namespace snugc::zdnn {

constexpr int64_t stick_cells = 64;
constexpr int64_t page_sticks = 32;
constexpr int64_t page_bytes = 4096;

// The last four join a recurrent layer's gates, and take (gate, direction, row, unit), or a bias without
// rows.
enum class Layout {
  d1,
  d2,
  d2s,
  d3,
  d3s,
  d4,
  nhwc,
  nchw,
  hwck,
  fico,
  zrh,
  bidirectional_fico,
  bidirectional_zrh
};

// zDNN's: "1D", "3DS", "BIDIR_FICO".
std::string_view name_of(Layout layout);

// To nearest, with ties away from zero. Infinities saturate, and NaN becomes NINF.
uint16_t to_dlfloat16(float value);

// The floats that `view` picks, which has the shape that the layout takes. Pages are made as they are read.
Constant stickify(const Constant& floats, const StridedView& view, Layout layout);

// Reading them throws Fault::invalid at a NINF, which would spoil every sum that it enters.
Constant refusing_nan(const Constant& sticks, const std::string& name);

}  // namespace snugc::zdnn
