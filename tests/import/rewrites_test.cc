// The rewrites that import makes: each is held to the interpreter's result on the graph before it.
#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.h"
#include "import/assembler.h"
#include "ops/interpreter.h"
#include "ops/rewrite.h"
#include "rewrite/affine.h"
#include "rewrite/quantized.h"
#include "simplify/simplify.h"
#include "support/graph_builder.h"
#include "support/networks.h"

namespace snugc {
namespace {

using Kind = Binary::Kind;

const Quantization coarse{{0.04F}, -7}, fine{{0.027F}, 11}, wide{{0.09F}, 3}, positive{{0.02F}, -128};
const Window window_3x3{{3, 1, 1, 1}, {3, 1, 1, 1}}, window_2x2{{2, 2}, {2, 2}};
const Shape image{1, 6, 6, 4}, half_image{1, 3, 3, 4};

// Float operators and conversions, as ONNX states them.
class Floats {
 public:
  Graph graph;

  Shape shape(TensorId id) const { return graph.tensors[id].shape; }
  TensorId input(Tensor tensor) { return graph.inputs.emplace_back(graph.tensors.add(std::move(tensor))); }
  TensorId floats(Shape shape = image) { return input({"", DType::float32, std::move(shape)}); }
  TensorId source(const Quantization& from = coarse, Shape shape = image) {
    return dq(input({"", DType::int8, std::move(shape), from}));
  }

  TensorId add(Operator op, std::vector<TensorId> inputs, Tensor output) {
    const Node node{"", std::move(op), std::move(inputs), {graph.tensors.add(std::move(output))}};
    check_node(graph, node);
    graph.nodes.add(node);
    fold_constants(graph);
    return node.outputs[0];
  }
  TensorId op(Operator op, const std::vector<TensorId>& inputs, const std::optional<Shape>& result = {}) {
    return add(std::move(op), inputs, {"", DType::float32, result.value_or(shape(inputs[0]))});
  }
  TensorId q(TensorId x, const Quantization& to, DType type = DType::int8) {
    return add(Convert{true}, {x}, {"", type, shape(x), to});
  }
  TensorId dq(TensorId x) { return op(Convert{true}, {x}); }
  TensorId qdq(TensorId x, const Quantization& to) { return dq(q(x, to)); }

  TensorId values(Shape shape, const std::vector<float>& values) {
    return graph.tensors.add({"", DType::float32, std::move(shape), {}, owned_constant(values)});
  }
  TensorId scalar(float value) { return values({}, {value}); }
  TensorId any_floats(const Shape& shape) {
    std::vector<float> reals(element_count(shape));
    for (float& real : reals) real = random_.real(-1, 1);
    return values(shape, reals);
  }
  // Never -128, as is usual.
  TensorId weights(const Shape& shape, const Quantization& quantization = {{0.002F}},
                   DType type = DType::int8) {
    Bytes bytes(element_count(shape));
    for (uint8_t& byte : bytes) byte = random_.between(-127, 127);
    return dq(graph.tensors.add({"", type, shape, quantization, owned_constant(bytes)}));
  }
  TensorId conv(TensorId x) { return op(Conv{window_3x3}, {x, weights({4, 3, 3, 4}), any_floats({4})}); }

  Graph finish(std::vector<TensorId> outputs) const {
    Graph finished = graph;
    finished.outputs = std::move(outputs);
    return finished;
  }

 private:
  Random random_{1};
};

// The operators in order; those that write floats have a star.
std::string outline(const Graph& graph) {
  std::vector<std::string> names;
  for (const Node& node : graph.nodes) {
    check_node(graph, node);
    names.push_back(type_name(graph, node) + (graph.output(node).type == DType::float32 ? "*" : ""));
  }
  return join(names, " ");
}

std::vector<float> numbers(const Tensor& tensor, const Bytes& bytes) {
  if (tensor.type == DType::float32) return owned_constant(bytes).elements<float>();
  if (tensor.type == DType::uint8) return {bytes.begin(), bytes.end()};
  const std::vector<int8_t> values = owned_constant(bytes).elements<int8_t>();
  return {values.begin(), values.end()};
}

void expect_near(const Graph& before, const Graph& after, float tolerance) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const std::vector<Bytes> inputs = random_inputs(before, seed);
    const std::vector<Bytes> expected = interpret(before, inputs), actual = interpret(after, inputs);
    for (size_t output = 0; output < expected.size(); ++output) {
      const Tensor& tensor = before.tensors[before.outputs[output]];
      const std::vector<float> a = numbers(tensor, expected[output]), b = numbers(tensor, actual[output]);
      for (size_t i = 0; i < a.size(); ++i) ASSERT_NEAR(a[i], b[i], tolerance) << to_text(after);
    }
  }
}

