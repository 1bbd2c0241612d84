// Sliding windows, against the model as given on each whole window.
#include <gtest/gtest.h>

#include <cmath>

#include "base/text.h"
#include "hop/front_end.h"
#include "hop/slide.h"
#include "hop/window.h"
#include "ops/interpreter.h"
#include "ops/scaling.h"
#include "rewrite/carry.h"
#include "run/executable.h"
#include "run/values.h"
#include "signals.h"
#include "simplify/simplify.h"
#include "support/cpus.h"
#include "support/faults.h"
#include "support/graph_builder.h"
#include "target/target_file.h"
#include "whole_windows.h"

namespace snugc {
namespace {

template <typename Op>
int64_t count_of(const Graph& graph) {
  return std::ranges::count_if(graph.nodes, [](const Node& node) { return is_one_of<Op>(node.op); });
}

int64_t macs_of(const Graph& graph) {
  int64_t macs = 0;
  for (const Node& node : graph.nodes) macs += count_macs(graph, node);
  return macs;
}

int64_t state_bytes(const Graph& graph) {
  int64_t bytes = 0;
  for (const State& state : graph.states) bytes += graph.tensors[state.before].size_bytes();
  return bytes;
}

TEST(Hop, RandomGraphsEqualTheWholeWindow) {
  int cheaper = 0, summed = 0;
  for (uint64_t seed = first_seed(); seed < first_seed() + 300; ++seed) {
    const auto [model, hop_rows] = random_windowed_model(seed);
    SCOPED_TRACE(fmt::format("seed {}, hop {}\n{}", seed, hop_rows, to_text(model)));
    const Graph windowed = with_window(model, hop_rows);
    const Runs hops = random_hops(windowed, seed);
    const Graph slid = slide_layers(simplify(windowed), std::array{0.0, 3.0, 20.0, 1e9}[seed % 4]);
    SCOPED_TRACE(to_text(slid));
    expect_equal(model, interpret_each(slid, hops),
                 on_whole_windows(model, windowed.window.value().axis, hops));
    if (HasFailure()) return;
    cheaper += 2 * macs_of(slid) < macs_of(model) ? 1 : 0;
    summed += count_of<StoredSum>(slid) > 0 ? 1 : 0;
  }
  RecordProperty("graphs", 300);
  EXPECT_GT(cheaper, 40);
  EXPECT_GT(summed, 0);
}

// The seeds differ from CPU to CPU.
void expect_exact_code(const std::string& cpu, uint64_t first, int count, const char* npu = "") {
  std::vector<Compilation> compilations;
  std::vector<Graph> models;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const auto [model, hop_rows] = random_windowed_model(seed);
    CompileOptions options{.target = load_target({.target = cpu, .npu = npu})};
    options.lowering.stream_inputs = seed % 4 == 1;
    options.planning.goal = seed % 2 == 0 ? PlanOptions::Goal::speed : PlanOptions::Goal::size;
    if (seed % 3 == 0 && *npu == 0) options.planning.random_seed = seed;
    compilations.push_back(compile(with_window(model, hop_rows), options));
    models.push_back(model);
  }
  const Executable executable(compilations,
                              {.strict = true, .sanitize = cpu == "portable", .flags = {"-O0"}});
  for (int index = 0; index < count; ++index) {
    const Graph& windowed = compilations[index].imported;
    SCOPED_TRACE(fmt::format("seed {}\n{}", first + index, to_text(compilations[index].graph)));
    const Runs hops = random_hops(windowed, index);
    Runs outputs;
    for (const RunResult& result : executable.run_each(hops, index)) outputs.push_back(result.outputs);
    expect_equal(models[index], outputs, on_whole_windows(models[index], windowed.window.value().axis, hops));
  }
}

TEST(Hop, GeneratedCodeEqualsTheWholeWindow) {
  expect_exact_code("portable", first_seed(), 16);
  uint64_t first = first_seed() + 16;
  for (const std::string& cpu : with_campaign_cpus({"cortex-m4", "cortex-m55"}))
    expect_exact_code(cpu, std::exchange(first, first + 6), 6);
  expect_exact_code("portable", first, 4, "ethos-u55-128");
  RecordProperty("graphs", static_cast<int>(first + 4 - first_seed()));
}

// Three convolutions of three taps.
struct WakeWord {
  std::optional<std::array<int, 4>> pads = no_pads;
  int64_t rows = 40;
  int64_t channels = 8;
  int stride = 1;  // of the first two
  bool has_mean = false;
};

Graph wake_word(const WakeWord& model = {}) {
  GraphBuilder b;
  TensorId x = b.input({1, model.rows, 1, model.channels});
  for (const int stride : {model.stride, model.stride, 1})
    x = b.conv(x, model.channels, {.size = {3, 1}, .stride = {stride, 1}, .pads = model.pads});
  return b.finish({model.has_mean ? b.mean(x, {1, 2}) : x});
}

TEST(Hop, EachLayerMakesOnlyItsNewRows) {
  const Graph slid = slide_layers(simplify(with_window(wake_word(), 2)), 1);
  EXPECT_EQ(macs_of(slid), 3 * 2 * (3 * 8 * 8));
  EXPECT_EQ(state_bytes(slid), (3 * 2 + 34) * 8);
}

TEST(Hop, RowsAtAPaddedStartAreMadeAgainWhereThatSavesMemory) {
  const Graph plain = simplify(with_window(wake_word({.pads = std::nullopt, .channels = 32}), 1));
  const Graph fast = slide_layers(plain, 0.01), lean = slide_layers(plain, 20);
  // Layer n has n spoiled rows at each end, and one new one. Making the first again takes 5 + 4 + 3.
  EXPECT_EQ(macs_of(fast), (3 + 5 + 7) * (3 * 32 * 32));
  EXPECT_EQ(macs_of(lean), (5 + 4 + 3 + 2 + 3 + 4) * (3 * 32 * 32));
  EXPECT_LT(state_bytes(lean), state_bytes(fast) * 3 / 5);
}

TEST(Hop, AMeanKeepsOnlyASumForEachHop) {
  const Graph model = wake_word({.rows = 410, .has_mean = true}), windowed = with_window(model, 50);
  const Graph slid = slide_layers(simplify(windowed), 20);
  // 404 rows are 8 hops and 4 rows.
  EXPECT_EQ(state_bytes(slid), 3 * 2 * 8 + (8 + 9) * 8 * 4);
  const Runs hops = random_hops(windowed, 1);
  for (const char* cpu : {"portable", "cortex-m4", "cortex-m55"}) {
    Runs outputs;
    const Compilation compilation = compile(windowed, {.target = find_target(cpu)});
    for (const RunResult& result : Executable(compilation).run_each(hops)) outputs.push_back(result.outputs);
    EXPECT_EQ(outputs, on_whole_windows(model, 1, hops)) << cpu;
  }
}

TEST(Hop, ABudgetKeepsFewerRows) {
  GraphBuilder b;
  const TensorId wide = b.conv(b.input({1, 60, 1, 2}), 64, {.size = {9, 1}, .pads = no_pads});
  const Graph model = b.finish({b.dense(b.reshape(wide, {1, int64_t{52} * 64}), 2)}),
              windowed = with_window(model, 1);
  CompileOptions options{.target = find_target("portable")};
  const Report roomy = report_of(compile(windowed, options));
  EXPECT_EQ(roomy.executed_macs, 64 * 18 + 2 * 52 * 64);
  options.planning.budget_bytes = roomy.ram_bytes() / 2;
  const Report tight = report_of(compile(windowed, options));
  EXPECT_EQ(tight.executed_macs, macs_of(model));
  EXPECT_EQ(tight.memories[0].persistent_bytes, 60 * 2);
}

TEST(Hop, AHopMustSuitTheStrides) {
  const Graph model = wake_word({.stride = 2});
  EXPECT_TRUE(fails_with(Fault::invalid,
                         "4, 8, 12, 16 and each further multiple of 4 up to 36; and 40, the whole",
                         [&] { compile(with_window(model, 6), {}); }));
  EXPECT_TRUE(fails_with(Fault::invalid, "has 40 rows", [&] { with_window(model, 44); }));
  EXPECT_TRUE(compile(with_window(model, 40), {}).graph.states.empty());
}

// Each frame's features are the sums of pairs of its 6 samples, and of the features before.
Graph leaky_front_end() {
  GraphBuilder b;
  const TensorId samples = b.input({1, 6}, DType::float32), earlier = b.input({3}, DType::float32);
  const TensorId sums =
      b.add_node(Reduce{Reduce::Kind::sum, {1}}, {b.reshape(samples, {3, 2})}, {3}, DType::float32);
  const TensorId features = b.add_node(Binary{}, {sums, earlier}, {3}, DType::float32);
  return carry_states(b.finish({features, b.reshape(features, {1, 3})}), {"1:1"});
}

TEST(FrontEnd, RunsOnEachFrameOfTheStream) {
  for (const bool is_time_last : {false, true}) {
    GraphBuilder b;
    TensorId x = b.input(is_time_last ? Shape{1, 3, 6} : Shape{1, 6, 3});
    if (is_time_last) x = b.transpose(x, {0, 2, 1});
    const Graph network = b.finish({b.conv(b.reshape(x, {1, 6, 1, 3}), 4, {.size = {3, 1}})});
    const Tensor& input = network.tensors[network.inputs[0]];
    for (const auto& [frames, step] : {std::pair(1, 6), {1, 4}, {2, 2}, {6, 4}}) {
      SCOPED_TRACE(fmt::format("{} frames, a step of {}, time last: {}", frames, step, is_time_last));
      const Graph joined = with_front_end(with_window(network, frames), leaky_front_end(), step);
      ASSERT_EQ(joined.tensors[joined.inputs[0]].shape, (Shape{1, int64_t{frames} * step}));
      Random random(1);
      std::vector<float> stream(6 - step), features(3);
      Runs samples, rows;
      for (int run = 0; run < 8; ++run) {
        Bytes hop(size_t{3} * frames);
        for (int frame = 0; frame < frames; ++frame) {
          for (int count = 0; count < step; ++count)
            stream.push_back(static_cast<float>(random.between(-8, 8)) / 64);
          for (int band = 0; band < 3; ++band) {
            features[band] += stream.end()[2 * band - 6] + stream.end()[2 * band - 5];
            const float stored = std::round(features[band] / input.quantization.scale()) +
                                 static_cast<float>(input.quantization.zero_point);
            hop[is_time_last ? band * frames + frame : frame * 3 + band] =
                static_cast<int8_t>(std::clamp(stored, -128.0F, 127.0F));
          }
        }
        rows.push_back({hop});
        samples.push_back(
            {owned_constant(std::vector(stream.end() - int64_t{frames} * step, stream.end())).all_bytes()});
      }
      const Runs expected = on_whole_windows(network, is_time_last ? 2 : 1, rows);
      EXPECT_EQ(interpret_each(joined, samples), expected);
      if (is_time_last != (frames == 2)) continue;
      Runs outputs;
      const Compilation compilation = compile(joined, {.target = find_target("portable")});
      for (const RunResult& result : Executable(compilation, {.flags = {"-O0"}}).run_each(samples))
        outputs.push_back(result.outputs);
      EXPECT_EQ(outputs, expected);
    }
  }
}

TEST(FrontEnd, OneThatDoesNotFitIsRefused) {
  EXPECT_TRUE(fails_with(Fault::invalid,
                         "gives float32 3, and no number of those makes the model's input, int8 1x40x1x8",
                         [] { with_front_end(wake_word(), leaky_front_end(), {}); }));
  EXPECT_TRUE(fails_with(Fault::invalid, "--frame-step 7 is more than",
                         [] { with_front_end(wake_word({.rows = 30}), leaky_front_end(), 7); }));
}

}  // namespace
}  // namespace snugc
