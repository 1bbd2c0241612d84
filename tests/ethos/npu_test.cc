// Generated C gives the interpreter's bytes on the simulated NPU. bench/npu.py runs the first test on many
// more graphs through SNUGC_FIRST_SEED, and has another simulator judge the files that SNUGC_NPU_FILES gets.
#include <gtest/gtest.h>

#include <cstdlib>

#include "base/text.h"
#include "formats/formats.h"
#include "ops/interpreter.h"
#include "random_network.h"
#include "run/executable.h"
#include "support/faults.h"
#include "support/graph_builder.h"
#include "support/networks.h"
#include "support/random_graph.h"
#include "support/random_layers.h"
#include "target/target_file.h"
#include "verify/verify.h"

namespace snugc {
namespace {

CompileOptions options_for(const std::string& npu, const std::string& mode = "",
                           const std::string& cpu = "portable") {
  return {.target = load_target({.target = cpu, .memory_mode = mode, .npu = npu})};
}

// Every size, memory mode and way of planning.
CompileOptions random_options(uint64_t seed) {
  Random random(seed);
  const std::string npu = ethos::npu_names()[seed % 6];
  const bool is_dedicated = npu.starts_with("ethos-u65") && random.one_in(2);
  CompileOptions options = options_for(npu, is_dedicated       ? "Dedicated_Sram"
                                            : random.one_in(5) ? "Sram_Only"
                                                               : "");
  options.lowering.stream_inputs = random.one_in(4);
  options.planning.preserve_inputs = random.one_in(6);
  options.planning.free_tiles = !random.one_in(5);
  options.planning.cascades = !random.one_in(12);
  options.planning.goal = random.pick({PlanOptions::Goal::size, PlanOptions::Goal::speed});
  if (!random.one_in(4)) options.planning.random_seed = seed;
  if (is_dedicated && random.one_in(3)) options.lowering.most_near_bytes = 1000;
  return options;
}

void expect_exact(const std::vector<Compilation>& models, uint64_t seed, int runs = 1) {
  const bool sanitizes =
      std::getenv("SNUGC_NO_SANITIZERS") == nullptr && !models[0].options.target.cpu->board;
  const Executable executable(models, {.strict = true, .sanitize = sanitizes, .flags = {"-O0"}});
  for (int index = 0; index < std::ssize(models); ++index) {
    const Graph& graph = models[index].imported;
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed + index, to_text(graph)));
    std::vector<std::vector<Bytes>> inputs(runs);
    for (int run = 0; run < runs; ++run) inputs[run] = random_inputs(graph, seed + index + run);
    std::vector<std::vector<Bytes>> outputs;
    EXPECT_NO_THROW(for (const RunResult& result
                         : executable.run_each(inputs, index)) outputs.push_back(result.outputs));
    EXPECT_TRUE(outputs == interpret_each(graph, inputs));
  }
}

// As SEED/net.tflite, beside the inputs and what they must give.
void write_for_another_judge(const Compilation& model, uint64_t seed, const std::filesystem::path& all) {
  CompileOptions options = model.options;
  options.lowering.stream_inputs = false;
  const std::filesystem::path folder = all / std::to_string(seed);
  try {
    write_npu_tflite(model.imported, {}, options, folder);
  } catch (const Error& error) {
    if (error.fault() == Fault::unsupported) return;
    throw;
  }
  const auto write = [&](const char* side, const std::vector<Bytes>& tensors) {
    for (size_t index = 0; index < tensors.size(); ++index)
      write_file(folder / fmt::format("{}{}.bin", side, index),
                 std::string(tensors[index].begin(), tensors[index].end()));
  };
  const std::vector<Bytes> inputs = random_inputs(model.imported, seed);
  write("in", inputs);
  write("out", interpret(model.imported, inputs));
}

bool has_floats(const Graph& graph) {
  return std::ranges::any_of(graph.tensors,
                             [](const Tensor& tensor) { return tensor.type == DType::float32; });
}

// Layers of floats need not be exact, and never reach the NPU.
Graph graph_for(uint64_t seed) {
  if (seed % 5 == 4) return random_graph(seed);
  if (Graph layers = seed % 5 == 3 ? random_layers(seed) : Graph{};
      !layers.nodes.empty() && !has_floats(layers))
    return layers;
  return random_npu_network(seed);
}

TEST(Npu, EqualsTheInterpreterOnRandomGraphs) {
  const char* const files = std::getenv("SNUGC_NPU_FILES");
  const uint64_t count = files == nullptr ? 24 : 100;
  std::vector<Compilation> models;
  int called = 0;
  for (uint64_t seed = first_seed(); seed < first_seed() + count; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const Compilation& model = models.emplace_back(compile(graph_for(seed), random_options(seed)));
    called += model.plan.payloads.empty() ? 0 : 1;
    if (files != nullptr) write_for_another_judge(model, seed, files);
  }
  EXPECT_GT(called, count * 3 / 4);
  expect_exact(models, first_seed());
}

// The NPU makes this mean as one row, and the CPU's sums would be fourteen.
TEST(Npu, AMeanOverTheBatchIsExactUnderAnyPlan) {
  GraphBuilder b;
  const Graph graph = b.finish({b.mean(b.input({1, 14, 3, 12}), {0})});
  std::vector<Compilation> models;
  for (uint64_t seed = 1; seed <= 8; ++seed) {
    CompileOptions options = options_for("ethos-u55-128", "");
    options.planning.random_seed = seed;
    models.push_back(compile(graph, options));
  }
  expect_exact(models, 1);
  expect_exact({compile(graph_for(1649), random_options(1649))}, 1649);
}