// The tolerance is in stored values.
std::string integer_outline(const Graph& graph, float tolerance = 0) {
  Graph rewritten = graph;
  make_integer(rewritten);
  expect_near(graph, rewritten, tolerance);
  return outline(simplify(rewritten));
}

TEST(MakeInteger, PrintsInFull) {
  Floats b;
  const TensorId x = b.qdq(b.floats({1, 5}), coarse);
  const TensorId product = b.op(Dense{}, {x, b.weights({2, 5})}, Shape{1, 2});
  b.graph.nodes[NodeId{3}].name = "fc";
  const TensorId sum = b.op(Binary{}, {b.values({2}, {0.5F, -1}), product}, Shape{1, 2});
  Graph graph = b.finish({b.qdq(b.op(Unary{Unary::Kind::relu}, {sum}), positive)});
  make_integer(graph);
  for (const NodeId id : graph.nodes.ids()) graph.nodes[id].origins = {id};
  EXPECT_EQ(to_text(graph),
            "input %0 float32 1x5\n"
            "%1 = quantize(%0) -> int8 1x5 scale=0.04 zero=-7 from 0\n"
            "const %11 int8 2x5 scale=0.002 zero=0 = values\n"
            "const %17 int32 2 = values\n"
            "%13 = dense(%1, %11, %17) -> int8 1x2 scale=0.02 zero=-128 'fc' from 1\n"
            "%10 = dequantize(%13) -> float32 1x2 from 2\n"
            "output %10\n");
}

TEST(MakeInteger, MakesEveryLayerInteger) {
  const auto layer = [](const Operator& op, const Shape& weights, int axis, const Shape& output) {
    Floats b;
    const Quantization scales{{0.002F, 0.001F, 0.003F, 0.0015F}, 0, axis};
    const TensorId y = b.op(op, {b.source(), b.weights(weights, scales), b.any_floats({4})}, output);
    return integer_outline(b.finish({b.q(y, fine)}), 1);
  };
  EXPECT_EQ(layer(Conv{window_3x3}, {4, 3, 3, 2}, 0, image), "conv2d");
  EXPECT_EQ(layer(DepthwiseConv{window_2x2}, {1, 2, 2, 4}, 3, half_image), "depthwise_conv2d");
  EXPECT_EQ(layer(TransposedConv{window_2x2}, {4, 2, 2, 4}, 0, {1, 12, 12, 4}), "transposed_conv2d");
  EXPECT_EQ(layer(Dense{}, {4, 144}, 0, {1, 4}), "dense");
}

TEST(MakeInteger, FollowsScalesThroughMovedWeights) {
  Floats b;
  const TensorId stored = b.weights({4, 9}, {{0.002F, 0.001F, 0.003F, 0.0015F}});
  const TensorId planar = b.op(Reshape{}, {stored}, Shape{1, 4, 3, 3});
  const TensorId weights = b.op(Transpose{{0, 2, 3, 1}}, {planar}, Shape{1, 3, 3, 4});
  EXPECT_EQ(integer_outline(b.finish({b.q(b.op(DepthwiseConv{window_3x3}, {b.source(), weights}), fine)}), 1),
            "depthwise_conv2d");
}

TEST(MakeInteger, TakesBatchNormIntoScalesOfEitherSign) {
  Floats b;
  const TensorId scaled = b.op(Binary{Kind::mul}, {b.conv(b.source()), b.values({4}, {2, -1, 0.5F, -0.3F})});
  EXPECT_EQ(integer_outline(b.finish({b.q(b.op(Binary{}, {scaled, b.any_floats({4})}), wide)}), 1), "conv2d");
}

