// The promise itself: generated C gives the interpreter's bytes, whatever the plan, in an arena of
// exactly the reported size that starts full of junk. bench/campaign.py runs these on many more graphs,
// through SNUGC_FIRST_SEED, SNUGC_LOCAL_TARGET and SNUGC_NO_SANITIZERS.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <set>

#include "base/text.h"
#include "kernels/coded.h"
#include "ops/elements.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "simplify/simplify.h"
#include "support/coarse_layers.h"
#include "support/cpus.h"
#include "support/faults.h"
#include "support/networks.h"
#include "support/random.h"
#include "support/random_functions.h"
#include "support/random_graph.h"
#include "support/random_layers.h"
#include "support/random_signals.h"

namespace snugc {
namespace {

// That these few graphs reach what they are there for. Any other few might not.
void expect_reached(bool is_reached, std::string_view what) {
  EXPECT_TRUE(is_reached || first_seed() != 0) << what;
}

// Floats may differ by `tolerance`, as a share of 1 or more, and one NaN is as good as another.
bool are_close(DType type, const Bytes& actual, const Bytes& expected, float tolerance) {
  if (type != DType::float32 || actual.size() != expected.size()) return actual == expected;
  for (int64_t index = 0; index < std::ssize(actual) / 4; ++index) {
    const auto a = element_at<float>(actual, index), b = element_at<float>(expected, index);
    const bool is_near = std::isfinite(b) && std::abs(a - b) <= tolerance * std::max(std::abs(b), 1.0F);
    if (a != b && !is_near && !(std::isnan(a) && std::isnan(b))) return false;
  }
  return true;
}

// Compilations that are built as one program.
class Batch {
 public:
  explicit Batch(std::string_view target) {
    const char* local = std::getenv("SNUGC_LOCAL_TARGET");
    target_ = find_target(target == "portable" && local != nullptr ? local : target);
  }

  bool is_big_endian() const { return target_.cpu->is_big_endian; }
  void run_on(std::string_view machine) { machine_ = find_target(machine); }
  Hierarchy& hierarchy() { return target_.hierarchy; }
  std::optional<double>& clock_hz() { return target_.clock_hz; }

  bool fits(const Graph& graph, CompileOptions options) const {
    options.target = target_;
    return !fails_with(Fault::does_not_fit, "", [&] { compile(graph, options); });
  }

  const Compilation& add(const Graph& graph, uint64_t seed, CompileOptions options, const std::string& plan) {
    labels_.push_back(fmt::format("seed {}, {}", seed, plan));
    SCOPED_TRACE(labels_.back());
    options.target = target_;
    seeds_.push_back(seed);
    return compilations_.emplace_back(compile(graph, options));
  }

  // On random inputs, unless some are given.
  void expect_exact(std::optional<float> float_tolerance = {}, const std::vector<Bytes>& given = {}) const {
    const bool sanitizes = std::getenv("SNUGC_NO_SANITIZERS") == nullptr;
    // Where there is no tolerance, floats too must have the interpreter's bits.
    std::vector<std::string> flags = {"-O0"};
    if (float_tolerance.value_or(0) == 0) flags.emplace_back("-DSNUGC_EXACT_FLOATS");
    // GCC for IBM Z would keep a float's terms as doubles.
    if (machine_.value_or(target_).cpu->is_big_endian && flags.size() > 1)
      flags.emplace_back("-fexcess-precision=fast");
    const Executable executable(compilations_,
                                {.strict = true, .sanitize = sanitizes, .flags = flags, .machine = machine_});
    testing::Test::RecordProperty("graphs", static_cast<int>(std::set(seeds_.begin(), seeds_.end()).size()));
    for (int index = 0; index < std::ssize(compilations_); ++index) {
      const Graph& graph = compilations_[index].imported;
      SCOPED_TRACE(labels_[index] + "\n" + to_text(graph));
      const std::vector<Bytes> inputs = given.empty() ? random_inputs(graph, seeds_[index]) : given;
      RunResult result;
      ASSERT_NO_THROW(result = executable.run(inputs, index));
      const std::vector<Bytes> expected = interpret(graph, inputs);
      for (size_t output = 0; output < expected.size(); ++output) {
        const Bytes& actual = result.outputs.at(output);
        const DType type = graph.tensors[graph.outputs[output]].type;
        EXPECT_TRUE(float_tolerance ? are_close(type, actual, expected[output], *float_tolerance)
                                    : actual == expected[output])
            << "output " << output;
      }
    }
  }

