// Every property test rests on these graphs being varied, and on their values being alive.
#include "support/random_graph.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "ops/interpreter.h"
#include "support/random_functions.h"
#include "support/random_layers.h"
#include "support/random_signals.h"

namespace snugc {
namespace {

constexpr uint64_t seed_count = 400;

TEST(RandomGraph, DependsOnItsSeedAlone) {
  EXPECT_EQ(to_text(random_graph(7)), to_text(random_graph(7)));
  EXPECT_NE(to_text(random_graph(7)), to_text(random_graph(8)));
}

TEST(RandomGraph, TakesInEveryInt8OperatorAndRank) {
  std::set<std::string> types;
  std::set<size_t> ranks;
  for (uint64_t seed = 0; seed < seed_count; ++seed) {
    const Graph graph = random_graph(seed);
    for (const Node& node : graph.nodes) {
      types.insert(type_name(graph, node));
      ranks.insert(graph.output(node).shape.size());
    }
  }
  EXPECT_EQ(types.size(), 30U) << testing::PrintToString(types);
  EXPECT_EQ(ranks, (std::set<size_t>{0, 1, 2, 3, 4, 5}));
}

TEST(RandomGraph, TheGeneratorsTogetherTakeInEveryOperator) {
  // These have suites of their own, in tests/state and tests/compiler. Flags add the last three, in the
  // random graphs of tests/hop and tests/cli.
  std::set<size_t> seen;
  for (const Operator& op : {Operator{Recurrent{}},
                             {Svdf{}},
                             {If{}},
                             {While{}},
                             {Custom{}},
                             {StoredSum{}},
                             {Average{}},
                             {ConvertImage{}}})
    seen.insert(op.index());
  for (uint64_t seed = 0; seed < 60; ++seed) {
    for (const Graph& graph :
         {random_graph(seed), random_layers(seed), random_functions(seed), random_signals(seed)}) {
      for (const Node& node : graph.nodes) seen.insert(node.op.index());
    }
  }
  EXPECT_EQ(seen.size(), std::variant_size_v<Operator>) << testing::PrintToString(seen);
}

TEST(RandomGraph, SeldomSaturatesOrCollapses) {
  int tensors = 0, dull = 0;
  for (uint64_t seed = 0; seed < seed_count; ++seed) {
    const Graph graph = random_graph(seed);
    interpret(graph, random_inputs(graph, seed), [&](TensorId id, const Bytes& bytes) {
      if (graph.tensors[id].type != DType::int8 || bytes.size() < 64) return;
      const size_t saturated = std::ranges::count(bytes, 0x7f) + std::ranges::count(bytes, 0x80);
      ++tensors;
      if (std::set(bytes.begin(), bytes.end()).size() < 8 || saturated > bytes.size() * 3 / 4) ++dull;
    });
  }
  EXPECT_GT(tensors, 1000);
  EXPECT_LT(dull, tensors / 20);
}

}  // namespace
}  // namespace snugc