TEST(Npu, SharesAPlanWithHeliumKernels) {
  CompileOptions options = options_for("ethos-u55-128", "", "cortex-m55");
  options.lowering.stream_inputs = true;
  GraphBuilder b;
  TensorId x = b.conv(b.input({1, 24, 9, 3}), 16, {.size = {3, 3}});
  x = b.depthwise(b.conv(x, 16, {.size = {3, 3}, .stride = {1, 4}}), {.size = {3, 3}});
  const std::vector<Compilation> models = {compile(b.finish({b.mean(b.conv(x, 128), {1, 2})}), options)};
  const Report report = report_of(models[0]);
  EXPECT_TRUE(report.operators[0].runs_on_npu);
  EXPECT_EQ(report.operators[1].why_not_npu, "its stride is above 3");
  EXPECT_EQ(report.operators[4].why_not_npu, "the CPU folds it a row at a time, which takes less RAM");
  expect_exact(models, 1);
}

TEST(Npu, CarriesStateBetweenRuns) {
  GraphBuilder b;
  const TensorId history = b.input({1, 6, 1, 16});
  const TensorId window = b.concat({history, b.conv(b.input({1, 2, 1, 5}), 16)}, 1);
  const TensorId next = b.slice(window, {0, 2, 0, 0}, {1, 6, 1, 16});
  Graph graph = b.finish({b.conv(window, 4, {.size = {8, 1}, .pads = no_pads})});
  graph.inputs.erase(graph.inputs.begin());
  graph.states = {{history, next, filled_constant(96, {7})}};
  expect_exact({compile(graph, options_for("ethos-u55-64")),
                compile(graph, options_for("ethos-u65-256", "Dedicated_Sram"))},
               1, 4);
}

TEST(Npu, BudgetsBuySpeed) {
  const Graph graph = mobile_network(48);
  CompileOptions options = options_for("ethos-u55-128");
  const Compilation least = compile(graph, options);
  const int64_t least_bytes = least.plan.memories[arena_memory].bytes;
  EXPECT_LT(least_bytes, report_of(least).layerwise_bytes / 2);
  options.planning.budget_bytes = least_bytes;
  EXPECT_NO_THROW(compile(graph, options));
  options.planning.budget_bytes = 2 * least_bytes;
  EXPECT_LT(total_cycles(compile(graph, options).plan), total_cycles(least.plan));
  options.planning.budget_bytes = least_bytes / 2;
  EXPECT_TRUE(fails_with(Fault::does_not_fit, fmt::format("--ram {}", least_bytes),
                         [&] { compile(graph, options); }));
}

TEST(Npu, SpillsWhatDedicatedSramCannotHold) {
  CompileOptions options = options_for("ethos-u65-256", "Dedicated_Sram");
  options.planning.budget_bytes = 512;
  const std::vector<Compilation> models = {compile(mobile_network(16), options)};
  EXPECT_LE(models[0].plan.memories[arena_memory].bytes, 512);
  expect_exact(models, 1);
}

TEST(Npu, KeepsToVelasTilesWhenAsked) {
  const Graph graph = convolution_chain({1, 24, 8, 16}, 4);
  CompileOptions options = options_for("ethos-u55-128");
  options.planning.free_tiles = false;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    options.planning.random_seed = seed;
    EXPECT_FALSE(report_of(compile(seed < 4 ? graph : random_npu_network(seed), options))
                     .npu.value()
                     .has_untried_tiles)
        << seed;
  }
  options.planning.free_tiles = true;
  options.planning.band_rows = 1;
  EXPECT_TRUE(report_of(compile(convolution_chain({1, 24, 8, 5}, 4), options)).npu.value().has_untried_tiles);
}

class Verifier : public testing::Test {
 protected:
  static Compilation in_single_rows() {
    CompileOptions options = options_for("ethos-u55-128");
    options.planning.band_rows = 1;
    GraphBuilder b;
    TensorId x = b.input({1, 12, 4, 1});
    for (const int channels : {16, 16, 1}) x = b.conv(x, channels, {.size = {3, 3}});
    return compile(b.finish({x}), options);
  }

  // Gives value 1 bands of this height, in room of their own.
  void move_rows(int64_t band_rows, int64_t skipped_bytes) {
    Storage& storage = c.plan.storage[ValueId{1}].value();
    storage = {arena_memory, {12, band_rows}};
    for (int64_t band = 0; band < 12 / band_rows; ++band)
      storage.band_offsets_bytes.push_back((band + 1) * 65536 + skipped_bytes);
    c.plan.memories[arena_memory].bytes = 1 << 20;
  }

  testing::AssertionResult is_rejected(std::string_view reason) const {
    return fails_with(Fault::internal, reason, [&] { verify(c.program, c.plan); });
  }

  Compilation c = in_single_rows();
};

TEST_F(Verifier, AWindowInThreeRuns) {
  move_rows(2, 0);
  EXPECT_NO_THROW(verify(c.program, c.plan));
  move_rows(1, 0);
  EXPECT_TRUE(is_rejected("more than two runs"));
}

TEST_F(Verifier, BricksOffTheirAlignment) {
  move_rows(2, 8);
  EXPECT_TRUE(is_rejected("misaligned"));
}

TEST_F(Verifier, BricksForTheCpu) {
  c.program.tasks[TaskId{1}].kernels[0].routine.reset();
  c.plan.copies.clear();
  for (std::optional<Binding>& binding : c.plan.bindings) binding.value().copy.reset();
  EXPECT_TRUE(is_rejected("the CPU is given bricks"));
}

}  // namespace
}  // namespace snugc
