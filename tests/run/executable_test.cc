#include "run/executable.h"

#include <gmock/gmock.h>

#include "ops/interpreter.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

Graph residual_graph(bool channels_first = false) {
  GraphBuilder b;
  const TensorId x =
      channels_first ? b.transpose(b.input({1, 3, 9, 7}), {0, 2, 3, 1}) : b.input({1, 9, 7, 3});
  const TensorId y = b.conv(x, 8, {.size = {3, 3}});
  const TensorId sum = b.add(y, b.depthwise(y, {.size = {3, 3}}));
  return b.finish({sum, b.mean(sum, {1, 2})});
}

class OnEachMachine : public testing::TestWithParam<const char*> {};

TEST_P(OnEachMachine, EveryKindOfInputAndOutputMatchesTheInterpreter) {
  const Target target = find_target(GetParam());
  const std::vector<Compilation> models = {
      compile(residual_graph(), {.target = target}),
      compile(residual_graph(), {.target = target, .lowering = {.stream_inputs = true}}),
      compile(residual_graph(true), {.target = target, .lowering = {.stream_inputs = true}}),
      compile(residual_graph(), {.target = target, .planning = {.preserve_inputs = true}}),
      compile(residual_graph(true), {.target = target, .planning = {.external_io = true}})};
  const Executable executable(models, {.strict = true, .sanitize = true});
  for (int model = 0; model < std::ssize(models); ++model) {
    const Graph& graph = models[model].imported;
    const std::vector<std::vector<Bytes>> runs = {random_inputs(graph, 1), random_inputs(graph, 2)};
    const std::vector<RunResult> results = executable.run_each(runs, model);
    ASSERT_EQ(results.size(), runs.size());
    for (size_t run = 0; run < runs.size(); ++run) {
      EXPECT_EQ(results[run].outputs, interpret(graph, runs[run])) << "model " << model << ", run " << run;
      EXPECT_EQ(results[run].cost.has_value(), executable.board().has_value());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Executable, OnEachMachine, testing::Values("host", "cortex-m4", "cortex-m55"));

}  // namespace
}  // namespace snugc
