// The float kernels of each CPU, optimised, on buffers of exactly their tensors' sizes.
#include <gtest/gtest.h>

#include <cmath>

#include "ops/elements.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

// Layers that share nothing, with channels and pixels below, at and above every tile.
Graph tile_sweep() {
  GraphBuilder b;
  std::vector<TensorId> outputs;
  const auto add = [&](const Operator& op, const Shape& input, const Shape& weights, const Shape& output) {
    outputs.push_back(b.add_node(op,
                                 {b.input(input, DType::float32), b.constant(weights, DType::float32),
                                  b.constant({output.back()}, DType::float32)},
                                 output, DType::float32));
  };
  const WindowAxis same{3, 1, 1, 1};
  int64_t turn = 0;
  for (const int64_t channels : {1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 41}) {
    const int64_t width = 1 + turn++ % 5;
    const Activation activation = turn % 2 == 0 ? Activation::none : Activation::relu6;
    const Shape image{1, 2, width, channels};
    add(Conv{{same, same}, activation}, {1, 2, width, 3}, {channels, 3, 3, 3}, image);
    add(DepthwiseConv{{same, same}, activation}, image, {1, 3, 3, channels}, image);
    add(Dense{activation}, {width, 5}, {channels, 5}, {width, channels});
  }
  return b.finish(outputs);
}

struct Variant {
  const char* name;
  const char* target;
  std::vector<std::string> flags;
  float tolerance = 0;
};

class FloatKernels : public testing::TestWithParam<Variant> {};

TEST_P(FloatKernels, MatchTheInterpreterAroundEveryTile) {
  const Graph graph = tile_sweep();
  CompileOptions options;
  options.target = find_target(GetParam().target);
  options.planning.external_io = true;
  options.planning.cascades = false;
  const std::vector<Compilation> models = {compile(graph, options)};
  const Executable executable(models, {.strict = true, .sanitize = true, .flags = GetParam().flags});

  // A NaN must pass through the activations, and spoil no other output.
  std::vector<Bytes> inputs = random_inputs(graph, 1);
  for (size_t index = 0; index < inputs.size(); index += 4) std::fill_n(inputs[index].begin(), 4, 0xff);
  const RunResult result = executable.run(inputs, 0);
  const std::vector<Bytes> expected = interpret(graph, inputs);
  for (size_t index = 0; index < expected.size(); ++index) {
    for (int64_t at = 0; at < std::ssize(expected[index]) / 4; ++at) {
      const auto wanted = element_at<float>(expected[index], at),
                 made = element_at<float>(result.outputs[index], at);
      ASSERT_TRUE(std::isnan(wanted) ? std::isnan(made) : std::abs(made - wanted) <= GetParam().tolerance)
          << "output " << index << ", element " << at << ": " << made << ", not " << wanted;
    }
  }
  if (result.cost) {
    // The run function also keeps the address of each of the caller's buffers.
    EXPECT_LE(result.cost->stack_bytes - 4 * std::ssize(inputs) - 4 * std::ssize(expected), 1024);
  }
}

// Fusing skips 27 roundings of products up to 16, and moves those of sums up to 128: under 3e-4 in all.
INSTANTIATE_TEST_SUITE_P(
    OnEveryTarget, FloatKernels,
    testing::Values(Variant{"host_exact", "host", {"-march=native", "-DSNUGC_EXACT_FLOATS"}},
                    Variant{"host_unfused", "host"}, Variant{"host", "host", {"-march=native"}, 3e-4F},
                    Variant{"cortex_m4", "cortex-m4"},
                    Variant{"cortex_m4_without_fpu", "cortex-m4", {"-U__ARM_FP"}},
                    Variant{"cortex_m7", "cortex-m7", {}, 3e-4F},
                    Variant{"cortex_m55", "cortex-m55", {}, 3e-4F},
                    Variant{"cortex_m55_in_plain_c", "cortex-m55", {"-U__ARM_FEATURE_MVE"}}),
    [](const auto& test) { return test.param.name; });

TEST(FloatLayers, PackTheSameWeightsInAnyPieces) {
  const Compilation compilation = compile(tile_sweep(), {});
  for (const PlacedConstant& constant : compilation.plan.constants) {
    const int64_t size_bytes = constant.content.size_bytes();
    Bytes pieces(size_bytes);
    for (int64_t at = 0; at < size_bytes; at += 37)
      constant.content.read(at, std::span(pieces).subspan(at, std::min<int64_t>(37, size_bytes - at)));
    EXPECT_EQ(pieces, constant.content.elements<uint8_t>());
  }
}

TEST(FloatLayers, ArePlannedWithoutReadingAConstant) {
  Graph graph = tile_sweep();
  int reads = 0;
  for (Tensor& tensor : graph.tensors) {
    if (tensor.constant)
      tensor.constant =
          Constant("counted", tensor.size_bytes(), [&](int64_t, std::span<uint8_t>) { ++reads; });
  }
  CompileOptions options;
  options.target = find_target("host");
  options.weights.updatable = true;  // else constants of one size are compared, in order to share them
  const Compilation compilation = compile(graph, options);
  EXPECT_EQ(reads, 0);
  compilation.plan.constants.at(0).content.elements<uint8_t>();
  EXPECT_GT(reads, 0);
}

}  // namespace
}  // namespace snugc
