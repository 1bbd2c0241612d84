// A recipe must give the interpreter's bytes however it is read, and read no more than a piece at a time.
#include "ops/recipe.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/integers.h"
#include "ops/interpreter.h"
#include "ops/ops.h"
#include "ops/rewrite.h"
#include "ops/strided.h"
#include "support/graph_builder.h"
#include "support/random_functions.h"
#include "support/random_graph.h"

namespace snugc {
namespace {

// Returns the longest read of any input.
int64_t expect_as_evaluated(const Graph& graph, const Node& node, const std::vector<Bytes>& inputs) {
  const auto longest_bytes = std::make_shared<int64_t>();
  std::vector<Constant> recipes;
  std::vector<const Bytes*> operands;
  for (const Bytes& input : inputs) {
    operands.push_back(&input);
    recipes.emplace_back("watched", input.size(),
                         [&input, longest_bytes](int64_t offset, std::span<uint8_t> out) {
                           *longest_bytes = std::max(*longest_bytes, std::ssize(out));
                           std::copy_n(input.begin() + offset, out.size(), out.begin());
                         });
  }
  const Bytes expected = evaluate(graph, node, operands)[0];
  const Constant recipe = recipe_for(graph, node, recipes);
  Random random(expected.size());
  for (int read = 0; read < 8; ++read) {
    const int offset = random.below(std::ssize(expected)),
              count = 1 + random.below(std::min<int64_t>(std::ssize(expected) - offset, 5000));
    EXPECT_TRUE(recipe.elements<uint8_t>(offset, count) ==
                Bytes(&expected[offset], &expected[offset] + count))
        << recipe.description();
  }
  EXPECT_TRUE(recipe.elements<uint8_t>() == expected) << recipe.description();
  return *longest_bytes;
}

int64_t expect_every_node_as_evaluated(const Graph& graph) {
  IdVector<TensorId, Bytes> values(graph.tensors.size());
  const std::vector<Bytes> given = random_inputs(graph, 1);
  for (size_t index = 0; index < given.size(); ++index) values[graph.inputs[index]] = given[index];
  int64_t longest_bytes = 0;
  for (const Node& node : graph.nodes) {
    std::vector<Bytes> inputs;
    std::vector<const Bytes*> operands;
    inputs.reserve(node.inputs.size());
    for (const TensorId id : node.inputs) {
      const std::optional<Constant>& constant = graph.tensors[id].constant;
      operands.push_back(&inputs.emplace_back(constant ? constant->elements<uint8_t>() : values[id]));
    }
    if (can_fold(node)) longest_bytes = std::max(longest_bytes, expect_as_evaluated(graph, node, inputs));
    const std::vector<Bytes> results = evaluate(graph, node, operands);
    for (size_t index = 0; index < results.size(); ++index) values[node.outputs[index]] = results[index];
  }
  return longest_bytes;
}

TEST(Recipe, EqualsTheInterpreterOnRandomGraphs) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    expect_every_node_as_evaluated(seed % 3 == 0 ? random_functions(seed / 3) : random_graph(seed));
  }
}

int64_t longest_read_of(Operator op, std::vector<Tensor> inputs, Tensor output) {
  Graph graph;
  Node node{.op = std::move(op), .outputs = {graph.tensors.add(std::move(output))}};
  for (Tensor& input : inputs) node.inputs.push_back(graph.tensors.add(std::move(input)));
  graph.inputs = node.inputs;
  return expect_as_evaluated(graph, node, random_inputs(graph, 1));
}

Tensor floats(Shape shape) { return {"", DType::float32, std::move(shape)}; }

