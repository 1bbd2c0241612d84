#include "lower/rows.h"

namespace snugc {

Sliding sliding_of(const Shape& input, const Shape& output, const Window& window) {
  const auto size_of = [](const Shape& shape) {
    return ImageSize{static_cast<int>(shape[1]), static_cast<int>(shape[2]), static_cast<int>(shape[3])};
  };
  Sliding sliding{size_of(input), size_of(output), window};
  if (streams_along_width(input, output, window)) {
    std::swap(sliding.input.height, sliding.input.width);
    std::swap(sliding.output.height, sliding.output.width);
    sliding.window = {.y = window.x, .x = {}};
  }
  return sliding;
}

}  // namespace snugc
