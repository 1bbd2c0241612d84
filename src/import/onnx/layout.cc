#include "import/onnx/layout.h"

#include <algorithm>
#include <numeric>

namespace snugc::onnx {

Layout merged(const Layout& layout) {
  Layout digits;
  for (const Digit& digit : layout) {
    if (!digits.empty() && digits.back().stride == digit.stride * digit.extent) {
      digits.back() = {digits.back().extent * digit.extent, digit.stride};
    } else {
      digits.push_back({digit.extent, digit.stride});
    }
  }
  return digits.size() > 1 ? digits : Layout();
}

std::optional<Layout> cut(const Layout& layout, const Shape& shape) {
  Layout left = merged(layout), digits;
  if (left.empty()) left = {{element_count(shape), 1}};
  for (int axis = static_cast<int>(shape.size()); axis-- > 0;) {
    for (int64_t extent = shape[axis]; extent > 1;) {
      Digit& digit = left.back();
      const int64_t taken = std::min(extent, digit.extent);
      if (extent % taken != 0 || digit.extent % taken != 0) return std::nullopt;
      digits.push_back({taken, digit.stride, axis});
      extent /= taken;
      digit = {digit.extent / taken, digit.stride * taken};
      if (digit.extent == 1) left.pop_back();
    }
  }
  std::ranges::reverse(digits);
  return digits;
}

Layout cut_by_storage(const Layout& digits, const Shape& stored) {
  Layout pieces;
  for (Digit digit : digits) {
    int64_t boundary = element_count(stored);
    for (const int64_t extent : stored) {
      boundary /= extent;
      const int64_t inner = boundary / digit.stride;
      if (boundary % digit.stride != 0 || inner <= 1 || inner >= digit.extent || digit.extent % inner != 0)
        continue;
      pieces.push_back({digit.extent / inner, boundary, digit.axis});
      digit.extent = inner;
    }
    pieces.push_back(digit);
  }
  return pieces;
}

std::vector<int> storage_order(const Layout& digits) {
  std::vector<int> order(digits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](int index) { return digits[index].stride; });
  return order;
}

}  // namespace snugc::onnx
