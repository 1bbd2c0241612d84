#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "ops/ops.h"
#include "support/faults.h"
#include "support/random_graph.h"

namespace snugc {
namespace {

// A valid convolution, to be spoiled.
class CheckConv : public testing::Test {
 protected:
  static Graph make() {
    GraphBuilder b;
    return b.finish({b.conv(b.input({1, 6, 5, 4}), 6, {.size = {3, 3}})});
  }

  // Checks the node, then mends it.
  testing::AssertionResult is(Fault fault, std::string_view text) {
    const auto result = fails_with(fault, text, [&] { check_node(graph_, graph_.nodes[NodeId{0}]); });
    graph_ = make();
    return result;
  }

  Tensor& input() { return graph_.tensors[TensorId{0}]; }
  Tensor& weights() { return graph_.tensors[TensorId{1}]; }
  Tensor& bias() { return graph_.tensors[TensorId{2}]; }
  Tensor& output() { return graph_.tensors[TensorId{3}]; }
  Window& window() { return std::get<Conv>(graph_.nodes[NodeId{0}].op).window; }

 private:
  Graph graph_ = make();
};

TEST_F(CheckConv, Quantization) {
  for (const float scale : {0.0F, -1.0F, NAN, INFINITY}) {
    output().quantization.scales = {scale};
    EXPECT_TRUE(is(Fault::invalid, "not a positive number"));
  }
  input().quantization.zero_point = 128;
  EXPECT_TRUE(is(Fault::invalid, "zero point 128"));
  weights().quantization.scales.pop_back();
  EXPECT_TRUE(is(Fault::invalid, "5 scales along axis 0"));
  weights().quantization.zero_point = 1;
  input().type = output().type = DType::int16;
  input().quantization.zero_point = output().quantization.zero_point = 0;
  EXPECT_TRUE(is(Fault::unsupported, "weights have a zero point, and its input is int16"));
  input().quantization = {};
  EXPECT_TRUE(is(Fault::unsupported, "0 quantisation scales"));
}

TEST_F(CheckConv, Sizes) {
  input().shape[1] = 0;
  EXPECT_TRUE(is(Fault::unsupported, "is empty"));
  input().shape = {1, int64_t{1} << 32, int64_t{1} << 32, 4};
  EXPECT_TRUE(is(Fault::unsupported, "2 GiB"));
  input().shape[3] = 6;
  EXPECT_TRUE(is(Fault::invalid, "weights of 6x3x3x4 cannot take 1x6x5x6"));
  output().shape[0] = 2;
  EXPECT_TRUE(is(Fault::invalid, "should be 1x6x5x6"));
  bias().shape = {5};
  EXPECT_TRUE(is(Fault::invalid, "needs 20 bytes of data and has 24"));
}

TEST_F(CheckConv, Windows) {
  window().x.stride = 0;
  EXPECT_TRUE(is(Fault::invalid, "stride 0"));
  window().y.size = 2;
  EXPECT_TRUE(is(Fault::invalid, "for a 2x3 window"));
  for (int WindowAxis::*field : {&WindowAxis::stride, &WindowAxis::dilation, &WindowAxis::pad}) {
    window().y.*field = INT32_MAX;
    EXPECT_TRUE(is(Fault::unsupported, "2 GiB"));
  }
}

TEST_F(CheckConv, Operands) {
  input().type = DType::int32;
  EXPECT_TRUE(is(Fault::unsupported, "input is int32"));
  output().type = DType::int16;
  EXPECT_TRUE(is(Fault::unsupported, "output is int16, not int8"));
  input().type = output().type = DType::float32;
  input().quantization = output().quantization = {};
  EXPECT_TRUE(is(Fault::unsupported, "bias is int32, not float32"));
  weights().constant.reset();
  EXPECT_TRUE(is(Fault::unsupported, "weights are not constant"));
  bias().constant.reset();
  EXPECT_TRUE(is(Fault::unsupported, "bias is not constant"));
}

TEST(Check, RefusesWhatHasNoResult) {
  GraphBuilder b;
  const TensorId x = b.input({1, 4, 4, 2}, DType::int8, Quantization{{1}});
  const auto refused = [&](Fault fault, std::string_view text, const Operator& op,
                           const std::vector<TensorId>& inputs, const Shape& shape, float scale = 1) {
    return fails_with(fault, text,
                      [&] { b.add_node(op, inputs, shape, DType::int8, Quantization{{scale}}); });
  };
  EXPECT_TRUE(refused(Fault::invalid, "wholly outside", Pool{}, {x}, {1, 5, 4, 2}));
  EXPECT_TRUE(refused(Fault::invalid, "wholly outside", Pool{.window = {{2, 1, 5, 2}}}, {x}, {1, 3, 4, 2}));
  EXPECT_TRUE(refused(Fault::unsupported, "not float32", Pool{Pool::Kind::l2}, {x}, {1, 4, 4, 2}));
  EXPECT_TRUE(refused(Fault::invalid, "cannot multiply", MatMul{}, {x, x}, {1, 4, 4, 2}));
  for (const float position : {0.0F, 1.5F, 4.0F, NAN})
    EXPECT_TRUE(
        refused(Fault::invalid, "cannot read", Resize{.row_positions = {1, position}}, {x}, {1, 2, 4, 2}));
  EXPECT_TRUE(refused(Fault::invalid, "no slice", Slice{{0, 2, 0, 0}, {1, -1, 1, 1}}, {x}, {1, 4, 4, 2}));
  EXPECT_TRUE(refused(Fault::invalid, "no order", Transpose{{0, 1, 1, 3}}, {x}, {1, 4, 4, 2}));
  EXPECT_TRUE(refused(Fault::invalid, "do not broadcast", Binary{}, {x, b.input({3})}, {1, 4, 4, 2}));
  EXPECT_TRUE(refused(Fault::unsupported, "too large", Binary{}, {x, x}, {1, 4, 4, 2}, 1e-7F));
  EXPECT_TRUE(refused(Fault::unsupported, "not quantised as", Concat{1}, {x, x}, {1, 8, 4, 2}, 2));
  EXPECT_TRUE(refused(Fault::unsupported, "not 1/256", Softmax{}, {x}, {1, 4, 4, 2}));
}

int hostile_integer(Random& random) {
  return random.pick({INT32_MIN, -2, -1, 0, 1, 2, 3, 7, 1 << 16, 1 << 30, INT32_MAX});
}

float hostile_real(Random& random) {
  return random.pick({0.0F, -1.0F, 1e-45F, 1e-30F, 1e-9F, 7.0F, 12.0F, 1e9F, 1e30F, 3e38F, INFINITY, NAN});
}

template <typename T>
void spoil(std::vector<T>& values, Random& random) {
  if (values.empty() || random.one_in(5)) return values.resize(random.below(8), 1);
  values[random.below(std::ssize(values))] = hostile_integer(random);
}

void spoil(Tensor& tensor, Random& random) {
  switch (random.below(5)) {
    case 0: tensor.type = static_cast<DType>(random.below(6)); break;
    case 1: tensor.quantization.zero_point = random.pick({-129, -128, 127, 255, INT32_MIN}); break;
    case 2: spoil(tensor.shape, random); break;
    default: tensor.quantization.scales = {hostile_real(random)};
  }
}

template <typename Op>
void spoil_operator([[maybe_unused]] Op& op, [[maybe_unused]] Random& random) {
  if constexpr (requires { op.window; }) {
    WindowAxis& axis = random.one_in(2) ? op.window.y : op.window.x;
    *random.pick({&axis.size, &axis.stride, &axis.dilation, &axis.pad}) = hostile_integer(random);
  }
  if constexpr (requires { op.first; }) spoil(random.one_in(2) ? op.first : op.step, random);
  if constexpr (requires { op.axes; }) spoil(op.axes, random);
  if constexpr (requires { op.order; }) spoil(op.order, random);
  if constexpr (requires { op.before; }) spoil(op.before, random);
  if constexpr (requires { op.axis; }) op.axis = hostile_integer(random);
  if constexpr (requires { op.alpha; }) op.alpha = hostile_real(random);
  if constexpr (requires { op.beta; }) op.beta = hostile_real(random);
}

// It bites hardest under the sanitizers.
TEST(Check, WhateverPassesCanBeEvaluated) {
  int passed = 0, refused = 0;
  for (uint64_t seed = 0; seed < 250; ++seed) {
    const Graph original = random_graph(seed);
    Random random(seed);
    for (int trial = 0; trial < 60; ++trial) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", trial " << trial);
      Graph graph = original;
      Node& node = graph.nodes[NodeId{random.below(graph.nodes.size())}];
      if (random.one_in(3)) std::visit([&](auto& op) { spoil_operator(op, random); }, node.op);
      if (random.one_in(2)) spoil(graph.tensors[node.inputs[random.below(std::ssize(node.inputs))]], random);
      if (random.one_in(2)) spoil(graph.tensors[node.outputs[0]], random);
      if (random.one_in(20)) node.inputs.resize(random.below(5), node.inputs[0]);
      try {
        check_node(graph, node);
      } catch (const Error& error) {
        ASSERT_NE(error.fault(), Fault::internal) << error.what();
        ++refused;
        continue;
      }
      if (std::max(graph.input(node).size_bytes(), graph.output(node).size_bytes()) > 1 << 16) continue;
      graph.inputs = node.inputs;
      const std::vector<Bytes> values = random_inputs(graph, seed);
      std::vector<const Bytes*> operands(values.size());
      for (size_t i = 0; i < values.size(); ++i) operands[i] = &values[i];
      ASSERT_EQ(std::ssize(evaluate(graph, node, operands).at(0)), graph.output(node).size_bytes());
      ++passed;
    }
  }
  EXPECT_GT(passed, 3000);
  EXPECT_GT(refused, 3000);
}

}  // namespace
}  // namespace snugc