TEST(Recipe, ReadsLargeInputsInPieces) {
  constexpr int64_t most_bytes = 256 << 10;
  const Tensor large = floats({3, 130, 701});
  std::vector<int> order = {0, 1, 2};
  while (std::ranges::next_permutation(order).found) {
    const Shape shape = {large.shape[order[0]], large.shape[order[1]], large.shape[order[2]]};
    EXPECT_LE(longest_read_of(Transpose{order}, {large}, floats(shape)), most_bytes);
  }
  EXPECT_LE(longest_read_of(Transpose{{1, 0}}, {floats({17'000, 150})}, floats({150, 17'000})), most_bytes);
  EXPECT_LE(longest_read_of(Slice{{2, 129, 700}, {-1, -2, -3}}, {large}, floats({3, 65, 234})), most_bytes);
  EXPECT_LE(longest_read_of(Binary{Binary::Kind::mul}, {floats({130, 1}), large}, large), most_bytes);
  EXPECT_LE(longest_read_of(Unary{Unary::Kind::negate}, {floats({300'001})}, floats({300'001})), most_bytes);
  EXPECT_LE(longest_read_of(Softmax{}, {large}, large), most_bytes);
  EXPECT_LE(longest_read_of(Reduce{Reduce::Kind::sum, {1}}, {floats({400, 701})}, floats({400})), most_bytes);
  EXPECT_LE(longest_read_of(MatMul{}, {floats({40'000, 4}), floats({4, 9})}, floats({40'000, 9})),
            most_bytes);
  for (const int axis : {0, 1, 2}) {
    Tensor quantized{"", DType::int8, large.shape, {.axis = axis}};
    for (int index = 0; index < large.shape[axis]; ++index) {
      quantized.quantization.scales.push_back(1.0F + index);
      quantized.quantization.zero_points.push_back(index % 7);
    }
    EXPECT_LE(longest_read_of(Convert{}, {quantized}, large), most_bytes);
  }
}

TEST(Recipe, MakesWideTilesOfShortRuns) {
  EXPECT_GT(longest_read_of(Transpose{{1, 0, 2}}, {floats({9001, 130, 8})}, floats({130, 9001, 8})), 0);
}

// Random slices and transposes, of which some merge and some cannot.
TEST(Recipe, AChainOfViewsEqualsTheInterpreter) {
  for (uint64_t seed = 0; seed < 600; ++seed) {
    Random random(seed);
    Tensor tensor = floats({random.between(1, 6), 4, random.between(1, 9), 6});
    Graph graph{.inputs = {TensorId{0}}};
    graph.tensors.add(tensor);
    Bytes expected = random_inputs(graph, seed)[0];
    Constant recipe = owned_constant(expected);
    for (int link = 0; link < 4; ++link) {
      if (random.one_in(3)) random.shuffle(tensor.shape);
      Transpose transpose{{0, 1, 2, 3}};
      random.shuffle(transpose.order);
      Slice slice;
      Shape sliced;
      for (const int64_t extent : tensor.shape) {
        const int first = random.below(extent), step = random.pick({1, 1, 2, -1});
        slice.first.push_back(first);
        slice.step.push_back(step);
        sliced.push_back(step > 0 ? ceil_div(extent - first, step) : first + 1);
      }
      const bool slices = random.one_in(3);
      Node node{.op = slices ? Operator(slice) : Operator(transpose), .inputs = {graph.tensors.add(tensor)}};
      tensor.shape = slices ? sliced : transposed_view(tensor.shape, transpose).shape;
      node.outputs = {graph.tensors.add(tensor)};
      recipe = recipe_for(graph, node, {recipe});
      expected = evaluate(graph, node, std::array<const Bytes*, 1>{&expected})[0];
      ASSERT_TRUE(recipe.all_bytes() == expected) << seed << ": " << recipe.description();
    }
  }
}

TEST(Recipe, ATransposeOfAComputedConstantReadsItsSourceAboutOnce) {
  Tensor stored{"", DType::int8, {600, 7000}, {.axis = 1}};
  for (int index = 0; index < 7000; ++index) stored.quantization.scales.push_back(1.0F + index);
  Graph graph;
  const TensorId real = graph.tensors.add(floats({600, 7000})),
                 scaled = graph.tensors.add(floats({600, 7000}));
  graph.inputs = {graph.tensors.add(stored), graph.tensors.add(floats({7000}))};
  graph.outputs = {graph.tensors.add(floats({7000, 600}))};
  const Node convert{.op = Convert{}, .inputs = {graph.inputs[0]}, .outputs = {real}};
  const Node multiply{
      .op = Binary{Binary::Kind::mul}, .inputs = {real, graph.inputs[1]}, .outputs = {scaled}};
  const Node transpose{.op = Transpose{{1, 0}}, .inputs = {scaled}, .outputs = graph.outputs};
  for (const Node& node : {convert, multiply, transpose}) graph.nodes.add(node);
  const std::vector<Bytes> inputs = random_inputs(graph, 1);

  int64_t read_bytes = 0;
  const Constant source("watched", stored.size_bytes(), [&](int64_t offset, std::span<uint8_t> out) {
    read_bytes += std::ssize(out);
    std::copy_n(inputs[0].begin() + offset, out.size(), out.begin());
  });
  const Constant product =
      recipe_for(graph, multiply, {recipe_for(graph, convert, {source}), owned_constant(inputs[1])});
  const Constant recipe = recipe_for(graph, transpose, {product});
  EXPECT_TRUE(recipe.all_bytes() == interpret(graph, inputs)[0]);
  EXPECT_LT(read_bytes, stored.size_bytes() * 3 / 2);
  EXPECT_EQ(recipe.description(), "mul(dequantize(transpose(watched)), transpose(values))");
}

}  // namespace
}  // namespace snugc
