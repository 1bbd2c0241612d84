#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/dsp/dsp.h"

namespace snugc {
namespace {

ConvLayer square_layer(int extent, int inputs, int outputs, WindowAxis axis, int groups = 1) {
  ConvLayer layer;
  const int output_extent = (extent + 2 * axis.pad - axis.span()) / axis.stride + 1;
  layer.input = {extent, extent, inputs};
  layer.output = {output_extent, output_extent, outputs};
  layer.window = {axis, axis};
  layer.groups = groups;
  if (groups > 1) layer.kind = ConvLayer::Kind::depthwise;
  std::vector<int8_t> weights(int64_t{outputs} * axis.size * axis.size * (inputs / groups));
  for (size_t index = 0; index < weights.size(); ++index)
    weights[index] = static_cast<int8_t>(index % 201 - 100);
  layer.weights = owned_constant(weights);
  layer.bias.assign(outputs, 7);
  layer.multipliers.assign(outputs, to_multiplier(0.003));
  return layer;
}

Kernels int8_kernels(const ConvLayer& layer) { return dsp::kernels_for(layer, {}); }

TEST(DspCandidates, EveryConvolutionHasALeanOne) {
  for (const int inputs : {1, 2, 3, 4, 5, 7, 16, 17, 64, 65, 300}) {
    for (const int size : {1, 2, 3, 5, 7, 11}) {
      for (const int dilation : {1, 3}) {
        const WindowAxis axis = {size, 2, dilation, size / 2 * dilation};
        const std::vector<Kernel> kernels = int8_kernels(square_layer(13, inputs, 6, axis));
        EXPECT_TRUE(
            std::ranges::any_of(kernels, [](const Kernel& kernel) { return kernel.scratch_bytes <= 256; }))
            << inputs << " inputs, window " << size << ", dilation " << dilation;
      }
    }
  }
}

TEST(DspCandidates, MoreScratchIsFasterOnTheSameWeights) {
  const std::vector<Kernel> kernels = int8_kernels(square_layer(8, 96, 24, {}));
  ASSERT_EQ(kernels.size(), 2U);
  EXPECT_LT(kernels[0].scratch_bytes, kernels[1].scratch_bytes);
  EXPECT_GT(Prices{}.cycles_of(kernels[0].work({})), Prices{}.cycles_of(kernels[1].work({})));
  EXPECT_EQ(kernels[0].weights.identity(), kernels[1].weights.identity());
}

TEST(DspCandidates, DenseAndDepthwiseNeedNoScratch) {
  EXPECT_EQ(int8_kernels(square_layer(1, 100, 10, {})).at(0).scratch_bytes, 0);
  EXPECT_EQ(int8_kernels(square_layer(9, 8, 16, {5, 2, 1, 2}, 8)).at(0).scratch_bytes, 0);
}

TEST(DspCandidates, AnAddWithNoLinearFormUsesTables) {
  const AddLayer layer = {.row_bytes = 8,
                          .scaling = {to_multiplier(0.5), to_multiplier(1 / 3.0), to_multiplier(0x1.8p-20)}};
  EXPECT_EQ(dsp::kernels_for(BinaryLayer{layer}, {}).at(0).name, "dsp add by tables");
}

TEST(DspCandidates, PackedWeightsDoNotDependOnTheImage) {
  const auto bytes = [](const std::vector<Kernel>& kernels) {
    return kernels.at(0).weights.elements<uint8_t>();
  };
  EXPECT_EQ(bytes(int8_kernels(square_layer(2, 24, 10, {}))),
            bytes(int8_kernels(square_layer(31, 24, 10, {}))));
  EXPECT_EQ(bytes(int8_kernels(square_layer(4, 8, 8, {3, 1, 1, 0}, 8))),
            bytes(int8_kernels(square_layer(31, 8, 8, {3, 2, 1, 1}, 8))));
}

}  // namespace
}  // namespace snugc