TEST(MakeInteger, HoldsAHugeBiasOnlyWhereThatIsHarmless) {
  const auto with_bias = [](float weight_scale, float bias) {
    Floats b;
    const TensorId y =
        b.op(Dense{}, {b.source(), b.weights({1, 4}, {{weight_scale}}), b.values({1}, {bias})}, Shape{36, 1});
    return integer_outline(b.finish({b.q(y, fine)}), 1);
  };
  EXPECT_EQ(with_bias(1 / 0.04F / 0x1p31F, 1), "dense");
  EXPECT_EQ(with_bias(0.002F, -1e9F), "dense");
  EXPECT_EQ(with_bias(1e-9F, 1), "dequantize* dense* quantize");
}

TEST(MakeInteger, FoldsClampsIntoTheLayer) {
  const auto clamped = [](const Unary& clamp, const Quantization& to) {
    Floats b;
    const TensorId flat = b.op(Reshape{}, {b.conv(b.source())}, Shape{36, 4});
    return integer_outline(b.finish({b.q(b.op(clamp, {flat}), to)}), 1);
  };
  EXPECT_EQ(clamped({Unary::Kind::relu}, positive), "conv2d reshape");
  EXPECT_EQ(clamped({Unary::Kind::relu}, fine), "conv2d reshape");
  EXPECT_EQ(clamped({Unary::Kind::clip, 0, 6}, wide), "conv2d reshape");
  EXPECT_EQ(clamped({Unary::Kind::clip, -1, 1}, fine), "conv2d reshape");
  EXPECT_EQ(clamped({Unary::Kind::clip, -0.5F, 2}, fine), "conv2d reshape lookup");
}

TEST(MakeInteger, MakesOtherArithmeticInteger) {
  const auto of_two = [](const Operator& op, const Shape& second, bool constant = false) {
    Floats b;
    const TensorId other = constant ? b.weights(second, {{0.01F}, 20}) : b.source(fine, second);
    return integer_outline(b.finish({b.q(b.op(op, {b.source(), other}), wide)}), 1);
  };
  EXPECT_EQ(of_two(Binary{Kind::add}, image), "add");
  EXPECT_EQ(of_two(Binary{Kind::sub}, {4}, true), "sub");
  EXPECT_EQ(of_two(Binary{Kind::mul}, {1, 1, 1, 4}), "mul");
  EXPECT_EQ(of_two(Binary{Kind::prelu}, {4}, true), "prelu");
  EXPECT_EQ(of_two(MatMul{}, {4, 4}), "matmul");
  EXPECT_EQ(of_two(Binary{Kind::maximum}, image), "lookup lookup maximum");
}

TEST(MakeInteger, RescalesAfterOperatorsThatCannot) {
  const auto of_one = [](const Operator& op, const Shape& output, const Quantization& to) {
    Floats b;
    return integer_outline(b.finish({b.q(b.op(op, {b.source()}, output), to)}), 1);
  };
  const auto average = [](const Window& window) { return Pool{Pool::Kind::average, window}; };
  EXPECT_EQ(of_one(average(window_2x2), half_image, coarse), "average_pool2d");
  EXPECT_EQ(of_one(average(window_2x2), half_image, {{0.005F}}), "depthwise_conv2d");
  EXPECT_EQ(of_one(average({{6}, {6}}), {1, 1, 1, 4}, fine), "mean");
  EXPECT_EQ(of_one(average(window_3x3), image, fine), "average_pool2d lookup");
  EXPECT_EQ(of_one(average(window_3x3), image, {{0.005F}}), "dequantize* average_pool2d* quantize");
  EXPECT_EQ(of_one(Mean{{3}}, {1, 6, 6}, fine), "mean");
  EXPECT_EQ(of_one(Resize{Resize::Kind::bilinear}, {1, 12, 12, 4}, wide), "resize_bilinear lookup");
  EXPECT_EQ(of_one(Softmax{}, image, {{1.0F / 256}, -128}), "softmax");
  EXPECT_EQ(of_one(Softmax{}, image, {{1.0F / 255}, -128}), "softmax lookup");
}

TEST(MakeInteger, QuantisesFirstAndDequantisesLast) {
  Floats b;
  TensorId x = b.op(Slice{{0, 1, 0, 0}, {1, 1, 1, 1}}, {b.floats({1, 7, 6, 4})}, image);
  x = b.op(Pool{Pool::Kind::max, window_2x2}, {b.qdq(x, coarse)}, half_image);
  x = b.op(Pad{{0, 1, 0, 0}, Bytes(4)}, {x}, Shape{1, 4, 3, 4});
  x = b.op(Transpose{{0, 3, 1, 2}}, {x}, Shape{1, 4, 4, 3});
  EXPECT_EQ(integer_outline(b.finish({x})), "quantize slice max_pool2d pad transpose dequantize*");
}

