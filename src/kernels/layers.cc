#include "kernels/layers.h"

namespace snugc {
namespace {

std::string axis_initializer(const WindowAxis& axis, int input_extent, int output_extent) {
  return braced({{"in", input_extent},
                 {"out", output_extent},
                 {"size", axis.size},
                 {"stride", axis.stride},
                 {"dilation", axis.dilation},
                 {"pad", axis.pad}});
}

}  // namespace

std::string window_initializer(const Sliding& sliding) {
  return braced({{"y", axis_initializer(sliding.window.y, sliding.input.height, sliding.output.height)},
                 {"x", axis_initializer(sliding.window.x, sliding.input.width, sliding.output.width)}});
}

}  // namespace snugc
