// Every candidate kernel of every target, called in several ways, against the interpreter.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "bench.h"
#include "float_layers.h"
#include "lower/lower.h"
#include "ops/elements.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "sample_layers.h"
#include "support/cpus.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

// Row by row as at a plan's peak; all at once; and in calls that straddle bands.
std::vector<Calling> usual_callings(int64_t rows) {
  if (rows == 1) return {{}};
  return {{.call_rows = 1, .band_rows = 1},
          {.call_rows = rows},
          {.call_rows = 3, .band_rows = 5, .skew_rows = 2},
          {.call_rows = 8, .band_rows = 12}};
}

std::map<TensorId, Bytes> every_tensor(const Graph& graph, const std::vector<Bytes>& given) {
  std::map<TensorId, Bytes> tensors;
  std::vector<Bytes> inputs = given.empty() ? random_inputs(graph, 1) : given;
  // Floats that no integer can hold, and ties for a scale of 1/32.
  const Bytes awkward = owned_constant(std::vector{NAN, INFINITY, -INFINITY, -1e30F, 0x1p-6F, -0x1p-6F,
                                                   -0x3p-6F, 0x1.fffffep-7F})
                            .elements<uint8_t>();
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (given.empty() && graph.tensors[graph.inputs[index]].type == DType::float32)
      std::copy_n(awkward.begin(), std::min(awkward.size(), inputs[index].size()), inputs[index].begin());
    tensors[graph.inputs[index]] = inputs[index];
  }
  interpret(graph, inputs, [&](TensorId id, const Bytes& bytes) { tensors[id] = bytes; });
  return tensors;
}

// What a mean or a pool over one whole image or the last axis gathers, which the interpreter does not keep.
Bytes channel_totals(const Bytes& image, const Graph& graph, const Node& node) {
  const DType type = graph.input(node).type;
  const int64_t channels = element_count(graph.output(node).shape), depth = graph.input(node).shape.back();
  const int64_t neighbours = depth / graph.output(node).shape.back();  // that go into one total
  const auto* pool = std::get_if<Pool>(&node.op);
  const bool takes_maximum = pool != nullptr && pool->kind == Pool::Kind::max;
  std::vector<int32_t> totals(channels, takes_maximum ? limits_of(type).min : 0);
  for (int64_t at = 0; at < std::ssize(image) / element_bytes(type); ++at) {
    const auto value = static_cast<int32_t>(integer_at(image, type, at));
    int32_t& total = totals[at / neighbours % channels];
    total = takes_maximum ? std::max(total, value) : total + value;
  }
  return owned_constant(totals).elements<uint8_t>();
}

std::vector<Trial> trials_of(const Graph& graph, const std::string& target, const LowerOptions& options = {},
                             const std::vector<Bytes>& inputs = {}) {
  const std::map<TensorId, Bytes> tensors = every_tensor(graph, inputs);
  const Program program = lower(graph, find_target(target), options);
  std::vector<Trial> trials;
  for (const Task& task : program.tasks) {
    const Node& node = graph.nodes[task.nodes.front()];
    const auto bytes_of = [&](ValueId id) {
      const std::optional<TensorId> tensor = program.values[id].tensor;
      return tensor ? tensors.at(*tensor) : channel_totals(tensors.at(node.inputs[0]), graph, node);
    };
    Trial trial{.name = graph.output(node).name,
                .expected = bytes_of(task.output),
                .rows = program.rows_of(task),
                .accumulates = task.fold > 1};
    for (const Operand& input : task.inputs)
      trial.inputs.push_back({bytes_of(input.value), input.row_bytes, input.reach});
    for (const Kernel& kernel : task.kernels) {
      trial.kernel = kernel;
      trial.callings = usual_callings(trial.rows);
      for (int index = 0; kernel.in_place && index < std::ssize(trial.inputs); ++index) {
        if (trial.inputs[index].bytes.size() != trial.expected.size()) continue;
        trial.callings.push_back({.call_rows = 1, .band_rows = 1, .overwritten_input = index});
        trial.callings.push_back({.call_rows = 4, .overwritten_input = index});
      }
      if (kernel.alignment.row_bytes > word_bytes)
        trial.callings.push_back({.call_rows = 2, .band_rows = 1, .skew_rows = 1, .is_word_aligned = true});
      trials.push_back(trial);
    }
  }
  return trials;
}