TEST(MakeInteger, RescalesTheSmallerSideOfAMove) {
  const auto moved = [](const Operator& op, const Shape& output) {
    Floats b;
    return integer_outline(b.finish({b.q(b.op(op, {b.source()}, output), fine)}));
  };
  EXPECT_EQ(moved(Pool{Pool::Kind::max, window_2x2}, half_image), "max_pool2d lookup");
  EXPECT_EQ(moved(Resize{}, {1, 12, 12, 4}), "lookup resize_nearest");
}

TEST(MakeInteger, ConcatenatesUnequalScalesAndConstants) {
  Floats b;
  const std::vector parts{b.source(coarse), b.source(fine), b.any_floats(image), b.floats()};
  EXPECT_EQ(integer_outline(b.finish({b.q(b.op(Concat{3}, parts, Shape{1, 6, 6, 16}), fine)})),
            "lookup quantize concat");
}

TEST(MakeInteger, MakesOneTableOfAnElementwiseChain) {
  Floats b;
  const TensorId x = b.source();
  const TensorId swish =
      b.op(Binary{Kind::mul}, {x, b.qdq(b.op(Unary{Unary::Kind::logistic}, {x}), positive)});
  const TensorId y = b.qdq(swish, fine);
  const TensorId gate = b.op(Unary{Unary::Kind::clip, 0, 6}, {b.op(Binary{}, {y, b.scalar(3)})});
  const TensorId hard_swish = b.op(Binary{Kind::div}, {b.op(Binary{Kind::mul}, {y, gate}), b.scalar(6)});
  EXPECT_EQ(integer_outline(b.finish({b.q(hard_swish, wide)})), "lookup");
}

TEST(MakeInteger, DropsRepeatedAndCancellingConversions) {
  Floats b;
  const TensorId y = b.conv(b.qdq(b.source(), coarse));
  const TensorId sum = b.op(Binary{}, {b.qdq(b.conv(b.qdq(y, wide)), wide), b.qdq(y, wide)});
  EXPECT_EQ(integer_outline(b.finish({b.q(sum, wide)}), 1), "conv2d conv2d add");
}

TEST(MakeInteger, LeavesInFloatWhatMatchesNoPattern) {
  Floats b;
  const TensorId shown = b.conv(b.source());
  const TensorId offset = b.op(Dense{}, {b.floats(), b.weights({4, 4}, {{0.01F}, 9})});
  const TensorId unquantized = b.op(Dense{}, {b.source(), b.any_floats({4, 4})});
  EXPECT_EQ(integer_outline(b.finish({shown, b.qdq(shown, fine), offset, b.qdq(unquantized, fine)}), 1e-4F),
            "dequantize* conv2d* dense* dequantize* dense* quantize dequantize* quantize dequantize*");
}

TEST(MakeInteger, KeepsUint8AtTheEndsAlone) {
  Floats b;
  TensorId x = b.dq(b.input({"", DType::uint8, image, {{0.04F}, 100}}));
  x = b.op(Conv{window_3x3}, {x, b.weights({4, 3, 3, 4}, {{0.002F}, 119}, DType::uint8)});
  const Quantization unsigned_wide{{0.09F}, 140};
  x = b.add(Transpose{{0, 2, 1, 3}}, {b.q(x, unsigned_wide, DType::uint8)},
            {"", DType::uint8, image, unsigned_wide});
  const TensorId y = b.q(b.conv(b.dq(x)), unsigned_wide, DType::uint8);
  EXPECT_EQ(integer_outline(b.finish({y}), 1), "requantize conv2d transpose conv2d requantize");
}

// Each operator in float between conversions, with its bias dequantised.
Graph between_conversions(const Graph& integers) {
  Floats b;
  b.graph = {.tensors = integers.tensors, .inputs = integers.inputs};
  for (const Node& node : integers.nodes) {
    std::vector<TensorId> inputs;
    for (const TensorId id : node.inputs) {
      const Tensor& tensor = integers.tensors[id];
      if (tensor.type != DType::int32) {
        inputs.push_back(b.dq(id));
        continue;
      }
      std::vector<float> biases;
      for (const int32_t bias : tensor.constant.value().elements<int32_t>()) {
        biases.push_back(static_cast<float>(bias) * integers.input(node).quantization.scale() *
                         integers.input(node, 1).quantization.scale(std::ssize(biases)));
      }
      inputs.push_back(b.values(tensor.shape, biases));
    }
    const TensorId result = b.op(node.op, inputs, integers.output(node).shape);
    b.graph.nodes.add({"", Convert{true}, {result}, node.outputs});
  }
  return b.finish(integers.outputs);
}

