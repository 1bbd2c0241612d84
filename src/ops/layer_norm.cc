#include "ops/layer_norm.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "ops/fixed_point.h"

namespace snugc {
namespace {

constexpr int spread_bits = 12;

std::vector<float> parameter_of(const Graph& graph, const Node& node, int index, float usual) {
  if (index >= std::ssize(node.inputs)) return std::vector(graph.input(node).shape.back(), usual);
  const Tensor& tensor = graph.input(node, index);
  if (!tensor.constant) fail(Fault::unsupported, "it is in int8, and its scale or bias is not constant");
  return tensor.constant.value().elements<float>();
}

int64_t fixed(double real, int bits, int most_bits) {
  const double scaled = std::round(std::ldexp(real, bits));
  if (std::isnan(scaled) || std::abs(scaled) >= std::ldexp(1, most_bits))
    fail(Fault::unsupported, "its scale, bias or epsilon is too many steps of int8");
  return static_cast<int64_t>(scaled);
}

uint32_t high_word(uint32_t a, uint32_t b) { return static_cast<uint32_t>(uint64_t{a} * b >> 32); }

// One over the deviation, given the variance times depth^2. Powers of four bring that into [1/4, 1), where
// 2.13 - 1.22 x is within 9% of the inverse root, and three Newton steps in Q2.30 do the rest.
int64_t slope_of(const NormScaling& scaling, uint64_t spread, int64_t depth) {
  const uint64_t total = (spread << spread_bits) + scaling.epsilon;
  const int pairs = std::countl_zero(total) / 2;
  const auto top = static_cast<uint32_t>(total << 2 * pairs >> 32);
  uint32_t root = 2287070085U - high_word(top, 1309965025U);
  for (int step = 0; step < 3; ++step)
    root = 8 * high_word(root, (3U << 28) - high_word(top, high_word(root, root)));
  return root * depth >> (62 - spread_bits / 2 - scaling.fraction_bits - pairs);
}

}  // namespace

NormScaling norm_scaling(const Graph& graph, const Node& node) {
  const auto& op = std::get<Normalize>(node.op);
  const Quantization &input = graph.input(node).quantization, &output = graph.output(node).quantization;
  const int64_t depth = graph.input(node).shape.back();
  const double stretch = static_cast<double>(depth) / input.scale(), step = output.scale();
  // No normalised value exceeds the root of the depth.
  NormScaling scaling{
      .centres = op.kind == Normalize::Kind::layer,
      .zero_point = input.zero_point,
      .fraction_bits = 30 - static_cast<int>(std::bit_width(static_cast<uint64_t>(depth)) + 1) / 2,
      .epsilon = static_cast<uint64_t>(fixed(op.epsilon * stretch * stretch, spread_bits, 62))};
  for (const float gain : parameter_of(graph, node, 1, 1))
    scaling.gains.push_back(
        static_cast<int32_t>(fixed(gain / step, 32 + norm_step_bits - scaling.fraction_bits, 31)));
  for (const float bias : parameter_of(graph, node, 2, 0))
    scaling.biases.push_back(
        static_cast<int32_t>(fixed(bias / step + output.zero_point + 0.5, norm_step_bits, 29)));
  return scaling;
}

void normalize_steps(const NormScaling& scaling, std::span<int32_t> vector) {
  const int64_t depth = std::ssize(vector);
  int64_t sum = 0, squares = 0;
  for (const int32_t x : vector) sum += x;
  // The mean is centre + rest / depth.
  const int64_t centre = scaling.centres ? sum / depth : scaling.zero_point;
  const int64_t rest = scaling.centres ? sum % depth : 0;
  for (const int32_t x : vector) squares += (x - centre) * (x - centre);
  const int64_t spread = squares * depth - rest * rest;
  const int64_t slope = spread == 0 ? 0 : slope_of(scaling, spread, depth);
  const int64_t offset =
      high_product(static_cast<int32_t>(slope), static_cast<int32_t>(rest * (INT32_MAX / depth)));
  for (int64_t i = 0; i < depth; ++i) {
    const int64_t normal = (vector[i] - centre) * slope - offset;
    const int64_t steps = ((normal * scaling.gains[i] >> 32) + scaling.biases[i]) >> norm_step_bits;
    vector[i] = static_cast<int32_t>(std::clamp<int64_t>(steps, INT8_MIN, INT8_MAX));
  }
}

}  // namespace snugc
