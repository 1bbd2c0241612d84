#include "run/validate.h"

#include <gmock/gmock.h>

#include <cstring>
#include <set>

#include "base/text.h"
#include "ops/interpreter.h"
#include "run/tolerance.h"
#include "run/values.h"
#include "support/graph_builder.h"
#include "support/random_graph.h"

namespace snugc {
namespace {

using testing::HasSubstr;

Graph chain() {
  GraphBuilder b;
  TensorId x = b.conv(b.input({1, 12, 9, 3}), 8, {.size = {3, 3}});
  x = b.depthwise(x, {.size = {3, 3}});
  x = b.conv(x, 8, {.size = {3, 3}});
  return b.finish({b.mean(x, {1, 2})});
}

// The C is generated from a graph in which one filter of this convolution is negated.
Compilation corrupted(const Graph& graph, NodeId node, const CompileOptions& options) {
  Graph altered = graph;
  Tensor& filters = altered.tensors[graph.nodes[node].inputs[1]];
  std::vector<int8_t> weights = filters.constant.value().elements<int8_t>();
  const int64_t filter_size = std::ssize(weights) / filters.shape[0];
  for (int64_t i = 5 * filter_size; i < 6 * filter_size; ++i) weights[i] = static_cast<int8_t>(~weights[i]);
  filters.constant =
      Constant("altered", std::ssize(weights), [weights](int64_t offset, std::span<uint8_t> out) {
        std::memcpy(out.data(), weights.data() + offset, out.size());
      });
  Compilation model = compile(altered, options);
  model.imported = graph;
  return model;
}

TEST(Validate, NamesTheOperatorWhoseWeightsWereAltered) {
  const Graph graph = chain();
  const std::vector<Bytes> inputs = seeded_inputs(graph, 1);
  for (const char* target : {"host", "cortex-m4"}) {
    for (const NodeId node : {NodeId{0}, NodeId{2}}) {
      const Compilation model =
          corrupted(graph, node, {.target = find_target(target), .planning = {.band_rows = 1}});
      const Validation validation = validate(model, inputs);
      EXPECT_FALSE(validation.passed());
      const Difference difference = validation.from_interpreter.value();
      EXPECT_EQ(difference.tensor, graph.nodes[node].outputs[0]);
      EXPECT_THAT(to_text(validation, graph),
                  HasSubstr(fmt::format("first at operator {}, conv2d", index_of(node))));

      const auto tensor_from = [&](Graph whole) {
        whole.outputs = {difference.tensor};
        return interpret(whole, inputs)[0];
      };
      const Bytes right = tensor_from(graph);
      const Bytes wrong = tensor_from(model.graph);
      std::vector<int64_t> differing;
      for (int64_t i = 0; i < std::ssize(right); ++i) {
        if (right[i] != wrong[i]) differing.push_back(i);
      }
      EXPECT_EQ(difference.count, std::ssize(differing));
      EXPECT_EQ(difference.first, differing.at(0));
      EXPECT_EQ(difference.actual, std::to_string(static_cast<int8_t>(wrong[differing[0]])));
      EXPECT_EQ(difference.expected, std::to_string(static_cast<int8_t>(right[differing[0]])));
    }
  }
}

TEST(Validate, ComparesATensorThatLostChannels) {
  GraphBuilder b;
  Graph graph = b.finish({b.conv(b.conv(b.input({1, 5, 4, 3}), 16), 6)});
  Tensor& filters = graph.tensors[graph.nodes[NodeId{1}].inputs[1]];
  std::vector<int8_t> weights = filters.constant.value().elements<int8_t>();
  for (size_t at = 0; at < weights.size(); at += 2) weights[at] = 0;
  filters.constant = owned_constant(weights);
  Compilation model = compile(graph, {.lowering = {.fuse = false}});
  EXPECT_EQ(validate(model, seeded_inputs(graph, 1)).tensors_compared, 2);

  Tensor& bias = model.graph.tensors[model.graph.nodes[NodeId{0}].inputs[2]];
  bias.constant = owned_constant(std::vector<int32_t>(8, 1 << 20));
  const std::string text = to_text(validate(model, seeded_inputs(graph, 1)), graph);
  EXPECT_THAT(text, HasSubstr("first at operator 0, conv2d"));
  EXPECT_THAT(text, HasSubstr("int8 1x5x4x8"));
}

TEST(Validate, FindsADifferenceThatNeverReachesTheOutputs) {
  GraphBuilder b;
  const TensorId x = b.conv(b.input({1, 6, 5, 3}), 8, {.size = {3, 3}});
  const Graph graph = b.finish({b.slice(b.depthwise(x, {.size = {3, 3}}), {0, 0, 0, 0}, {1, 6, 5, 4})});
  const Validation validation = validate(corrupted(graph, NodeId{0}, {}), seeded_inputs(graph, 1));
  EXPECT_FALSE(validation.passed());
  EXPECT_THAT(to_text(validation, graph), HasSubstr("does not reach the outputs"));
}

TEST(Validate, ComparesOnlyTheRowsThatAreMade) {
  GraphBuilder b;
  const TensorId x = b.conv(b.input({1, 12, 5, 3}), 8, {.size = {3, 3}});
  const Graph graph = b.finish({b.conv(x, 2, {.stride = {8, 1}})});
  const CompileOptions options = {.planning = {.band_rows = 1}};
  EXPECT_TRUE(validate(compile(graph, options), seeded_inputs(graph, 1)).passed());
  const Validation validation = validate(corrupted(graph, NodeId{0}, options), seeded_inputs(graph, 1));
  EXPECT_LT(validation.from_interpreter.value().compared, element_count(graph.tensors[x].shape));
}

TEST(Validate, RaisesNoFalseAlarmOnRandomGraphs) {
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    const Graph graph = random_graph(seed);
    const Compilation model = compile(graph, {.lowering = {.stream_inputs = seed % 2 == 0}});
    const Validation validation = validate(model, seeded_inputs(graph, seed));
    EXPECT_TRUE(validation.agrees()) << "seed " << seed << ": " << to_text(validation, graph);
  }
}

TEST(Validate, AnExpectedFloatMayBeOffByTheToleranceAndNoMore) {
  GraphBuilder b;
  const Graph graph = b.finish({b.convert(b.input({1, 8}), DType::float32)});
  const Compilation model = compile(graph, {});
  const std::vector<Bytes> inputs = seeded_inputs(graph, 1);
  const auto passes_when_off_by = [&](double tolerances) {
    std::vector<Bytes> expected = interpret(graph, inputs);
    float first = 0;
    std::memcpy(&first, expected[0].data(), sizeof first);
    first +=
        static_cast<float>(tolerances * Tolerance(graph.tensors[graph.outputs[0]], expected[0]).allowed(0));
    std::memcpy(expected[0].data(), &first, sizeof first);
    return validate(model, inputs, expected).passed();
  };
  EXPECT_TRUE(passes_when_off_by(0.9));
  EXPECT_FALSE(passes_when_off_by(1.1));
}

TEST(SeededInputs, FloatsReachEveryQuantisedValue) {
  for (const float scale : {0.001F, 50.0F}) {
    GraphBuilder b;
    const Graph graph =
        b.finish({b.convert(b.input({1, 8192}, DType::float32), DType::int8, Quantization{{scale}, -100})});
    const Bytes output = interpret(graph, seeded_inputs(graph, 1))[0];
    EXPECT_EQ(std::set(output.begin(), output.end()).size(), 256) << "scale " << scale;
  }
}

TEST(SeededInputs, AComputedIndexVariesWithinItsAxis) {
  Graph graph;
  const auto add = [&](DType type, int64_t extent) {
    return graph.tensors.add({.type = type, .shape = {extent}});
  };
  const TensorId table = add(DType::int8, 64), half = add(DType::int32, 500), sum = add(DType::int32, 500);
  graph.inputs = {table, half};
  graph.outputs = {add(DType::int8, 500)};
  graph.nodes.add({"double", Binary{}, {half, half}, {sum}});
  graph.nodes.add({"pick", Gather{}, {table, sum}, graph.outputs});
  const Bytes bytes = seeded_inputs(graph, 1)[1];
  std::set<double> values;
  for (int64_t index = 0; index < 500; ++index) values.insert(element(DType::int32, bytes, index));
  EXPECT_EQ(values.size(), 32);
  EXPECT_EQ(*values.rbegin(), 31);
}

}  // namespace
}  // namespace snugc
