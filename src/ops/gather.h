// Transposes, slices and broadcasts of constants, in bounded memory and at the speed of a copy.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "graph/constant.h"
#include "ops/strided.h"

namespace snugc {

template <typename Byte>
struct Strided {
  Byte* first;
  int64_t step;  // in elements
};
void copy_strided(int64_t element_bytes, int64_t count, Strided<const uint8_t> from, Strided<uint8_t> to);

// A rectangle of elements within a constant. Cell (r, c) is number row_starts[r] + c * column_step there.
struct Box {
  std::span<const int64_t> row_starts;
  int64_t columns = 1;
  int64_t column_step = 1;
  int64_t element_bytes = 1;
  int64_t run = 1;  // each cell has this many elements, from that one on
};
// Writes a row every `out.step` elements.
void read_box(const Constant& source, const Box& box, Strided<uint8_t> out);

// The elements of `view`, in row-major order.
Constant gathered(std::string description, Constant source, const StridedView& view, int64_t element_bytes);
// Likewise, but only if `source` is gathered itself and the two merge, so that each element moves once.
std::optional<Constant> regathered(std::string description, const Constant& source, const StridedView& view,
                                   int64_t element_bytes);

}  // namespace snugc
