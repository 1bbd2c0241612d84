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

// Each axis of `outer` must step along one axis of `inner`, and never carry into the next.
std::optional<StridedView> composed(const StridedView& inner, const StridedView& outer) {
  const std::vector<int64_t> units = whole_view(inner.shape).strides;
  std::vector<int64_t> least(units.size());
  for (size_t own = 0; own < units.size(); ++own) least[own] = outer.offset / units[own] % inner.shape[own];
  std::vector<int64_t> most = least;
  StridedView view{outer.shape, std::vector<int64_t>(outer.shape.size()), inner.locate(outer.offset)};
  for (size_t axis = 0; axis < outer.shape.size(); ++axis) {
    const int64_t stride = outer.strides[axis];
    if (stride == 0 || outer.shape[axis] == 1) continue;
    const auto unit = std::ranges::find_if(units, [&](int64_t each) { return each <= std::abs(stride); });
    if (unit == units.end() || stride % *unit != 0) return std::nullopt;
    const auto own = unit - units.begin();
    (stride < 0 ? least : most)[own] += stride / *unit * (outer.shape[axis] - 1);
    if (least[own] < 0 || most[own] >= inner.shape[own]) return std::nullopt;
    view.strides[axis] = stride / *unit * inner.strides[own];
  }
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
