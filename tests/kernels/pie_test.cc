// The ESP32-S3's kernels at the edges of what they prove, and the strictness of the model that they run on.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "bench.h"
#include "emit/footprint.h"
#include "kernels/backend.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "run/xtensa.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

Kernels kernels_of(const Layer& layer) {
  const Cpu& cpu = find_cpu("esp32s3");
  return KernelLookup{cpu.backends, cpu.prices}.find(layer);
}

// Each row is `taps` pixels of 16 channels, and makes one. All of its weights are equal.
ConvLayer filter(int taps, int8_t weight, Multiplier multiplier, int64_t bias = 0) {
  constexpr int channels = 16, rows = 256;
  ConvLayer layer;
  layer.kind = ConvLayer::Kind::depthwise;
  layer.input = {rows, taps, channels};
  layer.output = {rows, 1, channels};
  layer.window.x.size = taps;
  layer.weights = owned_constant(std::vector<int8_t>(size_t{channels} * taps, weight));
  layer.bias.assign(channels, bias);
  layer.multipliers.assign(channels, multiplier);
  return layer;
}

// Row r has the value r - 128 throughout, so the sums reach both of their ends.
Trial trial_of(const ConvLayer& layer, const Kernel& kernel) {
  Trial trial = {
      .name = "filter", .kernel = kernel, .rows = layer.output.height, .callings = {{.call_rows = 64}}};
  Bytes input;
  for (int value = -128; value < 128; ++value) {
    input.insert(input.end(), layer.input.row_bytes(), static_cast<uint8_t>(value));
    const int64_t sum =
        layer.bias[0] + int64_t{value} * layer.weights.elements<int8_t>()[0] * layer.window.x.size;
    for (const Multiplier multiplier : layer.multipliers)
      trial.expected.push_back(std::clamp(rescale(static_cast<int32_t>(sum), multiplier), -128, 127) & 255);
  }
  trial.inputs = {{input, layer.input.row_bytes(), [](Range same) { return same; }}};
  return trial;
}

std::vector<int8_t> identity(size_t channels) {
  std::vector<int8_t> weights(channels * channels);
  for (size_t index = 0; index < channels; ++index) weights[index * (channels + 1)] = 1;
  return weights;
}

constexpr Multiplier small = {1500000000, -12};

TEST(Pie, IsExactAtTheEndsOfItsSumsAndMultipliers) {
  std::vector<Trial> trials;
  // 32 products of -128 and -128 are 2^19, which is one too many for a lane. Twice 31 go in two parts.
  for (const auto& [taps, backend] : {std::pair{31, "pie "}, {32, "pie "}, {62, "pie "}, {63, "portable "}}) {
    const ConvLayer layer = filter(taps, -128, small);
    trials.push_back(trial_of(layer, kernels_of(layer).front()));
    EXPECT_THAT(trials.back().kernel.name, StartsWith(backend));
  }
  // One rounding, as ONNX has.
  const ConvLayer once = filter(9, 100, {1 << 21, 0});
  trials.push_back(trial_of(once, kernels_of(once).front()));
  EXPECT_THAT(trials.back().kernel.name, StartsWith("pie "));
  // Channels that round once, twice and after a shift to the left, in one layer.
  for (const Multiplier other : {Multiplier{1 << 21, 0}, Multiplier{1200000000, 2}}) {
    ConvLayer mixed = filter(1, 1, {1 << 30, -1}, 3);
    mixed.multipliers.back() = other;
    for (const auto kind : {ConvLayer::Kind::depthwise, ConvLayer::Kind::ordinary}) {
      if (kind == ConvLayer::Kind::ordinary) mixed.weights = owned_constant(identity(mixed.output.channels));
      mixed.kind = kind;
      trials.push_back(trial_of(mixed, kernels_of(mixed).front()));
      EXPECT_THAT(trials.back().kernel.name, StartsWith("pie "));
    }
  }
  // Channels that training has left with one value, or with two.
  for (const int64_t bias : {int64_t{1} << 30, -(int64_t{81} << 24), int64_t{81} << 24}) {
    const ConvLayer layer = filter(9, 100, {1 << 30, -24}, bias);
    trials.push_back(trial_of(layer, kernels_of(layer).front()));
    EXPECT_THAT(trials.back().kernel.name, StartsWith("pie "));
    EXPECT_EQ(trials.back().expected.front() == trials.back().expected.back(), bias == 1 << 30);
  }
  for (const Outcome& outcome : run_trials(trials, {"esp32s3"}))
    EXPECT_EQ(outcome.wrong_bytes, 0) << outcome.name;
}