 private:
  Target target_;
  std::optional<Target> machine_;
  std::vector<Compilation> compilations_;
  std::vector<std::string> labels_;
  std::vector<uint64_t> seeds_;
};

// Goes through every way of passing inputs and outputs.
CompileOptions interface_for(uint64_t seed) {
  CompileOptions options;
  options.lowering.stream_inputs = seed % 2 == 1;
  options.planning.preserve_inputs = seed % 5 == 3;
  options.planning.external_io = seed % 7 == 4;
  return options;
}

int64_t tallest_task_rows(const Compilation& compilation) {
  int64_t rows = 1;
  for (const Task& task : compilation.program.tasks) rows = std::max(rows, compilation.program.rows_of(task));
  return rows;
}

TEST(GeneratedC, EqualsTheInterpreterAtEveryBandHeight) {
  Batch batch("portable");
  for (uint64_t seed = first_seed(); seed < first_seed() + 4; ++seed) {
    const Graph graph = random_graph(seed);
    CompileOptions options = interface_for(seed);
    for (int64_t rows = 1, tallest = 1; rows <= tallest; ++rows) {
      options.planning.band_rows = rows;
      tallest = tallest_task_rows(batch.add(graph, seed, options, fmt::format("bands of {}", rows)));
    }
  }
  batch.expect_exact();
}

TEST(GeneratedC, EqualsTheInterpreterUnderEveryGoal) {
  Batch batch("portable");
  for (uint64_t seed = first_seed() + 100; seed < first_seed() + 160; ++seed) {
    CompileOptions options = interface_for(seed);
    options.planning.goal = seed % 3 == 1 ? PlanOptions::Goal::speed : PlanOptions::Goal::size;
    options.planning.cascades = seed % 9 != 2;
    batch.add(random_graph(seed), seed, options, "searched");
  }
  batch.expect_exact();
}

TEST(GeneratedC, QuantisesPlanesInOneKernelAtEveryTieAndExtreme) {
  std::vector<float> reals{NAN, INFINITY, -INFINITY, 3e38F, -3e38F, -0x1.8p22F, -0x1.8p23F, 1e-40F, -0.0F};
  for (int quarter = -1200; std::ssize(reals) < int64_t{3} * 20 * 41; ++quarter)
    reals.push_back(static_cast<float>(quarter) / 8);
  Batch batch("portable");
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const DType type = seed < 6 ? DType::int8 : DType::uint8;
    const int32_t zero_point = std::array{-128, 6, 127}[seed % 3] + (type == DType::uint8 ? 128 : 0);
    GraphBuilder b;
    const TensorId x = b.input({1, 3, 20, 41}, DType::float32);
    const TensorId y =
        b.add_node(Convert{seed % 4 < 2}, {x}, b.shape(x), type, Quantization{{0.5F}, zero_point});
    const Program& program =
        batch.add(b.finish({b.transpose(y, {0, 2, 3, 1})}), seed, interface_for(seed), "").program;
    EXPECT_EQ(program.tasks[TaskId{program.tasks.size() - 1}].kernels[0].name, "portable quantize_planes");
  }
  batch.expect_exact({}, {owned_constant(reals).elements<uint8_t>()});
}

// Long enough to have a steady state, with layers that halve the rows, overwrite their input or read far
// back.
Graph random_signal_network(uint64_t seed) {
  Random random(seed);
  GraphBuilder b(seed);
  TensorId x = b.conv(b.input({1, random.between(90, 300), 1, 2}), 5);
  for (int layers = random.between(2, 4); layers > 0; --layers) {
    const int stride = random.one_in(3) ? 2 : 1, dilation = stride == 1 ? random.between(1, 6) : 1;
    const TensorId y = b.conv(x, 5, {.size = {3, 1}, .stride = {stride, 1}, .dilation = {dilation, 1}});
    x = stride == 1 && random.one_in(2) ? b.add(x, y) : b.unary(Unary::Kind::tanh, y);
  }
  return b.finish({x});
}

TEST(GeneratedC, FollowsThePeriodsOfStepsAndBands) {
  Batch batch("portable");
  int step_periods = 0, band_periods = 0;
  for (uint64_t seed = first_seed() + 700; seed < first_seed() + 708; ++seed) {
    CompileOptions options = interface_for(seed);
    options.planning.random_seed = 2 * seed + 1;
    const Plan& plan = batch.add(random_signal_network(seed), seed, options, "random plan").plan;
    step_periods += plan.periods.empty() ? 0 : 1;
    for (const std::optional<Storage>& storage : plan.storage)
      band_periods += storage && storage->period_bands > 0 ? 1 : 0;
  }
  expect_reached(step_periods > 4 && band_periods > 4, "periods");
  batch.expect_exact();
}

TEST(GeneratedC, SpreadsRowsOverTheOutputsPlanes) {
  Batch batch("portable");
  for (uint64_t seed = 0; seed < 4; ++seed) {
    GraphBuilder b(seed);
    TensorId x = b.conv(b.input({1, 9, seed < 2 ? 7 : 1, 2}), seed % 2 == 0 ? 3 : 10);
    if (seed == 3) x = b.reshape(x, {1, 9, 10});
    if (seed % 2 == 1) x = b.convert(x, DType::float32);
    x = b.transpose(x, seed == 3 ? std::vector{0, 2, 1} : std::vector{0, 3, 1, 2});
    CompileOptions options = interface_for(seed);
    options.planning.band_rows = 1 + seed;
    const Program& program = batch.add(b.finish({x}), seed, options, "planes").program;
    EXPECT_EQ(program.tasks[TaskId{program.tasks.size() - 1}].fold, 9);
  }
  batch.expect_exact();
}

class OnEveryTarget : public testing::TestWithParam<std::string> {};
// Cores that share back ends differ only in their assembly, which the kernels' own tests sweep.
class OnEveryCore : public OnEveryTarget {};

TEST_P(OnEveryCore, RandomPlansOfRandomGraphsAreExact) {
  Batch batch(GetParam());
  for (uint64_t seed = first_seed() + 200; seed < first_seed() + 240; ++seed) {
    CompileOptions options = interface_for(seed);
    options.planning.random_seed = seed;
    batch.add(random_graph(seed), seed, options, "random plan");
  }
  batch.expect_exact();
}

// The other tests take these CPUs in a campaign.
class InAProcess : public OnEveryTarget {};

TEST_P(InAProcess, AFewRandomGraphsAreExact) {
  Batch batch(GetParam());
  for (uint64_t seed = first_seed() + 802; seed < first_seed() + 808; ++seed) {
    CompileOptions options = interface_for(seed);
    options.planning.random_seed = seed;
    batch.add(std::array{random_graph, random_image_network, random_layers}[seed % 3](seed), seed, options,
              "random plan");
  }
  const uint64_t seed = first_seed() + std::string_view(GetParam()).size();
  batch.add(random_signals(seed), seed, interface_for(seed), "signals");
  batch.expect_exact();
}

TEST_P(OnEveryTarget, LayersOfEveryTypeAreExact) {
  Batch batch(GetParam());
  int fused_tasks = 0;
  // Few of these plans fuse, and which do depends on how many kernels a target offers. It draws until one
  // does.
  for (uint64_t seed = first_seed() + 400; seed < first_seed() + (fused_tasks > 0 ? 442 : 520); ++seed) {
    CompileOptions options = interface_for(seed / 7);
    options.planning.random_seed = seed;
    const Compilation& compilation = batch.add(random_layers(seed), seed, options, "random plan");
    for (const TaskId id : running_tasks(compilation.plan))
      fused_tasks += compilation.program.tasks[id].nodes.size() > 1 ? 1 : 0;
  }
  expect_reached(fused_tasks > 0, "a fused block");
  batch.expect_exact();
}

TEST_P(OnEveryTarget, CodedWeightsAreExact) {
  Batch batch(GetParam());
  std::set<uint64_t> shrunk;
  for (uint64_t seed = first_seed() + 600; seed < first_seed() + 600 + 2 * coarse_layers_period; ++seed) {
    CompileOptions options = interface_for(seed / coarse_layers_period);
    options.planning.random_seed = 5 * seed + 1;
    const Compilation& compilation = batch.add(random_coarse_layers(seed), seed, options, "random plan");
    for (const TaskId id : running_tasks(compilation.plan)) {
      const Kernel* kernel = kernel_of(compilation.program, compilation.plan, id);
      if (kernel && has_coded_weights(*kernel)) shrunk.insert(seed % coarse_layers_period);
    }
  }
  expect_reached(shrunk.size() >= 3, "weights that are unpacked");
  batch.expect_exact();
}

// Its vectors ignore the low bits of an address, and these weights are read from scratch.
TEST(GeneratedC, UnpacksWeightsWhereAnEsp32s3CanReadThem) {
  Batch batch("esp32s3");
  constexpr uint64_t seed = 401'604;
  CompileOptions options = interface_for(seed / coarse_layers_period);
  options.planning.random_seed = 5 * seed + 1;
  const Compilation& compilation = batch.add(random_coarse_layers(seed), seed, options, "random plan");
  EXPECT_TRUE(std::ranges::any_of(running_tasks(compilation.plan), [&](TaskId id) {
    const Kernel* kernel = kernel_of(compilation.program, compilation.plan, id);
    return kernel && has_coded_weights(*kernel);
  }));
  batch.expect_exact();
}

// The kernels are the same everywhere, so each target takes a third of them. A board's libm is not the
// host's.
TEST_P(OnEveryTarget, FunctionsOfEveryTypeAreExact) {
  Batch batch(GetParam());
  const std::string_view target = GetParam();
  const bool is_host = target == "portable";
  const uint64_t first = first_seed() + (is_host ? 0 : target == "cortex-m4" ? 1 : 2);
  for (uint64_t seed = first; seed < first_seed() + random_function_period; seed += 3) {
    CompileOptions options = interface_for(seed);
    options.planning.random_seed = seed;
    batch.add(random_functions(seed), seed, options, "random plan");
  }
  batch.expect_exact(is_host ? 0 : 1e-6F);
}

TEST_P(OnEveryTarget, SignalsAreExact) {
  Batch batch(GetParam());
  std::set<std::string> functions;
  const uint64_t first = first_seed() + 900 + std::string_view(GetParam()).size() * 4;
  for (uint64_t seed = first; seed < first + 4; ++seed) {
    CompileOptions options = interface_for(seed);
    options.planning.random_seed = seed;
    for (const Task& task : batch.add(random_signals(seed), seed, options, "random plan").program.tasks) {
      for (const Kernel& kernel : task.kernels) functions.insert(kernel.function);
    }
  }
  // A CPU with vectors may be faster without bands.
  for (const char* function : {"snug_float_bands", "snug_int8_bands"})
    expect_reached(functions.contains(function) || find_cpu(GetParam()).vectorises_loops, function);
  batch.expect_exact();
}

TEST_P(OnEveryTarget, FusedRemadeAndStripedLayersAreExact) {
  Batch batch(GetParam());
  std::set<std::string> seen;
  for (uint64_t seed = first_seed() + 300; seed < first_seed() + 340; ++seed) {
    CompileOptions options = interface_for(seed * seed / 3);
    options.planning.random_seed = seed;
    const Compilation& compilation = batch.add(random_image_network(seed), seed, options, "random plan");
    for (const TaskId id : running_tasks(compilation.plan)) {
      const Task& task = compilation.program.tasks[id];
      const Value& output = compilation.program.values[task.output];
      if (task.nodes.size() > 1) seen.insert(task.recomputes ? "recomputed halo" : "saved rows");
      if (output.serves) seen.insert(output.tensor ? "remade value" : "strip");
    }
  }
  for (const char* maker : {"recomputed halo", "remade value", "saved rows", "strip"})
    expect_reached(seen.contains(maker), maker);
  batch.expect_exact();
}

// The harness spoils a copy's destination at its start, and fills it only at its wait.
TEST_P(OnEveryTarget, PlansAcrossMemoriesAreExactWithTheLatestCopyEngine) {
  Batch batch(GetParam());
  size_t copies = 0;
  int spilled = 0;
  const uint64_t first = first_seed() + 500 + std::string_view(GetParam()).size() * 16;
  for (uint64_t seed = first; seed < first + 16; ++seed) {
    Random random(seed);
    batch.hierarchy() = {{{"near", false, random.between(16, 6000), 8, 0, 0, 4 << random.below(5)},
                          {"middle", false, random.between(16, 3000), 1, 10, 10},
                          {"far", false, {}, 0.5, 40, 40},
                          {"flash", true, {}, 0.05, 200}},
                         !random.one_in(4)};
    CompileOptions options = interface_for(seed);
    options.planning.goal = seed % 4 == 0 ? PlanOptions::Goal::size : PlanOptions::Goal::speed;
    if (seed % 5 == 0) options.planning.random_seed = seed;
    options.weights.in_file = seed % 3 == 0;
    const Graph graph = seed % 2 == 0 ? random_graph(seed) : random_image_network(seed);
    // A random plan gets one try, and the gaps between its buffers may overfill a memory.
    if (options.planning.random_seed && !batch.fits(graph, options)) options.planning.random_seed.reset();
    const Plan& plan = batch.add(graph, seed, options, "three memories").plan;
    copies += plan.copies.size();
    spilled += plan.memories[writable_memories(plan).back()].bytes > 0 ? 1 : 0;
  }
  expect_reached(copies > 5, "copies of weights");
  expect_reached(spilled > 2, "the far memory");
  batch.expect_exact();
}

// The harness lands each row as early as the plan allows, so any other use of its place spoils the result.
TEST(GeneratedC, KeepsPaceWithASensorAndSendsItsOutputs) {
  Batch batch("portable");
  batch.clock_hz() = 1e6;
  int backlogs = 0, sent = 0;
  for (uint64_t seed = first_seed() + 900; seed < first_seed() + 909; ++seed) {
    const Graph graph = std::array{random_graph, random_image_network, random_signal_network}[seed % 3](seed);
    batch.hierarchy() = {};
    if (seed % 4 == 0)
      batch.hierarchy().memories = {
          {"near", false, 1000}, {"far", false, {}, 0.1}, {"flash", true, {}, 0.05}};
    CompileOptions options = interface_for(2 * seed + 1);
    options.lowering.stream_outputs = true;
    if (seed % 5 != 0) options.planning.random_seed = seed;
    const Program program = lower(simplify(graph), find_target("portable"), options.lowering);
    if (std::ranges::any_of(program.tasks, &Task::receives_input))
      options.lowering.line_rate_hz = 10 << seed % 7 * 2;
    const Report report = report_of(batch.add(graph, seed, options, "paced"));
    sent += report.outputs[0].row_axis ? 1 : 0;
    if (!report.pace) continue;
    const PortReport& input = report.inputs[report.pace->input];
    const int64_t held_rows = report.pace->fifo_bytes * input.rows / input.tensor.size_bytes();
    backlogs += held_rows > 4 && held_rows < input.rows ? 1 : 0;
  }
  expect_reached(backlogs > 1 && sent > 3, "FIFOs and streamed outputs");
  batch.expect_exact();
}

// Other weights and another quantisation. Equal quantisations stay equal, and those that an operator
// prescribes stay as they are.
Graph retrained(Graph graph) {
  int exponent = 0;
  const auto stays = [&](const Quantization& quantization) {
    return quantization.scales.empty() || std::frexp(quantization.scales[0], &exponent) == 0.5F;
  };
  for (Node& node : graph.nodes) {
    auto* pad = std::get_if<Pad>(&node.op);
    if (pad != nullptr && pad->fill.size() == 1 && !stays(graph.output(node).quantization)) pad->fill[0] ^= 5;
  }
  std::set<TensorId> weights;
  for (const Node& node : graph.nodes) {
    if (count_macs(graph, node) > 0 && graph.input(node, 1).constant) weights.insert(node.inputs[1]);
  }
  for (const TensorId id : graph.tensors.ids()) {
    Tensor& tensor = graph.tensors[id];
    if (weights.contains(id)) {
      Bytes bytes = tensor.constant.value().elements<uint8_t>();
      std::ranges::rotate(bytes, bytes.begin() + element_bytes(tensor.type));
      std::fill_n(bytes.begin(), bytes.size() / tensor.shape[0], 0);
      tensor.constant = owned_constant(bytes);
    }
    Quantization& quantization = tensor.quantization;
    if (stays(quantization)) continue;
    for (float& scale : quantization.scales) scale *= 1 + std::frexp(scale, &exponent) / 8;
    if (!tensor.constant && tensor.type == DType::int8) quantization.zero_point ^= 5;
  }
  return graph;
}

std::string code_of(const Compilation& compilation) {
  std::string code;
  for (const GeneratedFile& file : emit_c(compilation.module()))
    code += file.name == "net.weights" ? "" : text_of(file);
  return code;
}

TEST_P(OnEveryTarget, UpdatableCodeDependsOnTheArchitectureAlone) {
  Batch batch(GetParam());
  const uint64_t first = first_seed() + 700 + std::string_view(GetParam()).size() * 20;
  for (uint64_t seed = first; seed < first + 20; ++seed) {
    const Graph graph =
        std::array{random_graph, random_graph, random_image_network, random_layers}[seed % 4](seed);
    CompileOptions options = interface_for(seed);
    options.weights = {.in_file = true, .updatable = true};
    options.planning.random_seed = seed;
    const Compilation& second = batch.add(retrained(graph), seed, options, "retrained");
    EXPECT_EQ(code_of(compile(graph, second.options)), code_of(second)) << "seed " << seed;
  }
  batch.expect_exact();
}

// With weights that DLFLOAT16 holds exactly, only the order of a sum can differ.
TEST(GeneratedC, ReadsStickifiedWeights) {
  Batch batch("portable");
  std::set<std::string> layouts;
  for (uint64_t seed = first_seed(), count = 0; count < 24; ++seed) {
    Graph graph = random_layers(seed);
    if (graph.tensors[graph.inputs[0]].type != DType::float32) continue;
    for (Tensor& tensor : graph.tensors) {
      if (!tensor.constant || tensor.type != DType::float32) continue;
      std::vector<uint32_t> bits = tensor.constant->elements<uint32_t>();
      for (uint32_t& word : bits) word &= 0xFFFFC000;
      tensor.constant = owned_constant(bits);
    }
    CompileOptions options = interface_for(seed);
    options.lowering.weight_layout = WeightLayout::zdnn;
    options.weights.in_file = true;
    options.planning.random_seed = seed;
    for (const ConstantReport& constant : report_of(batch.add(graph, seed, options, "sticks")).constants) {
      layouts.insert(constant.layout);
      EXPECT_TRUE(constant.layout == "native" || constant.offset_bytes % 4096 == 0);
    }
    ++count;
  }
  for (const char* layout : {"1D", "2D", "HWCK"}) expect_reached(layouts.contains(layout), layout);
  batch.expect_exact(1e-4F);
}

// The same files as for a little-endian CPU, but for a file of weights.
TEST(GeneratedC, IsExactOnABigEndianCpu) {
  const auto add_each = [](Batch& batch, Graph (*draw)(uint64_t), uint64_t first, uint64_t count,
                           uint64_t step) {
    for (uint64_t seed = first_seed() + first; seed < first_seed() + first + count * step; seed += step) {
      CompileOptions options = interface_for(seed);
      options.planning.random_seed = 5 * seed + 1;
      options.weights.in_file = options.weights.updatable = batch.is_big_endian();
      batch.add(draw(seed), seed, options, "big-endian");
    }
  };
  for (const std::string_view target : {"portable", "host", "s390x"}) {
    SCOPED_TRACE(target);
    Batch batch(target);
    batch.run_on("s390x");
    add_each(batch, random_graph, target.size(), 4, 10);
    if (target != "host") add_each(batch, random_layers, target.size(), 14, 1);
    if (target == "portable") {
      add_each(batch, random_coarse_layers, 0, coarse_layers_period, 1);
      add_each(batch, random_signals, 0, 3, 1);
    }
    batch.expect_exact();
  }
  Batch functions("portable");
  functions.run_on("s390x");
  add_each(functions, random_functions, first_seed() / 1000 % 6, 5, 6);
  functions.expect_exact(1e-6F);  // its libm is not the host's
}

std::vector<std::string> cpus_with_own_backends() {
  std::vector<std::string> names = cpus_with_own_kernels();
  const auto repeats =
      std::ranges::unique(names, {}, [](const std::string& name) { return find_cpu(name).backends; });
  names.erase(repeats.begin(), repeats.end());
  return names;
}

INSTANTIATE_TEST_SUITE_P(GeneratedC, OnEveryCore,
                         testing::ValuesIn(with_campaign_cpus(cpus_with_own_kernels())),
                         [](const auto& test) { return replace_all(test.param, "-", "_"); });
INSTANTIATE_TEST_SUITE_P(GeneratedC, InAProcess, testing::ValuesIn(cpus_in_processes()),
                         [](const auto& test) { return replace_all(test.param, "-", "_"); });
INSTANTIATE_TEST_SUITE_P(GeneratedC, OnEveryTarget,
                         testing::ValuesIn(with_campaign_cpus(cpus_with_own_backends())),
                         [](const auto& test) { return replace_all(test.param, "-", "_"); });

}  // namespace
}  // namespace snugc
