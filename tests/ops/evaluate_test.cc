// Values worked out by hand, and the cases that TensorFlow Lite Micro leaves open. tests/tflm has the rest.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "ops/interpreter.h"
#include "ops/linear.h"
#include "ops/parameters.h"
#include "support/faults.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

using testing::Each;
using testing::ElementsAre;

const Quantization unit{{1}};

template <typename Out = int8_t, typename In = int8_t>
std::vector<Out> run(const GraphBuilder& b, TensorId output, const std::vector<In>& input) {
  const Bytes bytes = owned_constant(input).template elements<uint8_t>();
  return owned_constant(interpret(b.finish({output}), {bytes})[0]).template elements<Out>();
}

TEST(FixedPoint, RoundsTwice) {
  EXPECT_EQ(rescale(5, to_multiplier(0.25)), 2);
  EXPECT_EQ(rescale(-5, to_multiplier(0.25)), -1);
  EXPECT_EQ(rescale(-6, to_multiplier(0.25)), -2);
  EXPECT_EQ(rescale(-3, to_multiplier(0.5)), -1);
  EXPECT_EQ(rescale(-3, to_multiplier(3)), -9);
}

TEST(FixedPoint, MultipliersStayInRange) {
  EXPECT_EQ(to_multiplier(1 - 0x1p-40), (Multiplier{1 << 30, 1}));
  EXPECT_EQ(to_multiplier(0x1p-33), Multiplier{});
  EXPECT_EQ(to_multiplier(1e30), (Multiplier{INT32_MAX, 30}));
  EXPECT_EQ(to_multiplier(HUGE_VAL), (Multiplier{INT32_MAX, 30}));
}

TEST(Activation, LimitsSaturate) {
  EXPECT_EQ(activation_clamp(Activation::relu6, {.quantization = {{0.1F}, -3}}), (Clamp{-3, 57}));
  EXPECT_EQ(activation_clamp(Activation::relu_n1_to_1, {.quantization = {{1e-44F}, 5}}), Clamp{});
}

TEST(Quantize, SaturatesAndTakesNanToTheZeroPoint) {
  GraphBuilder b;
  const TensorId x = b.input({7}, DType::float32);
  const std::vector<float> reals{0.25F, -0.25F, 0.24F, 1e30F, -INFINITY, INFINITY, NAN};
  EXPECT_THAT(run(b, b.convert(x, DType::int8, Quantization{{0.5F}, 3}), reals),
              ElementsAre(4, 2, 3, 127, -128, 127, 3));
  EXPECT_THAT(run<uint8_t>(b, b.convert(x, DType::uint8, Quantization{{0.5F}, 200}), reals),
              ElementsAre(201, 199, 200, 255, 0, 255, 200));
}

TEST(Dense, AccumulatorWraps) {
  GraphBuilder b;
  const TensorId x = b.input({2, 1}, DType::int8, unit);
  const TensorId weights =
      b.add_tensor({"", DType::int8, {1, 1}, unit, owned_constant(std::vector<int8_t>{1})});
  const TensorId bias =
      b.add_tensor({"", DType::int32, {1}, {}, owned_constant(std::vector<int32_t>{INT32_MAX})});
  const TensorId y = b.add_node(Dense{}, {x, weights, bias}, {2, 1}, DType::int8, Quantization{{0x1p25F}});
  EXPECT_THAT(run(b, y, {0, 1}), ElementsAre(64, -64));
}

TEST(Softmax, GoesOnPastASumOf512) {
  for (const auto& [depth, expected] :
       {std::pair{256, -127}, {511, -127}, {513, -128}, {5000, -128}, {8192, -128}}) {
    GraphBuilder b;
    const TensorId y = b.softmax(b.input({depth}));
    EXPECT_THAT(run(b, y, std::vector<int8_t>(depth, 9)), Each(expected)) << depth;
  }
}

TEST(Softmax, TakesAnyScale) {
  for (const auto& [scale, lesser] : {std::pair{1e-20F, 0}, {1e20F, -128}}) {
    GraphBuilder b;
    const TensorId y = b.softmax(b.input({2}, DType::int8, Quantization{{scale}}));
    EXPECT_THAT(run(b, y, {0, 1}), ElementsAre(lesser, lesser == 0 ? 0 : 127)) << scale;
  }
}

TEST(Resize, TapsStayInsideTheInput) {
  for (const bool half_pixel : {false, true}) {
    for (const int64_t from : {1, 2, 3}) {
      for (const ResizeTap& tap : resize_taps({Resize::Kind::bilinear, false, half_pixel},
                                              {.shape = {1, from, 1, 1}}, {1, 1900, 1, 1}, 1)) {
        ASSERT_TRUE(0 <= tap.low && tap.high < from && 0 <= tap.share && tap.share < 1);
        ASSERT_EQ(tap.high, tap.low + (tap.share > 0 ? 1 : 0));
      }
    }
  }
}

TEST(Macs, CountEachWeightOncePerPixel) {
  GraphBuilder b;
  const TensorId x = b.input({2, 6, 4, 6});
  b.conv(x, 10, {.size = {3, 2}, .stride = {2, 1}}, 2);
  b.depthwise(x, {.size = {3, 3}}, 2);
  b.transposed_conv(x, 5, {.size = {2, 2}, .stride = {2, 2}});
  b.dense(x, 7);
  const Graph graph = b.finish({b.add(x, x)});
  std::vector<int64_t> macs;
  for (const Node& node : graph.nodes) macs.push_back(count_macs(graph, node));
  EXPECT_THAT(macs, ElementsAre(24 * 10 * 6 * 3, 48 * 12 * 9, 48 * 5 * 4 * 6, 48 * 7 * 6, 0));
}

TEST(Interpreter, ShowsEachTensorInOrder) {
  GraphBuilder b;
  const TensorId x = b.input({3});
  const TensorId reversed = b.slice(x, {2}, {3}, {-1});
  const TensorId padded = b.pad(reversed, {1}, {0}, {9});
  std::vector<std::pair<TensorId, Bytes>> seen;
  const auto outputs = interpret(b.finish({padded, x}), {{1, 2, 3}},
                                 [&](TensorId id, const Bytes& bytes) { seen.emplace_back(id, bytes); });
  EXPECT_THAT(outputs, ElementsAre(Bytes{9, 3, 2, 1}, Bytes{1, 2, 3}));
  EXPECT_THAT(seen, ElementsAre(std::pair(reversed, Bytes{3, 2, 1}), std::pair(padded, Bytes{9, 3, 2, 1})));
}

TEST(Interpreter, RefusesWrongInputs) {
  GraphBuilder b;
  const Graph graph = b.finish({b.input({3})});
  EXPECT_TRUE(fails_with(Fault::invalid, "takes 1 inputs, not 0", [&] { interpret(graph, {}); }));
  EXPECT_TRUE(fails_with(Fault::invalid, "takes 3 bytes, not 2", [&] { interpret(graph, {{1, 2}}); }));
}

}  // namespace
}  // namespace snugc