TEST(MakeInteger, RecoversIntegerNetworksExactly) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Graph graph = seed == 0 ? mobile_network(16) : random_image_network(seed);
    Graph recovered = between_conversions(graph);
    set_rounding(graph, Rounding::once);
    make_integer(recovered);
    EXPECT_EQ(outline(recovered), outline(graph));
    EXPECT_EQ(interpret(recovered, random_inputs(graph, seed)), interpret(graph, random_inputs(graph, seed)));
  }
}

TEST(MakeInteger, MovesAndTabulatesWithoutChangingAValue) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    Floats b;
    std::vector made{random.one_in(3) ? b.floats({3, 3}) : b.source(coarse, {3, 3})};
    const auto recent = [&] {
      return made[made.size() - 1 - random.below(std::min<int64_t>(3, std::ssize(made)))];
    };
    const auto cut = [&](TensorId x) { return b.op(Slice{{1, 0}, {1, 1}}, {x}, Shape{3, 3}); };
    const auto next = [&](TensorId x) {
      const Bytes fill = owned_constant(std::vector{random.pick({0.0F, 1.234F})}).elements<uint8_t>();
      switch (random.below(10)) {
        case 0: return b.op(Transpose{{1, 0}}, {x});
        case 1: return cut(b.op(Concat{0}, {x, recent()}, Shape{6, 3}));
        case 2: return cut(b.op(Pad{{0, 0}, fill}, {x}, Shape{4, 3}));
        case 3: return b.op(Unary{random.pick({Unary::Kind::relu, Unary::Kind::tanh})}, {x});
        case 4: return b.op(Unary{Unary::Kind::clip, random.real(-2, 1), random.real(1, 3)}, {x});
        case 5: return b.op(Binary{Kind::minimum}, {x, random.one_in(2) ? recent() : b.scalar(0.77F)});
        case 6: return b.dq(b.q(x, {{0.04F}, 121}, DType::uint8));
        default: return b.qdq(x, random.pick({coarse, fine, positive}));
      }
    };
    while (made.size() < 12) made.push_back(next(recent()));
    integer_outline(b.finish({b.q(made.back(), fine), made[random.below(11) + 1]}));
  }
}

std::string folded_outline(const Graph& graph) {
  Graph folded = graph;
  fold_affine(folded);
  expect_near(graph, folded, 1e-4F);
  return outline(folded);
}

TEST(FoldAffine, FoldsEveryStepIntoEveryLayer) {
  const auto normalized = [](const Operator& op, const Shape& weights, const Shape& output,
                             const Shape& seen) {
    Floats b;
    TensorId x = b.op(op, {b.floats(), b.any_floats(weights)}, output);
    if (seen != output) x = b.op(Reshape{}, {x}, seen);
    x = b.op(Binary{Kind::div}, {x, b.scalar(3)});
    x = b.op(Binary{Kind::sub}, {x, b.any_floats({4})});
    x = b.op(Binary{Kind::mul}, {b.any_floats({1, 4}), x}, seen);
    return folded_outline(b.finish({b.op(Binary{Kind::add, Activation::relu}, {x, b.any_floats({4})})}));
  };
  EXPECT_EQ(normalized(Conv{window_3x3}, {4, 3, 3, 4}, image, image), "conv2d*");
  EXPECT_EQ(normalized(DepthwiseConv{window_3x3}, {1, 3, 3, 4}, image, {36, 4}),
            "depthwise_conv2d* reshape*");
  EXPECT_EQ(normalized(TransposedConv{window_3x3}, {4, 3, 3, 4}, image, image), "transposed_conv2d*");
  EXPECT_EQ(normalized(Dense{}, {4, 144}, {1, 4}, {1, 4}), "dense*");
}

