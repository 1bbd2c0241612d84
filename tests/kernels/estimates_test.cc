// The planner's estimates against the cycles that are modelled from a run's trace.
#include <gtest/gtest.h>

#include "base/text.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "sample_layers.h"
#include "support/cpus.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

RunResult metered(const Compilation& model, bool profile) {
  const std::vector<Bytes> inputs = random_inputs(model.imported, 1);
  RunResult result = Executable(model, {.profile = profile, .meter = true}).run(inputs);
  EXPECT_EQ(result.outputs, interpret(model.imported, inputs));
  return result;
}

class Estimates : public testing::TestWithParam<std::string> {};

void expect_near_estimates(const Graph& graph, const std::string& target) {
  const Compilation model = compile(
      graph,
      {.target = find_target(target), .planning = {.goal = PlanOptions::Goal::speed, .cascades = false}});
  for (const TaskCost& cost : metered(model, true).profile) {
    const auto cycles = static_cast<double>(cost.cycles);
    EXPECT_NEAR(static_cast<double>(model.plan.bindings[cost.task].value().cycles), cycles,
                std::max(0.15 * cycles, 1000.0))
        << model.graph.output(model.graph.nodes[model.program.tasks[cost.task].nodes[0]]).name << " by "
        << kernel_of(model.program, model.plan, cost.task)->name;
  }
}

TEST_P(Estimates, OfTypicalLayersAreNearTheirCycles) { expect_near_estimates(typical_layers(), GetParam()); }

TEST(Int16Estimates, OfTypicalLayersAreNearTheirCycles) {
  for (const std::string& cpu : cpus_with_int16_kernels()) {
    SCOPED_TRACE(cpu);
    if (find_cpu(cpu).board) expect_near_estimates(typical_int16_layers(), cpu);
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, Estimates, testing::ValuesIn(cpus_with_own_kernels(true)),
                         [](const auto& test) { return replace_all(test.param, "-", "_"); });

TEST(SlowFlash, WeightsThatAreReadAgainAreCopiedIfThereIsRoom) {
  GraphBuilder builder;
  const Graph graph = builder.finish({builder.conv(builder.conv(builder.input({1, 12, 6, 64}), 64), 64)});
  const auto planned = [&](PlanOptions::Goal goal) {
    return compile(graph, {.target = find_target("stm32l4r5"), .planning = {.goal = goal}});
  };
  const Compilation lean = planned(PlanOptions::Goal::size), fast = planned(PlanOptions::Goal::speed);
  EXPECT_EQ(lean.plan.copies.size(), 0U);
  EXPECT_EQ(fast.plan.copies.size(), 2U);
  std::vector<double> cycles;
  for (const Compilation* model : {&lean, &fast}) {
    cycles.push_back(static_cast<double>(metered(*model, false).cost.value().cycles));
    EXPECT_NEAR(static_cast<double>(total_cycles(model->plan)), cycles.back(), 0.1 * cycles.back());
  }
  EXPECT_LT(cycles[1], 0.85 * cycles[0]);
}

}  // namespace
}  // namespace snugc
