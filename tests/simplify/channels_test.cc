#include <gtest/gtest.h>

#include <random>

#include "ops/interpreter.h"
#include "simplify/simplify.h"
#include "support/networks.h"
#include "support/random_graph.h"

namespace snugc {
namespace {

// Zeroes the weights of the node that writes `output`, where `dies(row, column)` holds.
template <typename Dies>
void kill_weights(Graph& graph, TensorId output, Dies dies) {
  for (const Node& node : graph.nodes) {
    if (node.outputs[0] != output) continue;
    Tensor& tensor = graph.tensors[node.inputs[1]];
    std::vector<int8_t> weights = tensor.constant.value().elements<int8_t>();
    const int64_t depth = std::ssize(weights) / tensor.shape[0];
    for (int64_t at = 0; at < std::ssize(weights); ++at) {
      if (dies(at / depth, at % tensor.shape.back())) weights[at] = 0;
    }
    tensor.constant = owned_constant(weights);
  }
}

// The last axis of each node's output, once simplified.
std::vector<int64_t> channels_left(const Graph& graph) {
  const Graph simplified = simplify(graph);
  for (const uint64_t seed : {1, 2})
    EXPECT_EQ(interpret(simplified, random_inputs(graph, seed)),
              interpret(graph, random_inputs(graph, seed)));
  std::vector<int64_t> channels;
  for (const Node& node : simplified.nodes) {
    check_node(simplified, node);
    if (!simplified.output(node).shape.empty()) channels.push_back(simplified.output(node).shape.back());
  }
  return channels;
}

const auto upper_rows = [](int64_t row, int64_t) { return row >= 7; };
const auto upper_columns = [](int64_t, int64_t column) { return column >= 7; };

TEST(Channels, ConstantOnesGoIntoTheNextBias) {
  GraphBuilder b;
  const TensorId wide = b.conv(b.input({1, 6, 5, 3}), 16);
  const TensorId filtered = b.depthwise(wide, {.size = {3, 3}, .pads = no_pads});
  Graph graph = b.finish({b.conv(b.unary(Unary::Kind::hard_swish, filtered), 5, {.bias = false})});
  kill_weights(graph, wide, upper_rows);
  EXPECT_EQ(channels_left(graph), (std::vector<int64_t>{8, 8, 8, 5}));
}

TEST(Channels, ConstantOnesStayWhereABorderWouldDiffer) {
  GraphBuilder b;
  const TensorId wide = b.conv(b.input({1, 6, 5, 3}), 16);
  Graph graph = b.finish({b.conv(wide, 5, {.size = {3, 3}})});
  kill_weights(graph, wide, upper_rows);
  EXPECT_EQ(channels_left(graph), (std::vector<int64_t>{16, 5}));
}

TEST(Channels, UnreadOnesGoFromEveryLayerOfAResidualBundle) {
  GraphBuilder b;
  const TensorId trunk = b.conv(b.input({1, 6, 5, 3}), 16);
  const TensorId inner = b.conv(trunk, 4);
  const TensorId last = b.conv(b.add(trunk, b.conv(inner, 16)), 5, {.size = {3, 3}});
  Graph graph = b.finish({last});
  kill_weights(graph, last, upper_columns);
  EXPECT_EQ(channels_left(graph), (std::vector<int64_t>{16, 4, 16, 16, 5}));
  kill_weights(graph, inner, upper_columns);
  EXPECT_EQ(channels_left(graph), (std::vector<int64_t>{8, 4, 8, 8, 5}));
}

TEST(Channels, AFlattenedImageLosesThemInEveryPixel) {
  GraphBuilder b;
  const TensorId wide = b.conv(b.input({1, 3, 2, 3}), 16);
  Graph graph = b.finish({b.dense(b.reshape(wide, {1, 96}), 5, {.per_channel = false})});
  kill_weights(graph, wide, upper_rows);
  EXPECT_EQ(channels_left(graph), (std::vector<int64_t>{8, 48, 5}));
}

TEST(Channels, AnOutputKeepsThemAll) {
  GraphBuilder b;
  const TensorId wide = b.conv(b.input({1, 3, 2, 3}), 16);
  Graph graph = b.finish({b.conv(wide, 5), wide});
  kill_weights(graph, wide, upper_rows);
  EXPECT_EQ(channels_left(graph), (std::vector<int64_t>{16, 5}));
}

TEST(Channels, PruningChangesNoByteOfRandomGraphs) {
  int pruned_graphs = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Graph graph = seed % 2 == 0 ? random_graph(seed) : random_image_network(seed);
    const std::vector<int64_t> before = channels_left(graph);
    std::mt19937_64 random(seed);
    for (const Node& node : graph.nodes) {
      if (count_macs(graph, node) == 0 || !graph.input(node, 1).constant ||
          graph.input(node, 1).type != DType::int8)
        continue;
      const std::array draws = {random(), random(), random(), random()};
      const uint64_t rows = draws[0] | draws[1], columns = draws[2] & draws[3];
      kill_weights(graph, node.outputs[0], [&](int64_t row, int64_t column) {
        return (rows >> row % 64 | columns >> column % 64) & 1;
      });
    }
    pruned_graphs += channels_left(graph) != before ? 1 : 0;
  }
  EXPECT_GT(pruned_graphs, 40);
}

}  // namespace
}  // namespace snugc
