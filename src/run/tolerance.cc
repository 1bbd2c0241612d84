#include "run/tolerance.h"

#include <algorithm>
#include <cmath>

#include "run/values.h"

namespace snugc {
namespace {

// A small value may be what is left of large terms, and has their rounding. So a slice's scale is at least
// this much of the tensor's, and more where it has too few elements to show its own.
constexpr double least_share = 1.0 / 200;
constexpr double least_share_of_few = 1.0 / 20;
constexpr int64_t enough_elements = 8;

}  // namespace

Tolerance::Tolerance(const Tensor& tensor, std::span<const uint8_t> reference, std::optional<double> given) {
  const bool is_float = tensor.type == DType::float32;
  const double tolerance = given.value_or(is_float ? default_float_tolerance : 0);
  (is_float || tolerance < 1 ? share_ : steps_) = tolerance;
  if (share_ == 0) return;
  const int64_t count = element_count(tensor.shape);
  int64_t stride = count;
  for (const int64_t extent : tensor.shape) {
    stride /= extent;
    // Noise, as from quantisation, does not shrink with a single value.
    if (extent > 1 && (!given || count / extent >= enough_elements))
      axes_.push_back({stride, std::vector<double>(extent)});
  }
  for (int64_t index = 0; index < count; ++index) {
    const double magnitude =
        std::abs(element(tensor.type, reference, index) - tensor.quantization.zero_point);
    if (!std::isfinite(magnitude)) continue;
    largest_ = std::max(largest_, magnitude);
    for (Axis& axis : axes_) {
      double& scale = axis.scales[index / axis.stride % axis.scales.size()];
      scale = std::max(scale, magnitude);
    }
  }
  for (Axis& axis : axes_) {
    const bool has_few = count / std::ssize(axis.scales) < enough_elements;
    for (double& scale : axis.scales)
      scale = std::max(scale, largest_ * (has_few ? least_share_of_few : least_share));
  }
}

double Tolerance::scale(int64_t index) const {
  double scale = largest_;
  for (const Axis& axis : axes_)
    scale = std::min(scale, axis.scales[index / axis.stride % axis.scales.size()]);
  return scale;
}

}  // namespace snugc
