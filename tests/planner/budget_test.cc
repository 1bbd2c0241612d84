// What goals and budgets promise.
#include <gtest/gtest.h>

#include "base/text.h"
#include "measure.h"
#include "support/faults.h"
#include "support/networks.h"
#include "support/random_graph.h"

namespace snugc {
namespace {

CompileOptions on_cortex_m4(PlanOptions planning = {}, bool streams = false) {
  return {.target = find_target("cortex-m4"),
          .lowering = {.stream_inputs = streams},
          .planning = std::move(planning)};
}

TEST(Budget, MoreNeverGivesASlowerPlan) {
  const Graph graph = mobile_network(32);
  const int64_t least_bytes = leanest(graph, on_cortex_m4({}, true)).arena_bytes;
  std::vector<int64_t> cycles;
  for (int64_t budget = least_bytes; budget < 6 * least_bytes; budget += budget / 9) {
    const Report report = report_for(graph, on_cortex_m4({.budget_bytes = budget}, true));
    EXPECT_LE(arena_bytes(report), budget);
    cycles.push_back(report.estimated_cycles);
  }
  EXPECT_TRUE(std::ranges::is_sorted(cycles, std::greater()));
  EXPECT_GT(cycles.front(), cycles.back());
}

TEST(Budget, EachPointOfTheFrontierIsWhatItsBudgetGives) {
  const Graph graph = mobile_network(16);
  const std::vector<FrontierPoint> frontier = frontier_of(compile(graph, on_cortex_m4({}, true)));
  ASSERT_GT(frontier.size(), 3U);
  for (const FrontierPoint& point : frontier) {
    const Report report = report_for(graph, on_cortex_m4({.budget_bytes = point.arena_bytes}, true));
    EXPECT_EQ(arena_bytes(report), point.arena_bytes);
    EXPECT_EQ(report.estimated_cycles, point.cycles);
  }
  EXPECT_EQ(report_for(graph, on_cortex_m4({.goal = PlanOptions::Goal::speed}, true)).estimated_cycles,
            frontier.back().cycles);
}

TEST(Budget, ARefusalNamesTheLeastSizeThatCompiles) {
  const Graph graph = mobile_network(24);
  const int64_t least_bytes = leanest(graph, on_cortex_m4()).arena_bytes;
  for (const int64_t budget : {int64_t{0}, least_bytes - 1}) {
    EXPECT_TRUE(fails_with(Fault::does_not_fit, fmt::format("(--ram {})", least_bytes),
                           [&] { compile(graph, on_cortex_m4({.budget_bytes = budget})); }));
  }
  EXPECT_EQ(arena_bytes(report_for(graph, on_cortex_m4({.budget_bytes = least_bytes}))), least_bytes);
}

TEST(Goals, KeepTheirPromisesOnRandomGraphs) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph = seed % 6 == 0 ? random_image_network(seed) : random_graph(seed);
    const bool streams = seed % 4 < 2;
    const Report size = report_for(graph, on_cortex_m4({}, streams));
    const Report speed = report_for(graph, on_cortex_m4({.goal = PlanOptions::Goal::speed}, streams));
    const Report layers = report_for(graph, on_cortex_m4({.cascades = false}, streams));
    const Report budgeted = report_for(graph, on_cortex_m4({.budget_bytes = arena_bytes(size)}, streams));
    EXPECT_LE(arena_bytes(size), arena_bytes(layers));
    EXPECT_LE(size.executed_macs, size.macs);
    EXPECT_LE(speed.estimated_cycles, size.estimated_cycles);
    EXPECT_LE(speed.estimated_cycles, layers.estimated_cycles + layers.estimated_cycles / 100);
    EXPECT_LE(budgeted.estimated_cycles, size.estimated_cycles);
    EXPECT_LE(size.memories[0].live_peak_bytes, arena_bytes(size));
  }
}

}  // namespace
}  // namespace snugc
