// The int8 layer and RMS norms have no reference in integers, so they are held to real arithmetic.
#include <gtest/gtest.h>

#include <cmath>

#include "base/error.h"
#include "ops/interpreter.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

constexpr float input_step = 0.05F, output_step = 0.03F;
constexpr int32_t input_zero = -7, output_zero = 11;

Graph norm_of(int64_t depth, Normalize op, float step = output_step) {
  GraphBuilder b;
  const TensorId x = b.input({1, depth}, DType::int8, Quantization{{input_step}, input_zero});
  const TensorId gains = b.constant({depth}, DType::float32), biases = b.constant({depth}, DType::float32);
  return b.finish(
      {b.add_node(op, {x, gains, biases}, {1, depth}, DType::int8, Quantization{{step}, output_zero})});
}

void expect_nearest_steps(const Graph& graph, const std::vector<int8_t>& values) {
  const Node& node = graph.nodes[NodeId{0}];
  const auto& op = std::get<Normalize>(node.op);
  const auto depth = static_cast<double>(values.size());
  double mean = 0, variance = 0;
  for (const int8_t x : values) mean += x;
  mean = op.kind == Normalize::Kind::layer ? mean / depth : input_zero;
  for (const int8_t x : values) variance += std::pow((x - mean) * input_step, 2) / depth;
  const double factor = variance == 0 ? 0 : input_step / std::sqrt(variance + op.epsilon);
  const auto gains = graph.input(node, 1).constant.value().elements<float>();
  const auto biases = graph.input(node, 2).constant.value().elements<float>();
  const Bytes result = interpret(graph, {owned_constant(values).all_bytes()})[0];
  for (size_t i = 0; i < values.size(); ++i) {
    const double steps = ((values[i] - mean) * factor * gains[i] + biases[i]) / output_step + output_zero;
    ASSERT_NEAR(static_cast<int8_t>(result[i]), std::clamp(steps, -128.0, 127.0), 0.52)
        << i << " of " << depth;
  }
}

TEST(IntegerNorm, GivesTheNearestStep) {
  Random random(1);
  for (const int64_t depth : {1, 2, 3, 7, 63, 64, 768, 1 << 15}) {
    for (const Normalize::Kind kind : {Normalize::Kind::layer, Normalize::Kind::rms}) {
      const Graph graph = norm_of(depth, {kind, random.pick({0.0F, 1e-5F, 0.5F})});
      // From equal values to the whole range, and then with one value that stands out.
      for (const int spread : {0, 1, 9, 255}) {
        const int least = random.between(-128, 127 - spread);
        std::vector<int8_t> values(depth);
        for (int8_t& x : values) x = static_cast<int8_t>(random.between(least, least + spread));
        expect_nearest_steps(graph, values);
        values[0] = static_cast<int8_t>(values[0] ^ random.pick({1, -128}));
        expect_nearest_steps(graph, values);
      }
    }
  }
}

TEST(IntegerNorm, RefusesAGainOfTooManySteps) { EXPECT_THROW(norm_of(64, {}, 1e-7F), Error); }

}  // namespace
}  // namespace snugc