// The interpreter has no partial sums, so these are worked out here.
std::vector<Trial> partial_dense_trials(const std::string& target) {
  const KernelLookup lookup{find_cpu(target).backends, find_cpu(target).prices};
  Random random(2);
  std::vector<Trial> trials;
  for (const PartialDenseLayer& layer : partial_dense_layers()) {
    Bytes input(int64_t{layer.rows} * layer.row_depth);
    for (uint8_t& byte : input) byte = random.one_in(4) ? 0x80 : random.below(256);
    const auto weights = layer.weights.elements<int8_t>();
    std::vector<int32_t> sums(layer.outputs);
    for (size_t at = 0; at < weights.size(); ++at) {
      sums[at / input.size()] += weights[at] * static_cast<int8_t>(input[at % input.size()]);
    }
    for (const Kernel& kernel : lookup.find(layer)) {
      trials.push_back(
          {.name = fmt::format("partial dense {}x{} to {}", layer.rows, layer.row_depth, layer.outputs),
           .kernel = kernel,
           .inputs = {{input, layer.row_depth, [](Range same) { return same; }}},
           .expected = owned_constant(sums).elements<uint8_t>(),
           .rows = layer.rows,
           .accumulates = true,
           .callings = usual_callings(layer.rows)});
    }
  }
  return trials;
}

// Half of the 1 KiB that a model may use. The rest belongs to the loop that calls the kernels.
constexpr int64_t most_stack_bytes = 512;
// A driver that calls such kernels as its stages takes this much of that rest.
constexpr int64_t most_driver_stack_bytes = 96;
// Clang's frames for the portable kernels are larger than GCC's.
constexpr int64_t most_clang_stack_bytes = 576;

// An updatable kernel's wrapper copies its parameters and its call.
constexpr int64_t most_wrapper_stack_bytes = 224;

// Long sums of floats have a function between their driver and its tiles.
constexpr int64_t most_blocks_stack_bytes = 160;
// With no FPU, a tile's sums are on the stack too, below the frames of the library's arithmetic.
constexpr int64_t most_soft_float_stack_bytes = 160;

void expect_exact(const std::vector<Trial>& trials, Toolchain toolchain, int64_t wrapper_stack_bytes = 0) {
  if (std::getenv("SNUGC_INLINE_ASSEMBLY") != nullptr && toolchain.target.starts_with("cortex"))
    toolchain.inlines_assembly = true;
  const std::vector<Outcome> outcomes = run_trials(trials, toolchain);
  ASSERT_FALSE(outcomes.empty());
  for (const Outcome& outcome : outcomes) {
    EXPECT_EQ(outcome.wrong_bytes, 0) << outcome.name;
    if (toolchain.optimization == "-O2" && !runs_as_process(find_cpu(toolchain.target))) {
      const bool has_stages = outcome.name.find(" phases;") != std::string::npos;
      const int64_t most_bytes = toolchain.uses_clang ? most_clang_stack_bytes : most_stack_bytes;
      EXPECT_LE(outcome.stack_bytes,
                most_bytes + wrapper_stack_bytes + (has_stages ? most_driver_stack_bytes : 0))
          << outcome.name;
    }
  }
}

class Sweep : public testing::TestWithParam<std::string> {
 protected:
  static void sweep(const Graph& graph) { expect_exact(trials_of(graph, GetParam()), {GetParam()}); }
};

