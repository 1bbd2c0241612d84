// Transposing, slicing and broadcasting, as arithmetic on indices.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// A tensor of `shape` whose elements lie within another. Offset and strides count elements.
struct StridedView {
  Shape shape;
  std::vector<int64_t> strides;
  int64_t offset = 0;

  // Where the element with this row-major index lies.
  int64_t locate(int64_t index) const;
};

StridedView whole_view(const Shape& shape);
StridedView transposed_view(const Shape& source, const Transpose& transpose);
StridedView sliced_view(const Shape& source, const Slice& slice, const Shape& shape);
StridedView broadcast_view(const Shape& source, const Shape& shape);

// `outer` picks from the elements of `inner`. Returns the one view that does both, if there is one.
std::optional<StridedView> composed(const StridedView& inner, const StridedView& outer);

// As in NumPy. Nothing, if the two do not broadcast.
std::optional<Shape> broadcast_shape(const Shape& a, const Shape& b);

}  // namespace snugc
