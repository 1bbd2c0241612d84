#include "kernels/slopes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/integers.h"
#include "ops/scaling.h"

namespace snugc {
namespace {

constexpr int64_t unit = int64_t{1} << line_shift;
constexpr int64_t least_period = 64;  // so that the loop around a period takes little time

struct Line {
  int32_t gain = 0;
  int32_t offset = 0;
};

// Each result allows an interval of offsets. The gains near the real one are tried until they all overlap.
std::optional<Line> fit(Range inputs, double real_gain, const std::function<int32_t(int32_t)>& result) {
  constexpr int most_tries = 64;
  std::vector<int64_t> results;
  for (int64_t x = inputs.first; x < inputs.end; ++x) results.push_back(result(static_cast<int32_t>(x)));
  if (std::abs(real_gain) > 7) return std::nullopt;
  for (int attempt = 0; attempt < most_tries; ++attempt) {
    const int64_t gain = std::llround(real_gain * unit) + (attempt % 2 == 0 ? attempt / 2 : -1 - attempt / 2);
    const int64_t limit = (int64_t{1} << 31) - 1 - 128 * std::abs(gain);
    int64_t least = -limit, most = limit;
    for (int64_t x = inputs.first; x < inputs.end; ++x) {
      const int64_t y = results[x - inputs.first];
      if (y > -128) least = std::max(least, y * unit - x * gain);
      if (y < 127) most = std::min(most, (y + 1) * unit - 1 - x * gain);
    }
    if (least <= most)
      return Line{static_cast<int32_t>(gain), static_cast<int32_t>(std::midpoint(least, most))};
  }
  return std::nullopt;
}

double real_of(Multiplier multiplier) { return std::ldexp(multiplier.fraction, multiplier.exponent - 31); }

}  // namespace

std::optional<Lines> find_lines(const SlopesLayer& layer) {
  const Operation& operation = layer.operation;
  const BinaryScaling scaling = binary_scaling(*operation.graph, *operation.node);
  const int32_t zero = operation.input(0).quantization.zero_point;
  const auto line_for = [&](Range inputs, int32_t slope, Multiplier multiplier) {
    return fit(inputs, slope * real_of(multiplier), [&](int32_t x) {
      return std::clamp(rescale((x - zero) * slope, multiplier) + operation.output().quantization.zero_point,
                        -128, 127);
    });
  };
  const std::optional<Line> upper = line_for({zero, 128}, 1, scaling.first);
  std::vector<Line> lower;
  for (const int8_t slope : operation.input(1).constant.value().elements<int8_t>()) {
    const std::optional<Line> line =
        line_for({-128, zero}, slope - operation.input(1).quantization.zero_point, scaling.second);
    if (!line || !upper) return std::nullopt;
    lower.push_back(*line);
  }
  const int64_t period = round_up(least_period, std::lcm<int64_t>(std::ssize(lower), 4));
  std::vector<int32_t> words = {static_cast<int32_t>(period), zero, upper.value().gain, upper.value().offset};
  for (int64_t first = 0; first < period; first += 4) {
    for (const auto part : {&Line::gain, &Line::offset}) {
      for (int64_t at = first; at < first + 4; ++at) words.push_back(lower[at % lower.size()].*part);
    }
  }
  return Lines{owned_words(words), period};
}

}  // namespace snugc
