#include "simplify/simplify.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "ops/interpreter.h"
#include "support/random_graph.h"

namespace snugc {
namespace {

// The nodes of the simplified graph, without types, quantisation or names.
std::string outline(const Graph& graph) {
  const Graph simplified = simplify(graph);
  EXPECT_EQ(interpret(simplified, random_inputs(graph, 1)), interpret(graph, random_inputs(graph, 1)));
  static const std::regex details(R"((input|const|output) .*\n| int8| scale=\S+ zero=\S+| '\w+')");
  return std::regex_replace(to_text(simplified), details, "");
}

const Quantization tenths{{0.1F}, -20};
const LayerOptions valid_3x3{.size = {3, 3}, .pads = no_pads, .bias = false};

TEST(Simplify, PrintsInFull) {
  GraphBuilder b;
  const TensorId x = b.input({2, 3}, DType::int8, tenths);
  const TensorId turned = b.transpose(b.constant({3, 1}, DType::int8, tenths), {1, 0});
  b.softmax(x);
  EXPECT_EQ(to_text(simplify(b.finish({b.concat({x, turned}, 0)}))),
            "input %0 int8 2x3 scale=0.1 zero=-20 't0'\n"
            "const %2 int8 1x3 scale=0.1 zero=-20 = transpose(values)\n"
            "%4 = concat(%0, %2) axis=0 -> int8 3x3 scale=0.1 zero=-20 't4' from 2\n"
            "output %4\n");
}

TEST(Simplify, TurnsIdentitiesIntoReshapes) {
  GraphBuilder b;
  TensorId x = b.input({1, 4, 1, 3});
  x = b.pad(x, {0, 0, 0, 0}, {0, 0, 0, 0});
  x = b.slice(x, {0, 0, 0, 0}, {1, 4, 1, 3});
  x = b.transpose(x, {2, 0, 1, 3});
  x = b.concat({x}, 2);
  x = b.resize(x, 1, 4, {Resize::Kind::bilinear, false, true});
  EXPECT_EQ(outline(b.finish({x})),
            "%1 = reshape(%0) -> 1x4x1x3 from 0\n"
            "%2 = reshape(%1) -> 1x4x1x3 from 1\n"
            "%3 = reshape(%2) -> 1x1x4x3 from 2\n"
            "%4 = reshape(%3) -> 1x1x4x3 from 3\n"
            "%5 = reshape(%4) -> 1x1x4x3 from 4\n");
}

TEST(Simplify, SearchesForAnExtremeBeforeTransposesAndDequantising) {
  const auto searched = [](std::vector<int> order, const Shape& result) {
    GraphBuilder b;
    const TensorId x = b.convert(b.transpose(b.input({1, 4, 5, 3}), std::move(order)), DType::float32);
    return outline(b.finish({b.add_node(ArgExtreme{.axis = 1}, {x}, result, DType::int32)}));
  };
  EXPECT_EQ(searched({0, 3, 1, 2}, {1, 4, 5}).find("transpose"), std::string::npos);
  // Its rows and columns change places too.
  EXPECT_NE(searched({0, 3, 2, 1}, {1, 5, 4}).find("transpose"), std::string::npos);
  EXPECT_EQ(searched({0, 3, 2, 1}, {1, 5, 4}).find("dequantize"), std::string::npos);
}

TEST(Simplify, KeepsMovesThatOnlyLookLikeIdentities) {
  GraphBuilder b;
  TensorId x = b.input({1, 3, 3, 1});
  x = b.slice(x, {0, 2, 0, 0}, {1, 3, 3, 1}, {1, -1, 1, 1});
  x = b.transpose(x, {0, 2, 1, 3});
  x = b.resize(x, 3, 3, {Resize::Kind::nearest, true, true});
  EXPECT_EQ(outline(b.finish({x})),
            "%1 = slice(%0) first=0,2,0,0 step=1,-1,1,1 -> 1x3x3x1 from 0\n"
            "%2 = transpose(%1) order=0,2,1,3 -> 1x3x3x1 from 1\n"
            "%3 = resize_nearest(%2) align_corners half_pixel_centers -> 1x3x3x1 from 2\n");
}

TEST(Simplify, FoldsPadsIntoEachConvolution) {
  GraphBuilder b;
  const TensorId once = b.pad(b.input({1, 4, 4, 2}), {0, 1, 4, 0}, {0, 2, 0, 0});
  const TensorId twice = b.pad(once, {0, 1, 0, 0}, {0, 0, 1, 0});
  EXPECT_EQ(
      outline(b.finish({b.conv(once, 3, valid_3x3), b.depthwise(twice, {.size = {3, 3}, .bias = false})})),
      "%4 = conv2d(%0, %3) size=3x3 pad=1x4 -> 1x5x6x3 from 2, 0\n"
      "%6 = depthwise_conv2d(%0, %5) size=3x3 pad=3x5 -> 1x8x9x2 from 3, 1, 0\n");
}

TEST(Simplify, FoldsCausalPaddingThroughAReshape) {
  GraphBuilder b;
  const TensorId padded = b.reshape(b.pad(b.input({1, 9, 2}), {0, 4, 0}, {0, 0, 0}), {1, 1, 13, 2});
  const TensorId y = b.conv(padded, 3, {.size = {1, 3}, .dilation = {1, 2}, .pads = no_pads, .bias = false});
  EXPECT_EQ(outline(b.finish({y})),
            "%5 = reshape(%0) -> 1x1x9x2 from 1\n"
            "%4 = conv2d(%5, %3) size=1x3 dilation=1x2 pad=0x4 -> 1x1x9x3 from 2, 0\n");
}

TEST(Simplify, KeepsPadsThatAConvolutionCannotStandFor) {
  GraphBuilder b;
  const TensorId x = b.input({1, 4, 4, 2}, DType::int8, tenths);
  const std::vector<int64_t> none{0, 0, 0, 0}, rows{0, 2, 0, 0};
  const Graph graph = b.finish({
      b.conv(b.pad(x, rows, none, {0}), 1, valid_3x3),
      b.conv(b.pad(x, {0, 1, 0, 1}, none), 1, valid_3x3),
      b.conv(b.pad(x, {1, 0, 0, 0}, none), 1, valid_3x3),
      b.conv(b.reshape(b.pad(x, rows, none), {1, 4, 6, 2}), 1, valid_3x3),
      b.conv(b.add_node(Pad{rows, {0}}, {x}, {1, 6, 4, 2}, DType::int8, Quantization{{0.1F}}), 1, valid_3x3),
      b.pool(Pool::Kind::average, b.pad(x, rows, none), valid_3x3),
  });
  EXPECT_EQ(to_text(simplify(graph)), to_text(graph));
}

TEST(Simplify, FusesActivationsThatOnlyClamp) {
  GraphBuilder b;
  const TensorId x = b.input({40}, DType::int8, tenths);
  const TensorId sum = b.add_node(Binary{}, {x, x}, {40}, DType::int8, tenths);
  const TensorId positive = b.add_node(Unary{Unary::Kind::relu}, {sum}, {40}, DType::int8, tenths);
  EXPECT_EQ(outline(b.finish({b.unary(Unary::Kind::relu6, positive)})),
            "%3 = add(%0, %0) relu6 -> 40 from 0, 1, 2\n");
}

TEST(Simplify, KeepsActivationsThatDoMoreOrWhoseInputIsNeeded) {
  GraphBuilder b;
  const TensorId x = b.input({40}, DType::int8, tenths);
  const auto binary = [&](Binary op) { return b.add_node(op, {x, x}, {40}, DType::int8, tenths); };
  const auto relu6 = [&](TensorId y) { return b.unary(Unary::Kind::relu6, y); };
  const TensorId shown = binary({}), shared = binary({});
  const Graph graph = b.finish({
      b.add_node(Unary{Unary::Kind::relu}, {binary({})}, {40}, DType::int8, Quantization{{0.05F}, -128}),
      relu6(binary({.activation = Activation::relu_n1_to_1})),
      relu6(binary({Binary::Kind::minimum})),
      relu6(shown),
      shown,
      b.add(relu6(shared), shared),
  });
  EXPECT_EQ(to_text(simplify(graph)), to_text(graph));
}

TEST(Simplify, FusesAnActivationBeyondAReshape) {
  GraphBuilder b;
  const TensorId x = b.input({40}, DType::int8, tenths);
  const TensorId sum = b.add_node(Binary{}, {x, x}, {40}, DType::int8, tenths);
  EXPECT_EQ(outline(b.finish({b.unary(Unary::Kind::relu6, b.reshape(sum, {5, 8}))})),
            "%4 = add(%0, %0) relu6 -> 40 from 0, 2\n"
            "%3 = reshape(%4) -> 5x8 from 1\n");
}

TEST(Simplify, FusesFloatClampsThatAnActivationEquals) {
  const auto clipped = [](Activation first, float least, float most) {
    GraphBuilder b;
    const TensorId x = b.input({40}, DType::float32);
    const TensorId sum = b.add_node(Binary{.activation = first}, {x, x}, {40}, DType::float32);
    const std::string text =
        outline(b.finish({b.add_node(Unary{Unary::Kind::clip, least, most}, {sum}, {40}, DType::float32)}));
    return text.substr(5, text.find(" ->") - 5) + (text.find("clip") == std::string::npos ? "" : ", clip");
  };
  EXPECT_EQ(clipped(Activation::none, 0, INFINITY), "add(%0, %0) relu");
  EXPECT_EQ(clipped(Activation::none, 0, 6), "add(%0, %0) relu6");
  EXPECT_EQ(clipped(Activation::none, -1, 1), "add(%0, %0) relu_n1_to_1");
  EXPECT_EQ(clipped(Activation::relu, -INFINITY, 6), "add(%0, %0) relu6");
  EXPECT_EQ(clipped(Activation::relu, -1, 1), "add(%0, %0) relu, clip");
  EXPECT_EQ(clipped(Activation::none, 0, 5), "add(%0, %0), clip");
}

TEST(Simplify, FoldsFloatAndInt16PadsAndActivations) {
  for (const DType type : {DType::float32, DType::int16}) {
    const Quantization scale = type == DType::int16 ? Quantization{{0.001F}} : Quantization{};
    GraphBuilder b;
    const TensorId x = b.input({1, 4, 4, 2}, type, scale);
    const TensorId weights = b.constant({3, 3, 3, 2}, DType::int8, Quantization{{0.001F}});
    const auto convolve = [&](const Pad& pad) {
      const TensorId padded = b.add_node(pad, {x}, {1, 6, 5, 2}, type, scale);
      const TensorId y = b.add_node(Conv{{{3}, {3}}}, {padded, weights}, {1, 4, 3, 3}, type, scale);
      return simplify(b.finish({b.add_node(Unary{Unary::Kind::relu}, {y}, {1, 4, 3, 3}, type, scale)}));
    };
    Bytes fill(element_bytes(type));
    const Graph folded = convolve({{0, 1, 1, 0}, fill});
    EXPECT_EQ(folded.nodes.size(), 1);
    const std::vector<Bytes> inputs = random_inputs(folded, 1);
    EXPECT_EQ(interpret(folded, inputs), interpret(b.finish(folded.outputs), inputs));
    fill.back() = 0x3f;
    EXPECT_EQ(convolve({{0, 1, 1, 0}, fill}).nodes.size(), 2);
    EXPECT_EQ(convolve({{0, 1, 1, 0}, {}, Pad::Mode::edge}).nodes.size(), 2);
  }
}

TEST(Simplify, MergesAndCancelsTransposes) {
  GraphBuilder b;
  const TensorId x = b.input({2, 3, 4});
  const TensorId merged = b.transpose(b.transpose(x, {1, 0, 2}), {2, 0, 1}),
                 shown = b.transpose(x, {1, 2, 0});
  EXPECT_EQ(outline(b.finish({merged, shown, b.transpose(shown, {2, 0, 1}), b.transpose(shown, {1, 0, 2})})),
            "%2 = transpose(%0) order=2,1,0 -> 4x3x2 from 1, 0\n"
            "%3 = transpose(%0) order=1,2,0 -> 3x4x2 from 2\n"
            "%4 = reshape(%0) -> 2x3x4 from 3, 2\n"
            "%5 = transpose(%3) order=1,0,2 -> 4x3x2 from 4\n");
}

TEST(Simplify, TransposesAPlanarInputBeforeAnythingElse) {
  GraphBuilder b;
  const TensorId x = b.convert(b.input({1, 3, 4, 5}, DType::uint8), DType::int8);
  EXPECT_EQ(outline(b.finish({b.transpose(b.add(x, b.constant({3, 1, 1})), {0, 2, 3, 1})})),
            "%5 = transpose(%0) order=0,2,3,1 -> uint8 1x4x5x3 from 2\n"
            "%6 = requantize(%5) -> 1x4x5x3 from 0\n"
            "%4 = add(%6, %7) -> 1x4x5x3 from 1\n");
}

TEST(Simplify, TransposesWeightsInPlaceOfAFlattenedImage) {
  GraphBuilder b;
  const TensorId flat = b.reshape(b.transpose(b.input({2, 3, 4, 5}), {0, 3, 1, 2}), {2, 60});
  EXPECT_EQ(outline(b.finish({b.dense(flat, 7, {.bias = false})})),
            "%6 = reshape(%0) -> 2x60 from 0\n"
            "%4 = dense(%6, %5) -> 2x7 from 2\n");
}

TEST(Simplify, SubtractsZeroPointsFromWeightsThatStillFit) {
  const auto zero_points_after = [](const std::vector<int32_t>& zeros) {
    GraphBuilder b;
    const Constant values = owned_constant(std::vector<int8_t>{-128, -1, 0, 100});
    const TensorId weights = b.add_tensor({"", DType::int8, {2, 2}, {{0.01F, 0.02F}, 0, 0, zeros}, values});
    const Graph graph = b.finish({b.add_node(Dense{}, {b.input({9, 2}), weights}, {9, 2})});
    outline(graph);
    const Graph simplified = simplify(graph);
    return simplified.input(simplified.nodes[NodeId{0}], 1).quantization.zero_points.size();
  };
  EXPECT_EQ(zero_points_after({-128, -27}), 0);
  EXPECT_EQ(zero_points_after({-128, -28}), 2);
  EXPECT_EQ(zero_points_after({1, 0}), 2);
}

// A graph whose one output is `make` of a 200x300 constant, which counts the bytes that are read from it.
Constant fold_counting(int64_t& read_bytes, const std::function<TensorId(GraphBuilder&, TensorId)>& make) {
  const Constant source("source", 60000, [&read_bytes](int64_t offset, std::span<uint8_t> out) {
    read_bytes += std::ssize(out);
    for (uint8_t& byte : out) byte = offset++ % 101;
  });
  GraphBuilder b;
  const TensorId y = make(b, b.add_tensor({"", DType::int8, {200, 300}, {{1}}, source}));
  read_bytes = 0;
  return simplify(b.finish({y})).tensors[y].constant.value_or(Constant());
}

TEST(Simplify, MovedConstantsAreReadOnlyWhenAskedForAndOnce) {
  int64_t read_bytes = 0;
  const Constant folded = fold_counting(read_bytes, [](GraphBuilder& b, TensorId x) {
    return b.reshape(b.slice(b.transpose(x, {1, 0}), {7, 9}, {5, 4}, {1, -2}), {20});
  });
  EXPECT_EQ(read_bytes, 0);
  EXPECT_EQ(folded.description(), "slice(transpose(source))");
  EXPECT_EQ(folded.elements<uint8_t>(3, 2), (Bytes{(3 * 300 + 7) % 101, (9 * 300 + 8) % 101}));
  folded.elements<uint8_t>();
  EXPECT_LE(read_bytes, 200 * 300);
}

TEST(Simplify, ComputedConstantsAreEvaluatedOnceWhenFirstRead) {
  int64_t read_bytes = 0;
  const Constant folded =
      fold_counting(read_bytes, [](GraphBuilder& b, TensorId x) { return b.convert(x, DType::float32); });
  EXPECT_EQ(read_bytes, 0);
  EXPECT_EQ(folded.elements<float>(105, 1)[0], 4);
  EXPECT_EQ(folded.elements<float>(7, 1)[0], 7);
  EXPECT_EQ(read_bytes, 60000);
}

TEST(Simplify, FoldsAChainOfAnyLength) {
  GraphBuilder b;
  TensorId x = b.add_tensor({"", DType::int8, {2, 2}, {}, owned_constant(Bytes{1, 2, 3, 4})});
  for (int i = 0; i < 20001; ++i) x = b.transpose(x, {1, 0});
  EXPECT_EQ(interpret(simplify(b.finish({x})), {})[0], (Bytes{1, 3, 2, 4}));
}

// Any run of bytes of a folded constant, even one that splits elements, is that of the whole.
void expect_folded_values(const Graph& simplified, const std::map<TensorId, Bytes>& values, Random& random) {
  for (const auto& [id, value] : values) {
    const std::optional<Constant>& constant = simplified.tensors[id].constant;
    if (!constant) continue;
    const int first = random.below(std::ssize(value));
    EXPECT_EQ(constant->elements<uint8_t>(first, std::ssize(value) - first),
              Bytes(value.begin() + first, value.end()));
  }
}

TEST(Simplify, KeepsItsPromisesOnRandomGraphs) {
  int removed = 0;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const Graph graph = random_graph(seed), simplified = simplify(graph);
    const std::vector<Bytes> inputs = random_inputs(graph, seed);
    std::map<TensorId, Bytes> values;
    const auto expected =
        interpret(graph, inputs, [&](TensorId id, const Bytes& bytes) { values[id] = bytes; });
    const auto compare = [&](TensorId id, const Bytes& bytes) {
      EXPECT_TRUE(index_of(id) >= graph.tensors.size() || bytes == values.at(id))
          << "tensor " << index_of(id);
    };
    ASSERT_EQ(interpret(simplified, inputs, compare), expected);
    Random random(seed);
    expect_folded_values(simplified, values, random);

    const auto readers = find_readers(simplified);
    for (const Node& node : simplified.nodes) {
      check_node(simplified, node);
      EXPECT_TRUE(!readers[node.outputs[0]].empty() ||
                  std::ranges::count(graph.outputs, node.outputs[0]) > 0);
      EXPECT_TRUE(
          std::ranges::any_of(node.inputs, [&](TensorId id) { return !simplified.tensors[id].constant; }));
      EXPECT_EQ(graph.nodes[node.origins.at(0)].name, node.name);
    }
    removed += graph.nodes.size() - simplified.nodes.size();
  }
  EXPECT_GT(removed, 300);
}

}  // namespace
}  // namespace snugc
