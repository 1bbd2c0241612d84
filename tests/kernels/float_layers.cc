#include "float_layers.h"

#include "support/graph_builder.h"

namespace snugc {
namespace {

Constant quarters(int64_t count, Random& random) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random.between(-6, 6)) / 4;
  return owned_constant(values);
}

// Of int8 layers, with channels and pixels around every tile.
Graph shapes() {
  GraphBuilder b;
  std::vector<TensorId> outputs;
  int turn = 0;
  const auto options = [&](LayerOptions given) {
    given.activation = std::array{Activation::none, Activation::relu, Activation::relu6,
                                  Activation::relu_n1_to_1, Activation::none}
                           .at(turn++ % 5);
    return given;
  };
  const auto conv = [&](const Shape& input, int64_t channels, const LayerOptions& given, int64_t groups = 1) {
    outputs.push_back(b.conv(b.input(input), channels, options(given), groups));
  };
  const auto depthwise = [&](const Shape& input, const LayerOptions& given, int64_t multiplier = 1) {
    outputs.push_back(b.depthwise(b.input(input), options(given), multiplier));
  };
  const auto transposed = [&](const Shape& input, int64_t channels, const LayerOptions& given) {
    outputs.push_back(b.transposed_conv(b.input(input), channels, options(given)));
  };
  for (const int64_t channels : {1, 2, 5, 12, 16, 27, 70}) {
    conv({1, 3, 7 + channels % 9, 1 + channels % 4}, channels, {.size = {3, 3}});
    conv({2, 2, 1 + channels % 6, 9}, channels, {});
    conv({1, 1, 1, 38}, channels, {});
    depthwise({1, 3, 6 + channels % 7, channels}, {.size = {3, 3}});
  }
  conv({1, 9, 14, 1}, 8, {.size = {8, 8}});
  conv({2, 5, 17, 4}, 9, {.size = {2, 5}, .stride = {2, 3}});
  conv({1, 7, 12, 2}, 4, {.size = {4, 3}, .dilation = {2, 2}});
  conv({1, 2, 3, 3}, 6, {.size = {2, 2}, .pads = {{3, 5, 3, 4}}});
  conv({1, 3, 9, 6}, 15, {.size = {2, 3}}, 3);
  conv({1, 2, 6, 3}, 3, {.size = {2, 3}}, 3);
  depthwise({1, 4, 11, 6}, {.size = {3, 5}, .stride = {1, 2}});
  depthwise({1, 4, 9, 9}, {.size = {3, 3}, .dilation = {1, 2}});
  depthwise({1, 3, 5, 3}, {.size = {3, 3}}, 2);
  depthwise({1, 3, 3, 18}, {.size = {3, 3}, .pads = no_pads});
  transposed({1, 3, 7, 3}, 5, {.size = {3, 5}, .stride = {2, 2}});
  transposed({1, 2, 3, 4}, 2, {.size = {2, 2}, .stride = {3, 3}});

  // Signals, and filters of few channels.
  conv({2, 1, 21, 5}, 12, {.size = {1, 3}});
  conv({1, 1, 30, 4}, 7, {.size = {1, 3}, .dilation = {1, 4}});
  conv({1, 1, 70, 1}, 1, {.size = {1, 37}, .stride = {1, 2}});
  conv({1, 1, 60, 1}, 2, {.size = {1, 32}, .pads = no_pads});
  conv({1, 2, 9, 16}, 2, {.size = {2, 3}});
  depthwise({1, 1, 19, 10}, {.size = {1, 5}});
  depthwise({1, 1, 40, 1}, {.size = {1, 17}});
  transposed({2, 1, 7, 3}, 6, {.size = {1, 5}, .stride = {1, 2}});

  // Sums of more than one block.
  conv({1, 1, 3, 4200}, 3, {});
  conv({1, 4, 5, 350}, 5, {.size = {4, 3}, .dilation = {1, 2}});
  conv({1, 1, 4, 2800}, 2, {.size = {1, 3}}, 2);
  return b.finish(outputs);
}

}  // namespace

Graph float_layers() {
  Graph graph = shapes();
  Random random(3);
  int turn = 0;
  for (const Node& node : graph.nodes) {
    const bool is_hybrid = turn++ % 3 == 2;
    for (const TensorId id : {node.inputs[0], node.inputs[1], node.inputs[2], node.outputs[0]}) {
      Tensor& tensor = graph.tensors[id];
      if (is_hybrid && id == node.inputs[1]) {
        for (float& scale : tensor.quantization.scales)
          scale = static_cast<float>(random.between(1, 3)) / 256;
        continue;
      }
      tensor.type = DType::float32;
      tensor.quantization = {};
      if (tensor.constant) tensor.constant = quarters(element_count(tensor.shape), random);
    }
  }
  return graph;
}

std::vector<Bytes> coarse_inputs(const Graph& graph) {
  Random random(4);
  std::vector<Bytes> inputs;
  inputs.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs)
    inputs.push_back(quarters(element_count(graph.tensors[id].shape), random).elements<uint8_t>());
  return inputs;
}

}  // namespace snugc