TEST(FoldAffine, KeepsWhatALayerCannotStandFor) {
  Floats b;
  const TensorId x = b.floats({4, 4}), shared = b.any_floats({4, 4});
  const auto dense = [&](const Dense& op = {}) { return b.op(op, {x, b.any_floats({4, 4})}); };
  const auto times = [&](TensorId y) { return b.op(Binary{Kind::mul}, {y, b.any_floats({4})}); };
  const TensorId shown = dense();
  const Graph graph = b.finish({
      shown,
      times(shown),
      times(dense({Activation::relu})),
      times(b.op(Dense{}, {x, shared})),
      times(b.op(Dense{}, {x, shared})),
      times(b.op(Dense{}, {x, x})),
      times(b.op(Reshape{}, {b.op(Dense{}, {x, b.any_floats({2, 4})}, Shape{4, 2})}, Shape{2, 4})),
      b.op(Binary{Kind::mul}, {dense(), b.any_floats({4, 1})}),
      b.op(Binary{Kind::sub}, {b.any_floats({4}), dense()}, Shape{4, 4}),
      b.op(Binary{Kind::maximum}, {dense(), b.any_floats({4})}),
  });
  EXPECT_EQ(folded_outline(graph), outline(graph));
}

TEST(FoldAffine, ReadsWeightsOnlyWhenAskedAndOnlyThose) {
  int64_t read_bytes = 0;
  const Constant ones = owned_constant(std::vector<float>(4000, 1));
  const Constant counted("counted", ones.size_bytes(), [&](int64_t offset, std::span<uint8_t> out) {
    read_bytes += std::ssize(out);
    ones.read(offset, out);
  });
  Floats b;
  const TensorId weights = b.graph.tensors.add({"", DType::float32, {4, 1000}, {}, counted});
  const TensorId y = b.op(Dense{}, {b.floats({1, 1000}), weights}, Shape{1, 4});
  Graph graph = b.finish({b.op(Binary{Kind::mul}, {y, b.values({4}, {2, 3, 4, 5})})});
  fold_affine(graph);
  const Constant folded = graph.input(graph.nodes[NodeId{0}], 1).constant.value();
  EXPECT_EQ(read_bytes, 0);
  EXPECT_EQ(folded.description(), "mul(counted, values)");
  EXPECT_EQ(folded.elements<float>(1999, 2), (std::vector<float>{3, 4}));
  EXPECT_EQ(read_bytes, 8);
  EXPECT_EQ(folded.elements<uint8_t>(3, 3), (Bytes{0x40, 0, 0}));
}

// The same model with uint8 in the place of int8.
Graph assemble_unsigned(const Graph& graph) {
  Assembler assembler;
  for (Tensor tensor : graph.tensors) {
    if (tensor.type == DType::int8) {
      tensor.type = DType::uint8;
      tensor.quantization.zero_point += 128;
      Bytes bytes = tensor.constant.value_or(Constant()).elements<uint8_t>();
      for (uint8_t& byte : bytes) byte += 128;
      if (tensor.constant) tensor.constant = owned_constant(bytes);
    }
    assembler.add_tensor(std::move(tensor));
  }
  for (Node node : graph.nodes) {
    if (auto* pad = std::get_if<Pad>(&node.op)) pad->fill[0] += 128;
    assembler.add_node(std::move(node));
  }
  return std::move(assembler).finish(graph.inputs, graph.outputs);
}

TEST(Unsigned, ComputesInInt8BetweenTheModelsOwnTypes) {
  GraphBuilder b;
  const TensorId x = b.conv(b.transpose(b.input({1, 2, 5, 5}), {0, 2, 3, 1}), 4, {.size = {3, 3}});
  const TensorId padded = b.pad(b.add(x, b.depthwise(x)), {0, 1, 0, 0}, {0, 0, 0, 0}, {77});
  const Graph graph = b.finish({b.softmax(b.pool(Pool::Kind::max, padded, {.size = {2, 2}}))});
  const Graph shifted = assemble_unsigned(graph);
  EXPECT_EQ(outline(shifted),
            "transpose requantize conv2d depthwise_conv2d add pad max_pool2d softmax requantize");

  std::vector<Bytes> inputs = random_inputs(graph, 1), expected = interpret(graph, inputs);
  for (uint8_t& byte : inputs[0]) byte += 128;
  for (uint8_t& byte : expected[0]) byte += 128;
  EXPECT_EQ(interpret(shifted, inputs), expected);
}

}  // namespace
}  // namespace snugc
