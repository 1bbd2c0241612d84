#include "kernels/dsp/borders.h"

namespace snugc::dsp {

Borders::Borders(const WindowAxis& axis, int input_extent, int output_extent)
    : outputs(output_extent), inner{0, output_extent} {
  for (int64_t tap = 0; tap < axis.size; ++tap) {
    const int64_t first = axis.pad - tap * axis.dilation;
    const Range in_image = intersection(
        {ceil_div(first, axis.stride), ceil_div(first + input_extent, axis.stride)}, {0, outputs});
    inner = intersection(inner, in_image);
    padding_taps += outputs - in_image.size();
  }
  image_taps = axis.size - static_cast<double>(padding_taps) / output_extent;
}

double Borders::inner_pair_share() const {
  if (outer_outputs() == 0) return 1;
  const Range pairs = {ceil_div(inner.first, 2), floor_div(inner.end, 2)};
  return static_cast<double>(pairs.size()) / static_cast<double>(ceil_div(outputs, 2));
}

Borders row_borders(const Sliding& layer) {
  return {layer.window.y, layer.input.height, layer.output.height};
}

Borders column_borders(const Sliding& layer) {
  return {layer.window.x, layer.input.width, layer.output.width};
}

Constant padding_constant(const ConvLayer& layer, int64_t bytes) {
  return owned_constant(
      std::vector<uint8_t>(round_up(bytes, 4), static_cast<uint8_t>(layer.input_zero_point)));
}

}  // namespace snugc::dsp
