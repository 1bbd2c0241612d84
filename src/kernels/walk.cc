#include "kernels/walk.h"

namespace snugc {
namespace {

int64_t position_at(const Loops& loops, int array, int64_t count) {
  int64_t position = 0;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    position += count % loop->extent * loop->strides[array];
    count /= loop->extent;
  }
  return position;
}

bool continues(const Loop& outer, const Loop& inner) {
  return std::ranges::equal(outer.strides, inner.strides, [&](int64_t long_stride, int64_t stride) {
    return long_stride == stride * inner.extent;
  });
}

}  // namespace

int64_t extent_of(const Shape& shape, int first, int end) {
  int64_t extent = 1;
  for (int axis = first; axis < end; ++axis) extent *= shape[axis];
  return extent;
}

std::vector<int64_t> strides_of(const Shape& shape, int64_t element_size) {
  std::vector<int64_t> strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = element_size;
    element_size *= shape[axis];
  }
  return strides;
}

Loops merged(const Loops& loops) {
  Loops result;
  for (const Loop& loop : loops) {
    if (loop.extent == 1) continue;
    if (!result.empty() && continues(result.back(), loop)) {
      result.back() = {result.back().extent * loop.extent, loop.strides};
    } else {
      result.push_back(loop);
    }
  }
  return result;
}

Loop take_innermost(Loops& loops, int arrays) {
  if (loops.empty()) return {1, std::vector<int64_t>(arrays, 0)};
  Loop innermost = std::move(loops.back());
  loops.pop_back();
  return innermost;
}

int64_t iterations(const Loops& loops) {
  int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.extent;
  return count;
}

Range positions(const Loops& loops, int array, Range counts, int64_t start) {
  // Within one pass of the innermost loop, the extremes are at the ends.
  const int64_t pass = loops.empty() ? 1 : loops.back().extent;
  Range all;
  for (int64_t first = counts.first; first < counts.end;) {
    const int64_t end = std::min(round_up(first + 1, pass), counts.end);
    for (const int64_t count : {first, end - 1}) {
      const int64_t position = start + position_at(loops, array, count);
      all = hull(all, {position, position + 1});
    }
    first = end;
  }
  return all;
}

Loops loops_over(const Shapes& broadcast, int first_axis, int end_axis) {
  Loops loops;
  for (int axis = first_axis; axis < end_axis; ++axis) {
    loops.push_back({broadcast.output[axis], {}});
    for (const Shape& input : broadcast.inputs) {
      loops.back().strides.push_back(input[axis] > 1 ? extent_of(input, axis + 1, end_axis) : 0);
    }
  }
  return merged(loops);
}

}  // namespace snugc
