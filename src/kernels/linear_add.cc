// The reference adds with three roundings, yet its result is nearly always a plane rounded once.
// Each pair of inputs bounds that plane's offset from below and from above. Only the few pairs that
// lie close to a rounding step can tell nearby slopes apart, so the search looks at those alone.
#include "kernels/linear_add.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/parameters.h"

namespace snugc {
namespace {

constexpr int input_shift = 20;
constexpr int slope_reach = 8;  // how far each slope may move from its real value
constexpr int64_t int32_max = std::numeric_limits<int32_t>::max();

// For the inputs a and b, the sum before its shift must be at least, or at most, `sum`.
struct Bound {
  int a = 0;
  int b = 0;
  int64_t sum = 0;
};

struct Bounds {
  std::vector<Bound> lower;
  std::vector<Bound> upper;
};

double real_value(Multiplier multiplier) { return std::ldexp(multiplier.fraction, multiplier.exponent - 31); }

std::array<int32_t, 256> scaled_inputs(int32_t zero_point, Multiplier multiplier) {
  std::array<int32_t, 256> scaled{};
  for (int value = -128; value < 128; ++value)
    scaled[value + 128] = rescale((value - zero_point) * (1 << input_shift), multiplier);
  return scaled;
}

// The real plane, with the largest shift that leaves `slack` to spare in 32 bits.
std::optional<LinearAdd> nearest_form(const AddLayer& layer, int64_t slack) {
  const double output = std::ldexp(real_value(layer.scaling.output), input_shift);
  const double first = real_value(layer.scaling.first) * output;
  const double second = real_value(layer.scaling.second) * output * (layer.subtracts ? -1 : 1);
  const double offset =
      layer.output_zero_point + 0.5 - first * layer.first_zero_point - second * layer.second_zero_point;
  const double extent = 128 * (std::abs(first) + std::abs(second)) + std::abs(offset);
  for (int shift = 24; shift > 0; --shift) {
    if (std::ldexp(extent, shift) > static_cast<double>(int32_max - slack)) continue;
    const auto fixed = [&](double real) {
      return static_cast<int32_t>(std::lround(std::ldexp(real, shift)));
    };
    return LinearAdd{fixed(first), fixed(second), fixed(offset), shift};
  }
  return std::nullopt;
}

// The bounds that `form` breaks, or meets by no more than `margin`.
Bounds tight_bounds(const AddLayer& layer, const LinearAdd& form, int64_t margin) {
  const auto firsts = scaled_inputs(layer.first_zero_point, layer.scaling.first);
  const auto seconds = scaled_inputs(layer.second_zero_point, layer.scaling.second);
  const int64_t step = int64_t{1} << form.shift;
  Bounds bounds;
  for (int a = -128; a < 128; ++a) {
    for (int b = -128; b < 128; ++b) {
      const int32_t scaled = firsts[a + 128] + (layer.subtracts ? -seconds[b + 128] : seconds[b + 128]);
      const int64_t result =
          std::clamp<int64_t>(int64_t{rescale(scaled, layer.scaling.output)} + layer.output_zero_point,
                              layer.clamp.min, layer.clamp.max);
      const int64_t sum = int64_t{a} * form.first + int64_t{b} * form.second + form.offset;
      const int64_t least = result * step;
      const int64_t most = least + step - 1;
      if (result > layer.clamp.min && sum - least <= margin) bounds.lower.push_back({a, b, least});
      if (result < layer.clamp.max && most - sum <= margin) bounds.upper.push_back({a, b, most});
    }
  }
  return bounds;
}

// An offset within `reach` of the form's own that meets every bound.
std::optional<int32_t> fitting_offset(const LinearAdd& form, int64_t reach, const Bounds& bounds) {
  const auto needed = [&](const Bound& bound) {
    return bound.sum - int64_t{bound.a} * form.first - int64_t{bound.b} * form.second;
  };
  int64_t least = form.offset - reach;
  int64_t most = form.offset + reach;
  for (const Bound& bound : bounds.lower) least = std::max(least, needed(bound));
  for (const Bound& bound : bounds.upper) {
    most = std::min(most, needed(bound));
    if (most < least) break;
  }
  if (most < least) return std::nullopt;
  return static_cast<int32_t>(std::clamp<int64_t>(form.offset, least, most));
}

}  // namespace

std::optional<LinearAdd> find_linear_add(const AddLayer& layer) {
  // No form that is tried moves any sum by more than the margin, so looser bounds hold by themselves.
  constexpr int64_t offset_reach = int64_t{slope_reach + 1} * 256;
  constexpr int64_t margin = 2 * offset_reach;
  const std::optional<LinearAdd> nearest = nearest_form(layer, margin);
  if (!nearest) return std::nullopt;
  const Bounds bounds = tight_bounds(layer, *nearest, margin);
  for (int ring = 0; ring <= slope_reach; ++ring) {
    for (int first = -ring; first <= ring; ++first) {
      for (int second = -ring; second <= ring; second += std::abs(first) == ring ? 1 : 2 * ring) {
        LinearAdd form = {nearest->first + first, nearest->second + second, nearest->offset, nearest->shift};
        if (const std::optional<int32_t> offset = fitting_offset(form, offset_reach, bounds)) {
          form.offset = *offset;
          return form;
        }
      }
    }
  }
  return std::nullopt;
}

std::optional<LinearAdd> find_plain_add(const BinaryLayer& layer, bool is_updatable) {
  return is_updatable || layer.multiplies || layer.vector_bytes > 0 ? std::nullopt : find_linear_add(layer);
}

Fields linear_add_fields(const AddLayer& layer, const LinearAdd& form) {
  return {{"row_bytes", layer.row_bytes}, {"first", form.first},
          {"second", form.second},        {"offset", form.offset},
          {"shift", form.shift},          {"limits", limits_parameter(0, layer.clamp)}};
}

}  // namespace snugc
