// What saves flash, and the budget for it.
#include <gtest/gtest.h>

#include "measure.h"
#include "support/coarse_layers.h"
#include "support/faults.h"
#include "support/graph_builder.h"
#include "support/networks.h"

namespace snugc {
namespace {

CompileOptions for_m4() { return {.target = find_target("cortex-m4")}; }

int64_t constants_bytes(const Graph& graph, const CompileOptions& options = for_m4()) {
  return compile(graph, options).plan.memories[constant_memory].bytes;
}

Graph one_layer(const Shape& input, int64_t channels, bool per_channel) {
  GraphBuilder b;
  return b.finish({b.conv(b.input(input), channels, {.per_channel = per_channel})});
}

TEST(Flash, AChannelTakesTwoWordsOrWithOneScaleOne) {
  EXPECT_EQ(constants_bytes(one_layer({1, 4, 4, 16}, 32, true)), 32 * (16 + 8));
  EXPECT_EQ(constants_bytes(one_layer({1, 4, 4, 16}, 32, false)), 32 * (16 + 4));
  // A dense layer's depth and scale come first.
  EXPECT_EQ(constants_bytes(one_layer({1, 1, 1, 16}, 32, false)), 16 + 32 * (16 + 4));
  EXPECT_EQ(constants_bytes(one_layer({1, 4, 4, 64}, 128, false), {.target = find_target("cortex-m55")}),
            128 * (64 + 4));
}

TEST(Flash, DenseLayersWithOtherScalesShareTheirWeights) {
  GraphBuilder b;
  const TensorId weights = b.constant({64, 64}, DType::int8, Quantization{{0.002F}});
  const TensorId first = b.add_node(Dense{}, {b.input({1, 64}), weights}, {1, 64});
  EXPECT_LT(constants_bytes(b.finish({b.add_node(Dense{}, {first, weights}, {1, 64})})), 64 * 64 * 3 / 2);
}

TEST(Flash, CoarseWeightsStaySmallUnlessTheGoalIsSpeed) {
  CompileOptions fastest = for_m4();
  fastest.planning.goal = PlanOptions::Goal::speed;
  int shrunk = 0;
  for (uint64_t seed = 0; seed < 3 * coarse_layers_period; ++seed) {
    const Graph graph = random_coarse_layers(seed);
    const int64_t plain_bytes = constants_bytes(graph, fastest);
    if (plain_bytes < 12'000) continue;
    EXPECT_LT(constants_bytes(graph), plain_bytes * 3 / 4) << "seed " << seed;
    ++shrunk;
  }
  EXPECT_GE(shrunk, 5);
}

TEST(Flash, TheTablesOfALongSignalDoNotGrowWithIt) {
  const auto table_bytes = [](int64_t rows, bool periods) {
    CompileOptions options = for_m4();
    options.planning.periods = periods;
    options.lowering.stream_inputs = true;
    GraphBuilder b;
    TensorId x = b.input({1, rows, 1, 4});
    for (int layer = 0; layer < 3; ++layer) x = b.conv(x, 8, {.size = {3, 1}});
    return report_for(b.finish({b.mean(x, {1, 2})}), options).footprint.table_bytes;
  };
  EXPECT_EQ(table_bytes(500, true), table_bytes(300, true));
  EXPECT_LT(table_bytes(500, true), table_bytes(500, false) / 5);
}

TEST(Flash, ABudgetIsMetDownToTheSizeThatTheRefusalNames) {
  const Graph graph = mobile_network(16);
  CompileOptions options = for_m4();
  const Report usual = report_for(graph, options);
  options.flash_budget_bytes = usual.flash_bytes * 9 / 10;
  const Report lean = report_for(graph, options);
  EXPECT_LE(lean.flash_bytes, options.flash_budget_bytes);
  EXPECT_LE(arena_bytes(lean), arena_bytes(usual) * 5 / 4);

  options.flash_budget_bytes = usual.memories.back().bytes;
  try {
    compile(graph, options);
    ADD_FAILURE() << "it fits";
  } catch (const Error& error) {
    const std::string message = error.what();
    options.flash_budget_bytes = std::stoll(message.substr(message.find("(--flash ") + 9));
    EXPECT_EQ(report_for(graph, options).flash_bytes, options.flash_budget_bytes);
  }
}

TEST(Flash, WeightsThatCannotFitAreRefusedBeforeLowering) {
  CompileOptions options = for_m4();
  options.flash_budget_bytes = 511;
  std::string last_stage;
  EXPECT_TRUE(fails_with(Fault::does_not_fit, "weights alone take at least 512", [&] {
    compile(one_layer({1, 4, 4, 16}, 32, true), options,
            [&](std::string_view stage, const auto&) { last_stage = stage; });
  }));
  EXPECT_EQ(last_stage, "simplify");
}

}  // namespace
}  // namespace snugc