TEST_P(Sweep, Pointwise) { sweep(pointwise_layers()); }
TEST_P(Sweep, Conv) { sweep(conv_layers()); }
TEST_P(Sweep, Depthwise) { sweep(depthwise_layers()); }
TEST_P(Sweep, Signals) { sweep(signal_layers()); }
TEST_P(Sweep, Add) { sweep(add_layers()); }
TEST_P(Sweep, MultiplyAndBroadcast) { sweep(broadcast_layers()); }
TEST_P(Sweep, Pools) { sweep(pool_layers()); }
TEST_P(Sweep, Conversions) { sweep(conversion_layers()); }
TEST_P(Sweep, Upsampling) { sweep(upsampling_layers()); }
TEST_P(Sweep, MatMul) { sweep(matmul_layers()); }
TEST_P(Sweep, Vectors) { sweep(vector_layers()); }
TEST_P(Sweep, Spread) { sweep(spread_layers()); }
TEST_P(Sweep, Extremes) { sweep(extreme_layers()); }
TEST_P(Sweep, Ties) { sweep(tie_layers()); }
TEST_P(Sweep, SlopesAndMoves) { sweep(slope_and_move_layers()); }
TEST_P(Sweep, WeightsWithZeroPoints) { sweep(offset_layers()); }
TEST_P(Sweep, Updatable) {
  expect_exact(trials_of(extreme_layers(), GetParam(), {.updatable = true}), {GetParam()},
               most_wrapper_stack_bytes);
}
TEST_P(Sweep, PartialDense) { expect_exact(partial_dense_trials(GetParam()), {GetParam()}); }

TEST_P(Sweep, Floats) {
  const Cpu& cpu = find_cpu(GetParam());
  const bool has_no_fpu = cpu.board && KernelLookup{cpu.backends}.float_unit() == FloatUnit::none;
  const Graph graph = float_layers();
  expect_exact(trials_of(graph, GetParam(), {}, coarse_inputs(graph)), {GetParam()},
               most_blocks_stack_bytes + (has_no_fpu ? most_soft_float_stack_bytes : 0));
}

TEST_P(Sweep, CatchesAReadBeyondTheWeights) {
  Trial trial = partial_dense_trials(GetParam()).back();
  Bytes weights = trial.kernel.weights.elements<uint8_t>();
  weights.resize(weights.size() - 32);
  trial.kernel.weights = owned_constant(std::move(weights));
  EXPECT_THAT([&] { run_trials({trial}, {GetParam()}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("did not finish")));
}

// The full sweeps of these CPUs are a campaign.
class ShortSweep : public Sweep {};

TEST_P(ShortSweep, SomeOfEachKind) {
  constexpr size_t trials_of_each_graph = 6;
  std::vector<Trial> trials = {partial_dense_trials(GetParam()).back()};
  for (const Graph& graph :
       {pointwise_layers(), conv_layers(), depthwise_layers(), signal_layers(), add_layers(),
        broadcast_layers(), pool_layers(), extreme_layers(), tie_layers()}) {
    const std::vector<Trial> all = trials_of(graph, GetParam());
    for (size_t index = 0; index < all.size(); index += all.size() / trials_of_each_graph + 1)
      trials.push_back(all[index]);
  }
  expect_exact(trials, {GetParam()});
}

class Int16Sweep : public Sweep {};

TEST_P(Int16Sweep, Products) { sweep(int16_product_layers()); }
TEST_P(Int16Sweep, Elementwise) { sweep(int16_elementwise_layers()); }

TEST_P(Int16Sweep, DenseRows) {
  const Compilation model =
      compile(int16_dense_rows_layers(),
              {.target = find_target(GetParam()), .planning = {.goal = PlanOptions::Goal::speed}});
  EXPECT_EQ(std::ranges::count_if(model.program.tasks, [](const Task& task) { return task.fold > 1; }), 12);
  const std::vector<Bytes> inputs = random_inputs(model.imported, 1);
  EXPECT_EQ(Executable(model, {}).run(inputs).outputs, interpret(model.imported, inputs));
}

// This one CPU has the kernels of both instruction sets.
TEST(Int16Kernels, BuildWithClang) {
  for (const Graph& graph : {int16_product_layers(), int16_elementwise_layers()})
    expect_exact(trials_of(graph, "cortex-m55"), {.target = "cortex-m55", .uses_clang = true});
}

TEST(PortableSweep, FiltersTooDeepForTiles) {
  GraphBuilder builder;
  const TensorId output = builder.dense(builder.input({1, 1 << 17}), 9, {});
  expect_exact(trials_of(builder.finish({output}), "portable"), {"portable"});
}

// The portable kernels are the tuned sets' fallback, so their costs are those of a Cortex-M4.
TEST(PortableSweep, EstimatesTheInstructionsOfTypicalLayers) {
  for (const Outcome& outcome : run_trials(trials_of(typical_layers(), "portable"), {"cortex-m4"})) {
    const auto measured = static_cast<double>(outcome.instructions);
    EXPECT_EQ(outcome.wrong_bytes, 0) << outcome.name;
    EXPECT_LE(outcome.stack_bytes, most_stack_bytes) << outcome.name;
    EXPECT_NEAR(static_cast<double>(outcome.estimated_instructions), measured, 0.1 * measured)
        << outcome.name;
  }
}

// All in one build, since the vector headers are slow to compile.
void sweep_host(bool uses_avx2) {
  std::vector<Trial> trials = partial_dense_trials("host");
  for (const Graph& graph : {pointwise_layers(), conv_layers(), depthwise_layers(), signal_layers(),
                             add_layers(), extreme_layers(), tie_layers()}) {
    for (Trial& trial : trials_of(graph, "host")) trials.push_back(std::move(trial));
  }
  expect_exact(trials, {.target = "host", .optimization = "-O1", .uses_avx2 = uses_avx2});
}

TEST(HostSweep, Plain) { sweep_host(false); }

#ifdef __x86_64__
TEST(HostSweep, Avx2) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this CPU has no AVX2";
  sweep_host(true);
}
#endif

