#include "run/executable.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "ops/interpreter.h"
#include "support/faults.h"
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

Graph one_layer() {
  GraphBuilder b;
  return b.finish({b.conv(b.input({1, 4, 4, 4}), 4, {.size = {3, 3}})});
}

// A model whose one kernel is this C, in which `arena` and `arena_bytes` are defined.
Compilation running(const std::string& statements, CompileOptions options) {
  options.planning.cascades = false;
  Compilation model = compile(one_layer(), options);
  const TaskId task = running_tasks(model.plan).back();
  Kernel& kernel = model.program.tasks[task].kernels[model.plan.bindings[task].value().kernel];
  const std::string signature = "void snug_probe(const snug_probe_params *p, const snug_call *call)";
  kernel.function = "snug_probe";
  kernel.parameters = {{"arena_bytes", model.plan.memories[arena_memory].bytes}};
  kernel.source = std::make_shared<Source>(
      Source{.name = "probe",
             .declarations = "typedef struct { int arena_bytes; } snug_probe_params;\n" + signature + ";\n",
             .definitions = fmt::format("{} {{\n  volatile uint8_t *arena = (uint8_t *)call->memories[0];\n"
                                        "  const int arena_bytes = p->arena_bytes;\n  {}\n}}\n",
                                        signature, statements),
             .structs = {{"snug_probe_params", {"int32_t"}}}});
  return model;
}

std::function<void()> run_of(const Executable& executable, int model) {
  return [&executable, model] { executable.run(random_inputs(one_layer(), 1), model); };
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

TEST_P(OnEachMachine, BrokenPromisesAreNamed) {
  const Target target = find_target(GetParam());
  const CompileOptions external = {.target = target, .planning = {.external_io = true}};
  const auto streamed = [&](Range rows) {
    Compilation model =
        compile(one_layer(),
                {.target = target, .lowering = {.stream_inputs = true}, .planning = {.cascades = false}});
    Step& step = model.plan.cascades.at(0).steps.at(0);
    EXPECT_EQ(step.rows, (Range{0, 4}));
    step.rows = rows;
    return model;
  };
  const std::vector<std::pair<std::string, Compilation>> cases = {
      {"outside its arena", running("arena[arena_bytes] = 0;", {.target = target})},
      {"outside its arena", running("arena[-1] = 0;", {.target = target})},
      {"outside an input or output", running("((uint8_t *)call->output)[64] = 0;", external)},
      {"changed an input", running("*(uint8_t *)call->memories[2] ^= 1;", external)},
      {"changed an input", running("for (int i = 0; i < arena_bytes; i++) arena[i] ^= 1;",
                                   {.target = target, .planning = {.preserve_inputs = true}})},
      {"out of order", streamed({1, 4})},
      {"never asked for some rows", streamed({0, 3})},
      {target.cpu->board ? "the processor faulted" : "failed on this machine",
       running("__builtin_trap();", {.target = target})}};
  std::vector<Compilation> models;
  models.reserve(cases.size());
  for (const auto& [message, model] : cases) models.push_back(model);
  const Executable executable(models, {.flags = {"-O0"}});
  for (int model = 0; model < std::ssize(models); ++model) {
    EXPECT_TRUE(fails_with(Fault::internal, cases[model].first, run_of(executable, model)))
        << "case " << model;
  }
}

INSTANTIATE_TEST_SUITE_P(Executable, OnEachMachine, testing::Values("host", "cortex-m4", "cortex-m55"));

TEST(Executable, SanitizersCatchAStrayReadAndAnOverflow) {
  const std::vector<Compilation> models = {running("arena[0] = arena[arena_bytes];", {}),
                                           running("arena[0] = arena[-1];", {}),
                                           running("volatile int sum = INT32_MAX; sum += arena_bytes;", {})};
  const Executable executable(models, {.sanitize = true});
  EXPECT_TRUE(fails_with(Fault::internal, "AddressSanitizer", run_of(executable, 0)));
  EXPECT_TRUE(fails_with(Fault::internal, "AddressSanitizer", run_of(executable, 1)));
  EXPECT_TRUE(fails_with(Fault::internal, "signed integer overflow", run_of(executable, 2)));
}

TEST(Executable, TheArenaHoldsOtherJunkBeforeEachRun) {
  const Compilation model = running("", {});
  const std::vector<Bytes> inputs = random_inputs(model.imported, 1);
  const std::vector<RunResult> results = Executable(model).run_each({inputs, inputs});
  EXPECT_NE(results[0].outputs, results[1].outputs);
}

TEST(Executable, AWarningFailsAStrictBuild) {
  const Compilation model = running("int forgotten;", {});
  EXPECT_TRUE(fails_with(Fault::internal, "forgotten",
                         [&] { const Executable executable(model, {.strict = true}); }));
}

class OnEachBoard : public testing::TestWithParam<const char*> {};

TEST_P(OnEachBoard, InstructionsAndStackAreCountedExactly) {
  const auto probe = [](int nops, int stack_bytes) {
    return running(
        fmt::format(
            R"(__asm__ volatile(".rept {0}\n nop\n .endr\n sub sp, #{1}\n str r0, [sp]\n add sp, #{1}");)",
            nops, stack_bytes),
        {});
  };
  const std::vector<Compilation> models = {probe(1, 8), probe(124, 408), probe(1, 1 << 16)};
  const Executable executable(models, {.machine = find_target(GetParam())});
  const std::vector<Bytes> inputs = random_inputs(one_layer(), 1);
  const RunCost less = executable.run(inputs, 0).cost.value();
  const RunCost more = executable.run(inputs, 1).cost.value();
  EXPECT_EQ(more.instructions - less.instructions, 123);
  EXPECT_EQ(more.stack_bytes - less.stack_bytes, 400);
  EXPECT_TRUE(fails_with(Fault::internal, "stack overflow", run_of(executable, 2)));
}

INSTANTIATE_TEST_SUITE_P(Executable, OnEachBoard, testing::Values("cortex-m4", "cortex-m55"));

}  // namespace
}  // namespace snugc
