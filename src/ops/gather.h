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

struct ConstantView {
  Constant source;
  StridedView view;
};
// The same elements. If the source is gathered itself and the two merge, they are of what that reads.
ConstantView at_origin(const ConstantView& elements, int64_t element_bytes);

// The elements of `view`, in row-major order.
Constant gathered(std::string description, Constant source, const StridedView& view, int64_t element_bytes);
// Likewise, but only if `source` is gathered itself and the two merge, so that each element moves once.
std::optional<Constant> regathered(std::string description, const Constant& source, const StridedView& view,
                                   int64_t element_bytes);

}  // namespace snugc