TEST(Alignment, CatchesAMisalignedHeliumAccess) {
  Trial trial = trials_of(tie_layers(), "cortex-m55").at(1);
  Source source = *trial.kernel.source;
  source.definitions = fmt::format(
      "void snug_shifted(const {0}_params *p, const snug_call *call) {{\n"
      "  snug_call shifted = *call;\n  shifted.weights += 2;\n  {0}(p, &shifted);\n}}\n",
      trial.kernel.function);
  source.declarations = fmt::format(
      "typedef {}_params snug_shifted_params;\n"
      "void snug_shifted(const snug_shifted_params *p, const snug_call *call);\n",
      trial.kernel.function);
  trial.kernel.source = std::make_shared<Source>(source);
  trial.kernel.function = "snug_shifted";
  trial.kernel.weights = joined_constant({owned_constant(Bytes(2)), trial.kernel.weights});
  EXPECT_EQ(run_trials({trial}, {.target = "cortex-m55", .checks_alignment = false}).at(0).wrong_bytes, 0);
  EXPECT_THAT([&] { run_trials({trial}, {"cortex-m55"}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("CFSR 0x01000000")));
}

// An LDM would fault on any Cortex-M. This is an LDR, which faults only if the trap is on.
TEST(Alignment, BoardsTrapWhereTheirCpusWould) {
  Trial trial = partial_dense_trials("portable").front();
  Source source = {.name = "unaligned", .needs = {trial.kernel.source}};
  source.declarations = fmt::format(
      "typedef {}_params snug_unaligned_params;\n"
      "void snug_unaligned(const snug_unaligned_params *p, const snug_call *call);\n",
      trial.kernel.function);
  source.definitions = fmt::format(
      "void snug_unaligned(const snug_unaligned_params *p, const snug_call *call) {{\n"
      "  const char *address = (const char *)call + 1;\n"
      "  __asm__ volatile(\"ldr %0, [%0]\" : \"+l\"(address));\n  {}(p, call);\n}}\n",
      trial.kernel.function);
  trial.kernel.source = std::make_shared<Source>(source);
  trial.kernel.function = "snug_unaligned";
  EXPECT_EQ(run_trials({trial}, {"cortex-m3"}).at(0).wrong_bytes, 0);
  for (const char* target : {"cortex-m0plus", "cortex-m23"}) {
    EXPECT_THAT([&] { run_trials({trial}, {target}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("CFSR 0x01000000")));
  }
}

class Tuned : public testing::TestWithParam<std::string> {};

std::vector<Trial> short_trials(const std::string& target) {
  std::vector<Trial> trials = {partial_dense_trials(target).back()};
  for (const Graph& graph : {extreme_layers(), one_of_every_other_kind()}) {
    for (Trial& trial : trials_of(graph, target)) trials.push_back(std::move(trial));
  }
  for (Trial& trial : trials) trial.callings.resize(1);
  return trials;
}

// GCC at -O0 is the likeliest to put code of its own in a naked function.
TEST(InlineAssembly, IsExactWithEachCompiler) {
  for (const char* target : {"cortex-m0plus", "cortex-m4", "cortex-m55"}) {
    const std::vector<Trial> trials = short_trials(target);
    Toolchain toolchain = {.target = target, .optimization = "-O0", .inlines_assembly = true};
    expect_exact(trials, toolchain);
    toolchain.uses_clang = true;
    expect_exact(trials, toolchain);
    toolchain.poses_as_iar = true;
    expect_exact(trials, toolchain);
  }
}

TEST_P(Tuned, BuildsWithBothCompilersAtEachOptimisation) {
  const std::vector<Trial> trials = short_trials(GetParam());
  for (const bool uses_clang : {false, true}) {
    for (const char* optimization : {"-O0", "-Os", "-O2", "-O3"}) {
      if (!uses_clang && optimization == Toolchain().optimization) continue;  // as every other test builds
      SCOPED_TRACE(fmt::format("{} {}", uses_clang ? "clang" : "GCC", optimization));
      expect_exact(trials, {GetParam(), uses_clang, optimization});
    }
  }
}

TEST(Attention, BuildsWithClang) {
  for (const char* target : {"cortex-m4", "cortex-m55"}) {
    std::vector<Trial> trials;
    for (const Graph& graph : {matmul_layers(), vector_layers(), spread_layers()}) {
      for (Trial& trial : trials_of(graph, target)) trials.push_back(std::move(trial));
    }
    for (Trial& trial : trials) trial.callings.resize(1);
    expect_exact(trials, {.target = target, .uses_clang = true});
  }
}

TEST_P(Tuned, OffersOrdinaryLayersALeanKernel) {
  for (const Graph& graph : {pointwise_layers(), typical_layers()}) {
    for (const Task& task : lower(graph, find_target(GetParam()), {}).tasks) {
      const Node& node = graph.nodes[task.nodes.front()];
      EXPECT_LE(task.kernels.front().scratch_bytes, 256) << graph.output(node).name;
    }
  }
}

std::string target_name(const testing::TestParamInfo<std::string>& info) {
  return replace_all(info.param, "-", "_");
}

// The bench's files are little-endian. A big-endian CPU has portable's kernels, and runs them in whole
// graphs.
std::vector<std::string> little_endian(std::vector<std::string> names) {
  std::erase_if(names, [](const std::string& name) { return find_cpu(name).is_big_endian; });
  return names;
}

INSTANTIATE_TEST_SUITE_P(Kernels, Sweep,
                         testing::ValuesIn(little_endian(with_campaign_cpus(cpus_with_own_kernels()))),
                         target_name);
INSTANTIATE_TEST_SUITE_P(Kernels, ShortSweep, testing::ValuesIn(little_endian(cpus_in_processes())),
                         target_name);
INSTANTIATE_TEST_SUITE_P(Kernels, Int16Sweep, testing::ValuesIn(cpus_with_int16_kernels()), target_name);
INSTANTIATE_TEST_SUITE_P(Kernels, Tuned, testing::ValuesIn(cpus_with_own_kernels(true)), target_name);

}  // namespace
}  // namespace snugc
