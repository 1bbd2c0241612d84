#pragma once

#include <cstdint>
#include <vector>

#include "base/integers.h"
#include "graph/graph.h"

namespace snugc {

// The compiler's side of snug_walk: nested loops, outermost first, over several arrays in step.
struct Loop {
  int64_t extent = 1;
  std::vector<int64_t> strides;  // one per array
};
using Loops = std::vector<Loop>;

// The product of the extents of axes [first, end).
int64_t extent_of(const Shape& shape, int first, int end);

// Row-major, in units of `element_size`.
std::vector<int64_t> strides_of(const Shape& shape, int64_t element_size = 1);

// Drops loops of one iteration, and joins neighbours that every array walks as one.
Loops merged(const Loops& loops);

// Removes the innermost loop. If there is none, the result runs once over `arrays` arrays.
Loop take_innermost(Loops& loops, int arrays);

int64_t iterations(const Loops& loops);

// The least range that holds the positions of one array over some of the iterations.
Range positions(const Loops& loops, int array, Range counts, int64_t start = 0);

// Shapes of one rank, whose first `row_axes` axes count rows.
struct Shapes {
  Shape output;
  std::vector<Shape> inputs;
  int row_axes = 0;
};

// With each input's strides, or 0 where it is broadcast.
Loops loops_over(const Shapes& broadcast, int first_axis, int end_axis);

}  // namespace snugc