TEST(PieModel, EndsARunThatSaturates) {
  const ConvLayer layer = filter(32, -128, small);
  Kernel kernel = kernels_of(filter(32, -127, small)).front();
  Bytes weights = kernel.weights.elements<uint8_t>();
  std::ranges::replace(weights, static_cast<uint8_t>(-127), static_cast<uint8_t>(-128));
  kernel.weights = owned_constant(weights);
  EXPECT_THAT([&] { run_trials({trial_of(layer, kernel)}, {"esp32s3"}); },
              ThrowsMessage<Error>(HasSubstr("would have saturated")));
}

TEST(PieModel, EndsARunThatMisalignsAVector) {
  const ConvLayer layer = filter(3, 1, small);
  Kernel kernel = kernels_of(layer).front();
  kernel.weights_alignment_bytes = word_bytes;
  kernel.weights = joined_constant({kernel.weights, owned_constant(Bytes(word_bytes))});
  EXPECT_THAT([&] { run_trials({trial_of(layer, kernel)}, {"esp32s3"}); },
              ThrowsMessage<Error>(HasSubstr("misaligned address")));
}

TEST(PieModel, RefusesOperandsThatTheChipLacks) {
  const auto convert = [](const std::string& line) {
    for_xtensa_emulator({{"a.S", line + "\n.size f, 3\n"}});
  };
  EXPECT_NO_THROW(convert("ee.vld.128.ip q7, a15, -2048"));
  for (const char* operands : {"q8, a2, 0", "q0, a2, 8", "q0, a2, 2048", "q0, a2", "a2, q0, 0"})
    EXPECT_THROW(convert(fmt::format("ee.vld.128.ip {}", operands)), Error) << operands;
}

// Patches of one vector, of as many as the registers hold, and too long for a loop; in place and gathered.
Graph layers_of_every_form() {
  GraphBuilder b;
  std::vector<TensorId> outputs;
  for (const int channels : {8, 16, 37, 112, 128, 464}) {
    const TensorId x = b.input({1, 3, 5, channels});
    const TensorId y = b.depthwise(x, {.size = {3, channels == 16 ? 5 : 3}, .activation = Activation::relu6});
    outputs.insert(
        outputs.end(),
        {b.conv(x, 3), b.conv(x, 2, {.size = {2, 3}, .activation = Activation::relu}),
         b.conv(y, 2, {.stride = {2, 2}}), b.add(x, y), b.binary(Binary::Kind::mul, x, y),
         b.pool(Pool::Kind::max, x, {.size = {2, 2}}), b.pool(Pool::Kind::average, x, {.size = {2, 3}})});
  }
  outputs.push_back(b.dense(b.input({2, 2160}), 3));
  // Random filters of this size could pass a lane.
  for (const int channels : {32, 21})
    outputs.push_back(b.depthwise(b.input({1, 4, 9, channels}), {.size = {7, 8}}));
  return b.finish(outputs);
}

// The caller's buffers are aligned only to words, and so is this memory.
TEST(Pie, IsExactWithAnyAlignmentAndWithCopiedWeights) {
  const Graph graph = layers_of_every_form();
  CompileOptions options = {.target = find_target("esp32s3"), .planning = {.goal = PlanOptions::Goal::speed}};
  std::vector<Compilation> models = {compile(graph, options)};
  options.planning.external_io = true;
  options.target = find_target("esp32s3-psram");
  options.target.hierarchy.memories.front().alignment_bytes = word_bytes;
  models.push_back(compile(graph, options));
  EXPECT_GT(models.back().plan.copies.size(), 0U);

  const std::vector<Bytes> inputs = random_inputs(graph, 1);
  const Executable executable(models, {.strict = true});
  for (int index = 0; index < std::ssize(models); ++index) {
    const Compilation& model = models[index];
    for (const TaskId task : running_tasks(model.plan))
      EXPECT_THAT(kernel_of(model.program, model.plan, task)->name, StartsWith("pie "));
    const RunResult result = executable.run(inputs, index);
    EXPECT_EQ(result.outputs, interpret(graph, inputs));
    EXPECT_LE(result.cost.value().stack_bytes, footprint_of(model.module()).stack_bytes);
  }
}

}  // namespace
}  // namespace snugc
