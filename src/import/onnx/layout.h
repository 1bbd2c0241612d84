// Where the elements of an ONNX value lie in the tensor that stores it.
//
// Write an element's row-major index as a number in mixed radix. A layout gives each digit's extent, and how
// far a step of that digit moves in the tensor. An image of 1x6x4x5 that is stored channels-last has the
// digits
//
//   {6, 1} {4, 30} {5, 6}     or, merged, {6, 1} {20, 6}
//
// A reshape keeps every index, and so the layout. A transpose reorders the digits. Neither moves anything, so
// a chain of them, such as a channel shuffle, costs one Transpose node at most, and none if it cancels out.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/graph.h"

namespace snugc::onnx {

struct Digit {
  int64_t extent = 1;
  int64_t stride = 1;  // in elements
  int axis = 0;        // which it is part of; set by cut()
};

// The most significant digit first. No digits at all also means row-major order.
using Layout = std::vector<Digit>;

// With as few digits as can be, and none for row-major order.
Layout merged(const Layout& layout);

// With digits that each lie within one axis of `shape`. Nothing, if an axis ends in the middle of a digit's
// step.
std::optional<Layout> cut(const Layout& layout, const Shape& shape);

// Splits digits so that each also lies within one axis of the stored tensor, where that can be done.
Layout cut_by_storage(const Layout& digits, const Shape& stored);

// The indices of the digits, from the longest stride to the shortest.
std::vector<int> storage_order(const Layout& digits);

}  // namespace snugc::onnx
