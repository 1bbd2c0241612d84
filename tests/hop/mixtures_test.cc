// Random graphs under random mixtures of a CPU, an NPU, a hop, budgets and streams. bench/campaign.py runs
// many rounds of it, each of which takes the next CPU.
#include <gtest/gtest.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "hop/window.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "signals.h"
#include "support/coarse_layers.h"
#include "support/graph_builder.h"
#include "support/networks.h"
#include "support/random.h"
#include "support/random_graph.h"
#include "target/target_file.h"
#include "whole_windows.h"

namespace snugc {
namespace {

CompileOptions random_options(const std::string& cpu, Random& random) {
  const bool has_npu = (cpu == "portable" || cpu == "cortex-m55" || cpu == "cortex-m33") && random.one_in(2);
  const char* npu = has_npu ? random.pick({"ethos-u55-32", "ethos-u55-256", "ethos-u65-256"}) : "";
  CompileOptions options{.target = load_target({.target = cpu, .npu = npu})};
  options.lowering.stream_inputs = random.one_in(3);
  options.lowering.stream_outputs = random.one_in(5);
  options.planning.goal = random.pick({PlanOptions::Goal::size, PlanOptions::Goal::speed});
  options.weights.in_file = !has_npu && random.one_in(4);
  return options;
}

// Under budgets a little below what it takes without them, if those can be met.
Compilation squeezed(const Graph& graph, CompileOptions options, Random& random) {
  Compilation usual = compile(graph, options);
  const Report report = report_of(usual);
  if (!random.one_in(3)) options.flash_budget_bytes = report.flash_bytes * random.between(75, 99) / 100;
  if (random.one_in(3)) options.planning.budget_bytes = report.ram_bytes() * random.between(80, 150) / 100;
  try {
    Compilation lean = compile(graph, options);
    EXPECT_LE(report_of(lean).flash_bytes, options.flash_budget_bytes.value_or(INT64_MAX));
    EXPECT_LE(report_of(lean).memories[0].bytes, options.planning.budget_bytes.value_or(INT64_MAX));
    return lean;
  } catch (const Error& error) {
    if (error.fault() != Fault::does_not_fit) throw;
    return usual;
  }
}

TEST(Mixtures, AreExact) {
  constexpr uint64_t round_seeds = 1000;
  const std::string& cpu = all_cpus()[(first_seed() / round_seeds + 1) % all_cpus().size()].name;
  const int count = first_seed() == 0 ? 8 : 40;
  std::vector<Compilation> compilations;
  std::vector<Graph> models;
  for (uint64_t seed = first_seed(); seed < first_seed() + count; ++seed) {
    SCOPED_TRACE(fmt::format("seed {} on {}", seed, cpu));
    Random random(seed);
    const auto [windowed, hop_rows] = random_windowed_model(seed);
    const bool hops = seed % 2 == 0;
    const Graph& model = models.emplace_back(
        hops ? windowed : random.pick({random_graph, random_image_network, random_coarse_layers})(seed));
    compilations.push_back(
        squeezed(hops ? with_window(model, hop_rows) : model, random_options(cpu, random), random));
  }
  const Executable executable(compilations, {.strict = true, .flags = {"-O0"}});
  std::map<std::string, int> counts = {{"graphs", count}};
  for (int index = 0; index < count; ++index) {
    const Compilation& compilation = compilations[index];
    const Graph& graph = compilation.imported;
    SCOPED_TRACE(fmt::format("seed {} on {}\n{}", first_seed() + index, cpu, to_text(graph)));
    const Runs inputs = graph.window ? random_hops(graph, index) : Runs{random_inputs(graph, index)};
    Runs outputs;
    for (const RunResult& result : executable.run_each(inputs, index)) outputs.push_back(result.outputs);
    expect_equal(models[index], outputs,
                 graph.window ? on_whole_windows(models[index], graph.window->axis, inputs)
                              : interpret_each(graph, inputs));
    counts["within_flash_budgets"] += compilation.options.flash_budget_bytes ? 1 : 0;
    counts["on_npus"] += compilation.plan.payloads.empty() ? 0 : 1;
  }
  for (const auto& [name, number] : counts) RecordProperty(name, number);
}

}  // namespace
}  // namespace snugc
