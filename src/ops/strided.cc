#include "ops/strided.h"

#include <algorithm>

namespace snugc {
namespace {

Shape with_rank(Shape shape, size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

}  // namespace

int64_t StridedView::locate(int64_t index) const {
  int64_t place = offset;
  for (size_t axis = shape.size(); axis-- > 0 && index > 0; index /= shape[axis])
    place += index % shape[axis] * strides[axis];
  return place;
}

StridedView whole_view(const Shape& shape) {
  StridedView view{shape, std::vector<int64_t>(shape.size(), 1)};
  for (size_t axis = shape.size(); axis-- > 1;) view.strides[axis - 1] = view.strides[axis] * shape[axis];
  return view;
}

StridedView transposed_view(const Shape& source, const Transpose& transpose) {
  const StridedView whole = whole_view(source);
  StridedView view;
  for (const int axis : transpose.order) {
    view.shape.push_back(whole.shape[axis]);
    view.strides.push_back(whole.strides[axis]);
  }
  return view;
}

StridedView sliced_view(const Shape& source, const Slice& slice, const Shape& shape) {
  StridedView view = whole_view(source);
  view.shape = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    view.offset += slice.first[axis] * view.strides[axis];
    view.strides[axis] *= slice.step[axis];
  }
  return view;
}

StridedView broadcast_view(const Shape& source, const Shape& shape) {
  StridedView view = whole_view(with_rank(source, shape.size()));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (view.shape[axis] == 1) view.strides[axis] = 0;
  }
  view.shape = shape;
  return view;
}

std::optional<Shape> broadcast_shape(const Shape& a, const Shape& b) {
  const size_t rank = std::max(a.size(), b.size());
  Shape shape = with_rank(a, rank);
  const Shape other = with_rank(b, rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != shape[axis]) return std::nullopt;
  }
  return shape;
}

}  // namespace snugc
