#include "sample_layers.h"

#include <cmath>
#include <limits>

#include "base/integers.h"
#include "base/text.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

using Pads = std::array<int, 4>;

// Collects layers, and names each after its shape so that a failure can be found again.
class Layers {
 public:
  Random random{1};

  void conv(const Shape& input, int64_t channels, const LayerOptions& options = {}, int64_t groups = 1) {
    keep(builder_.conv(builder_.input(input), channels, varied(options), groups), "conv", input, options);
  }

  void depthwise(const Shape& input, const LayerOptions& options, int64_t multiplier = 1) {
    keep(builder_.depthwise(builder_.input(input), varied(options), multiplier), "depthwise", input, options);
  }

  void dense(const Shape& input, int64_t channels) {
    keep(builder_.dense(builder_.input(input), channels, varied({})), "dense", input, {});
  }

  void binary(Binary::Kind kind, const Shape& first, const Shape& second, Activation activation) {
    const TensorId input = builder_.input(first);
    keep(builder_.binary(kind, input, builder_.input(second), activation),
         fmt::format("{} of {} and", kind == Binary::Kind::mul ? "product" : "sum", to_text(second)), first,
         {});
  }

  void binary(Binary::Kind kind, const Shape& input, Activation activation) {
    binary(kind, input, input, activation);
  }

  // A maximum and an average.
  void pools(const Shape& input, const LayerOptions& options) {
    keep(builder_.pool(Pool::Kind::max, builder_.input(input), varied(options)), "maximum", input, options);
    keep(builder_.pool(Pool::Kind::average, builder_.input(input), varied(options)), "average", input,
         options);
  }

  void prelu(const Shape& input) {
    const TensorId x = builder_.input(input);
    const Quantization slopes = {{random.real(0.002F, 0.02F)}, random.between(-128, 127)};
    keep(builder_.binary(Binary::Kind::prelu, x, builder_.constant({input.back()}, DType::int8, slopes)),
         "prelu", input, {});
  }

  void extremes(const Shape& input) {
    const Quantization same = {{0.1F}, 3};
    for (const Binary::Kind kind : {Binary::Kind::minimum, Binary::Kind::maximum}) {
      const std::vector both = {builder_.input(input, DType::int8, same),
                                builder_.input(input, DType::int8, same)};
      keep(builder_.add_node(Binary{kind}, both, input, DType::int8, same), "extreme", input, {});
    }
  }

  void transpose(const Shape& input, DType type, std::vector<int> order) {
    keep(builder_.transpose(builder_.input(input, type), std::move(order)), "transpose", input, {});
  }

  // Both pools, and a mean.
  void over_image(const Shape& input) {
    pools(input, {.size = {static_cast<int>(input[1]), static_cast<int>(input[2])}, .pads = no_pads});
    keep(builder_.mean(builder_.input(input), {1, 2}), "mean", input, {});
  }

  void conversions(const Shape& input) {
    const auto convert = [&](DType from, DType to, std::optional<Quantization> before,
                             std::optional<Quantization> after) {
      keep(builder_.convert(builder_.input(input, from, std::move(before)), to, std::move(after)),
           fmt::format("{} from {}", name_of(to), name_of(from)), input, {});
    };
    convert(DType::float32, DType::int8, {},
            Quantization{{random.pick({0x1p-5F, random.real(0.001F, 0.05F)})}, random.between(-128, 127)});
    convert(DType::float32, DType::uint8, {}, Quantization{{0.03F}, random.between(0, 255)});
    convert(DType::int8, DType::float32, {}, {});
    convert(DType::uint8, DType::float32, {}, {});
    convert(DType::int8, DType::int8, {}, {});
    convert(DType::uint8, DType::int8, Quantization{{0.5F}, 131}, Quantization{{0.5F}, 3});
  }

  void transposed_conv(const Shape& input, int64_t channels, const LayerOptions& options) {
    keep(builder_.transposed_conv(builder_.input(input), channels, varied(options)), "transposed conv", input,
         options);
  }

  // To the nearest, and bilinear.
  void resizes(const Shape& input, int64_t rows, int64_t columns) {
    for (const Resize::Kind kind : {Resize::Kind::nearest, Resize::Kind::bilinear})
      keep(builder_.resize(builder_.input(input), rows, columns, {.kind = kind}), "resize", input, {});
  }

  // One layer for each way that a kernel can finish its sums.
  void one_of_each() {
    conv({1, 2, 5, 24}, 10);
    conv({1, 3, 4, 16}, 8, {.size = {3, 3}});
    conv({1, 3, 5, 3}, 9, {.size = {3, 3}});
    depthwise({1, 3, 4, 20}, {.size = {3, 3}});
    depthwise({1, 3, 4, 7}, {.size = {5, 5}});
    depthwise({1, 3, 4, 6}, {.size = {2, 2}}, 2);
    dense({1, 40}, 19);
  }

  Graph finish() const {
    Graph graph = builder_.finish(outputs_);
    for (size_t index = 0; index < outputs_.size(); ++index)
      graph.tensors[outputs_[index]].name = names_[index];
    return graph;
  }

 private:
  LayerOptions varied(LayerOptions options) {
    options.activation = random.pick(
        {Activation::none, Activation::none, Activation::relu, Activation::relu6, Activation::relu_n1_to_1});
    options.per_channel = !random.one_in(5);
    options.bias = !random.one_in(8);
    return options;
  }

  void keep(TensorId output, std::string_view kind, const Shape& input, const LayerOptions& options) {
    outputs_.push_back(output);
    names_.push_back(fmt::format("{} {} to {}, window {}, stride {}, dilation {}, pads {}", kind,
                                 to_text(input), to_text(builder_.shape(output)), join(options.size, "x"),
                                 join(options.stride, "x"), join(options.dilation, "x"),
                                 options.pads ? join(*options.pads, " ") : "same"));
  }

  GraphBuilder builder_;
  std::vector<TensorId> outputs_;
  std::vector<std::string> names_;
};

// All of these fit an image of 7 by 7.
const std::vector<LayerOptions>& windows() {
  static const std::vector<LayerOptions> all = {
      {.size = {3, 3}},
      {.size = {3, 3}, .stride = {2, 2}},
      {.size = {3, 3}, .pads = no_pads},
      {.size = {3, 3}, .dilation = {2, 3}},
      {.size = {3, 3}, .stride = {1, 2}, .pads = Pads{4, 5, 3, 4}},  // some outputs have no taps
      {.size = {1, 1}, .pads = Pads{1, 2, 0, 1}},
      {.size = {2, 2}, .stride = {3, 3}},                                // some inputs have no readers
      {.size = {3, 2}, .stride = {9, 12}, .pads = Pads{1, 25, 20, 30}},  // strides beyond the image
      {.size = {1, 5}},
      {.size = {4, 1}, .stride = {2, 1}},
      {.size = {2, 5}, .stride = {2, 1}, .dilation = {3, 1}},
      {.size = {5, 5}, .stride = {2, 2}},
      {.size = {7, 7}},
      {.size = {10, 8}, .stride = {2, 3}},  // larger than the image
  };
  return all;
}

// `change` gets the weights, bias and output of each layer, with a scale for each channel.
template <typename Change>
void rewrite_layers(Graph& graph, Range nodes, Change change) {
  for (auto index = static_cast<int>(nodes.first); index < nodes.end; ++index) {
    Node& node = graph.nodes[NodeId{index}];
    const int64_t channels = graph.output(node).shape.back();
    if (node.inputs.size() == 2) {
      node.inputs.push_back(graph.tensors.add({.type = DType::int32,
                                               .shape = {channels},
                                               .constant = owned_constant(std::vector<int32_t>(channels))}));
    }
    Tensor& weights = graph.tensors[node.inputs[1]];
    Tensor& bias = graph.tensors[node.inputs[2]];
    // With these two at 1, a weight's scale is its multiplier.
    const float ratio = std::exchange(graph.tensors[node.inputs[0]].quantization.scales[0], 1) /
                        std::exchange(graph.tensors[node.outputs[0]].quantization.scales[0], 1);
    std::vector<float> multipliers(channels);
    for (int64_t channel = 0; channel < channels; ++channel) {
      multipliers[channel] = ratio * weights.quantization.scale(channel);
    }
    auto values = weights.constant.value().elements<int8_t>();
    auto biases = bias.constant.value().elements<int32_t>();
    change(values, biases, multipliers);
    weights.quantization = {multipliers, 0, std::holds_alternative<DepthwiseConv>(node.op) ? 3 : 0};
    weights.constant = owned_constant(values);
    bias.constant = owned_constant(biases);
  }
}

}  // namespace

Graph pointwise_layers() {
  Layers layers;
  Random& random = layers.random;
  for (const int depth :
       {1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 64, 127, 128, 129, 192, 261}) {
    layers.conv({1, 3, random.between(1, 7), depth}, random.pick({4, 8, 12}));
    layers.conv({2, 2, random.between(1, 7), depth}, random.pick({1, 2, 3, 5, 7, 9}));
    layers.dense({1, depth}, random.between(1, 17));
  }
  for (const int channels : {15, 16, 17, 127, 128, 132}) layers.conv({1, 2, 3, 20}, channels);
  layers.conv({1, 2, 3, 256}, 96);  // more weights than a cache holds
  layers.conv({1, 2, 3, 4100}, 4);  // offsets beyond any immediate
  layers.conv({1, 2, 3, 4}, 4100);
  layers.conv({1, 2, 3, 70}, 35);  // a ragged tile in a second block of kept sums
  for (const int depth : {3, 16, 72}) {
    layers.conv({2, 5, 7, depth}, 8, {.stride = {2, 2}});
    layers.conv({3, 1, 1, depth}, 4, {.stride = {2, 2}});
    layers.conv({2, 4, 1, depth}, 4, {.stride = {1, 2}});
    layers.conv({1, 4, 6, depth}, 5, {.stride = {1, 3}});
    layers.conv({2, 7, 3, depth}, 4, {.stride = {2, 1}});
    layers.conv({1, 3, 3, int64_t{2} * depth}, 10, {}, 2);
    layers.dense({5, depth}, 6);
    layers.dense({2, 3, depth}, 8);
  }
  return layers.finish();
}

Graph conv_layers() {
  Layers layers;
  Random& random = layers.random;
  for (const LayerOptions& window : windows()) {
    for (const int depth :
         {random.pick({1, 2, 3}), random.pick({4, 5, 8, 12}), random.pick({16, 17, 24, 32})}) {
      layers.conv({random.between(1, 2), 7, random.between(7, 10), depth}, random.between(1, 9), window);
    }
  }
  for (const int depth : {1, 3, 4, 8, 15, 16, 20, 32, 48, 64, 128, 129, 200}) {
    layers.conv({1, 3, random.between(1, 6), depth}, random.pick({4, 6, 8}), {.size = {3, 3}});
  }
  for (const int depth : {1, 3, 16}) layers.conv({1, 3, 45, depth}, 4, {.size = {3, 3}});
  // For Winograd's tiles: ragged in each way, in several batches and images, and with far offsets.
  layers.conv({2, 7, 5, 8}, 9, {.size = {3, 3}});
  layers.conv({1, 10, 12, 20}, 8, {.size = {3, 3}, .pads = no_pads});
  layers.conv({1, 4, 3, 72}, 10, {.size = {3, 3}, .pads = Pads{2, 0, 3, 4}});
  layers.conv({1, 3, 3, 256}, 8, {.size = {3, 3}});
  layers.conv({1, 3, 4, 16}, 132, {.size = {3, 3}});
  layers.conv({1, 9, 9, 3}, 8, {.size = {7, 7}, .stride = {2, 2}});
  layers.conv({1, 5, 5, 3}, 19, {.size = {5, 5}});   // patches of unequal size, for two blocks
  layers.conv({1, 18, 3, 1}, 4, {.size = {17, 2}});  // one patch of many rows
  layers.conv({1, 3, 5, 18}, 34, {.size = {3, 3}});  // chunks that start inside ragged taps
  layers.conv({1, 3, 3, 36}, 10, {.size = {3, 3}}, 2);
  layers.conv({1, 4, 5, 32}, 8, {.size = {3, 3}}, 2);
  layers.conv({2, 4, 5, 9}, 15, {.size = {3, 2}, .stride = {1, 2}}, 3);
  return layers.finish();
}

Graph depthwise_layers() {
  Layers layers;
  Random& random = layers.random;
  for (const LayerOptions& window : windows()) {
    for (const int channels :
         {random.pick({1, 3, 5, 18}), random.pick({4, 8, 12, 24}), random.pick({16, 32})}) {
      layers.depthwise({random.between(1, 2), 7, random.between(7, 10), channels}, window);
    }
  }
  for (const int channels : {1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 20, 24, 40, 140, 257}) {
    layers.depthwise({1, 3, random.between(1, 6), channels}, {.size = {3, 3}});
    layers.depthwise({1, 4, random.between(1, 9), channels}, {.size = {3, 3}, .stride = {2, 2}});
  }
  for (const int channels : {3, 8, 16}) layers.depthwise({1, 3, 45, channels}, {.size = {3, 3}});
  layers.depthwise({1, 3, 8, 700}, {.size = {3, 3}});                      // offsets beyond any immediate
  layers.depthwise({1, 2, 30, 3}, {.size = {2, 11}});                      // more taps than registers
  layers.depthwise({1, 3, 30, 3}, {.size = {3, 3}, .dilation = {1, 12}});  // padding wider than a strip
  for (const int multiplier : {2, 3, 4, 8}) {
    for (const int channels : {1, 3, 8, 10}) {
      layers.depthwise({1, 7, 7, channels}, windows()[random.below(std::ssize(windows()))], multiplier);
    }
    layers.depthwise({1, 3, 5, 6}, {.size = {3, 3}}, multiplier);
  }
  return layers.finish();
}

Graph signal_layers() {
  Layers layers;
  Random& random = layers.random;
  const std::vector<LayerOptions> along_time = {
      {.size = {1, 1}},
      {.size = {1, 1}, .stride = {1, 2}},
      {.size = {1, 3}},
      {.size = {1, 3}, .pads = no_pads},
      {.size = {1, 2}, .dilation = {1, 4}, .pads = Pads{0, 4, 0, 0}},
      {.size = {1, 5}, .stride = {1, 2}},
      {.size = {1, 4}, .stride = {1, 3}, .pads = Pads{0, 6, 0, 7}},
      {.size = {1, 3}, .stride = {1, 50}, .pads = Pads{0, 100, 0, 100}},
      {.size = {1, 10}},
      {.size = {1, 31}},
  };
  for (const LayerOptions& window : along_time) {
    for (const int channels : {random.pick({1, 6, 8}), random.pick({16, 20, 32})}) {
      layers.conv({random.between(1, 2), 1, random.between(20, 40), channels}, random.between(3, 9), window);
      layers.depthwise({random.between(1, 2), 1, random.between(20, 40), channels}, window);
    }
  }
  layers.depthwise({1, 15, 1, 24}, {.size = {15, 1}, .pads = no_pads});
  return layers.finish();
}

Graph add_layers() {
  Layers layers;
  for (const int channels : {1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 33, 100}) {
    layers.binary(Binary::Kind::add, {1, 9, 1, channels}, Activation::none);
    layers.binary(Binary::Kind::sub, {1, 7, 3, channels},
                  layers.random.pick({Activation::none, Activation::relu, Activation::relu_n1_to_1}));
  }
  // These scales give ties that round either way, so no linear form fits.
  Graph graph = layers.finish();
  for (int index = 0; index < graph.nodes.size(); index += 3) {
    const Node& node = graph.nodes[NodeId{index}];
    graph.tensors[node.inputs[0]].quantization.scales = {3};
    graph.tensors[node.inputs[1]].quantization.scales = {2};
    graph.tensors[node.outputs[0]].quantization.scales = {4};
    graph.tensors[node.outputs[0]].quantization.zero_point = 5;
    std::get<Binary>(graph.nodes[NodeId{index}].op).activation = Activation::none;
  }
  // Scales of 3 and 2 into 4 give ties that round either way, which no linear form can follow.
  for (int index = 1; index < graph.nodes.size(); index += 3) {
    const Node& node = graph.nodes[NodeId{index}];
    graph.tensors[node.inputs[0]].quantization.scales = {0x3p-6F};
    graph.tensors[node.inputs[1]].quantization.scales = {0x2p-6F};
    graph.tensors[node.outputs[0]].quantization.scales = {0x4p-6F};
  }
  return graph;
}

Graph broadcast_layers() {
  using enum Binary::Kind;
  Layers layers;
  const auto activation = [&] {
    return layers.random.pick({Activation::none, Activation::relu, Activation::relu_n1_to_1});
  };
  for (const int channels : {1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 40}) {
    layers.binary(mul, {1, 9, 1, channels}, activation());
    layers.binary(mul, {2, 7, 3, channels}, {2, 1, 1, channels}, activation());
    layers.binary(layers.random.pick({mul, add}), {channels}, {2, 1, 9, channels}, activation());
    layers.binary(layers.random.pick({add, sub}), {2, 4, 2, channels}, {2, 4, 1, channels}, activation());
  }
  layers.binary(sub, {1, 1, 1, 8}, {1, 4, 3, 8}, Activation::none);
  layers.binary(mul, {2, 4, 3, 8}, {1, 4, 1, 8}, Activation::none);
  layers.binary(mul, {1, 4, 3, 8}, {1, 1, 3, 8}, Activation::none);
  // Products that need a left shift, and a right shift beyond what one multiply can round.
  Graph graph = layers.finish();
  for (int index = 0; index < 40; index += 4) {
    const Node& node = graph.nodes[NodeId{index}];
    if (index % 3 == 0) continue;
    graph.tensors[node.outputs[0]].quantization.scales = {graph.input(node, 0).quantization.scale() *
                                                          graph.input(node, 1).quantization.scale() *
                                                          (index % 3 == 1 ? 0.7F : 8192)};
  }
  return graph;
}

Graph pool_layers() {
  Layers layers;
  Random& random = layers.random;
  const std::vector<LayerOptions> all = {
      {.size = {2, 2}, .stride = {2, 2}},  // at the corner, an average of one
      {.size = {3, 3}},
      {.size = {3, 2}, .stride = {2, 3}, .pads = no_pads},
      {.size = {1, 4}, .stride = {1, 2}},
      {.size = {9, 9}},  // larger than the image
  };
  for (const int channels : {1, 3, 4, 5, 6, 8, 10, 15, 16, 17, 36}) {
    for (int pick = 0; pick < 2; ++pick)
      layers.pools({random.between(1, 2), 7, 7, channels}, all[random.below(std::ssize(all))]);
    layers.pools({2, 1, 21, channels},
                 {.size = {1, random.between(2, 4)}, .stride = {1, random.between(1, 3)}});
    layers.over_image({1, random.between(2, 9), random.between(3, 4), channels});
  }
  layers.pools({1, 17, 17, 4}, {.size = {16, 16}, .pads = no_pads});  // the most that 16 bits can sum
  layers.pools({1, 18, 18, 4}, {.size = {17, 17}, .pads = no_pads});
  layers.pools({1, 1, 70, 4}, {.size = {1, 33}, .stride = {1, 9}});  // more rows than the driver holds
  layers.pools({1, 7, 7, 8}, {.size = {3, 3}, .dilation = {1, 2}});
  layers.pools({1, 1, 21, 8}, {.size = {1, 3}, .dilation = {1, 2}});
  layers.over_image({1, 1, 30, 8});
  layers.over_image({1, 2, 600, 4});  // rows that are summed in parts
  layers.over_image({1, 55, 55, 4});  // too many to divide by a multiply
  return layers.finish();
}

Graph conversion_layers() {
  Layers layers;
  for (const int channels : {1, 3, 4, 7, 8, 9, 16, 17, 100}) layers.conversions({1, 9, 1, channels});
  return layers.finish();
}

Graph upsampling_layers() {
  Layers layers;
  Random& random = layers.random;
  const std::vector<LayerOptions> all = {
      {.size = {2, 2}, .stride = {2, 2}},
      {.size = {3, 3}, .stride = {2, 2}},
      {.size = {3, 3}, .stride = {2, 2}, .pads = no_pads},  // the last pixel of a row is cut short
      {.size = {4, 4}, .stride = {2, 2}},
      {.size = {3, 3}},
      {.size = {5, 4}, .stride = {3, 1}},
      {.size = {3, 2}, .stride = {1, 3}},                            // some columns have no taps
      {.size = {1, 2}, .stride = {2, 2}},                            // nor do some rows
      {.size = {2, 2}, .stride = {2, 2}, .pads = Pads{1, 1, 0, 0}},  // a phase that starts inside the input
  };
  for (const LayerOptions& window : all) {
    for (const int depth : {random.pick({1, 3, 6}), random.pick({8, 16, 40})})
      layers.transposed_conv({random.between(1, 2), 4, random.between(2, 5), depth}, random.between(1, 9),
                             window);
  }
  layers.transposed_conv({2, 1, 9, 8}, 6, {.size = {1, 8}, .stride = {1, 4}});
  for (const int channels : {1, 3, 16, 17})
    layers.resizes({2, 4, 3, channels}, random.between(2, 13), random.between(2, 9));
  return layers.finish();
}

Graph one_of_every_other_kind() {
  Layers layers;
  layers.binary(Binary::Kind::add, {1, 3, 3, 5}, Activation::relu);
  layers.binary(Binary::Kind::mul, {1, 3, 3, 13}, {1, 1, 1, 13}, Activation::none);
  layers.pools({1, 4, 4, 6}, {.size = {3, 3}});
  layers.over_image({1, 3, 3, 8});
  layers.conversions({1, 2, 1, 13});
  layers.transposed_conv({1, 2, 2, 4}, 3, {.size = {3, 3}, .stride = {2, 2}, .pads = no_pads});
  layers.resizes({1, 2, 2, 3}, 4, 4);
  layers.depthwise({1, 1, 12, 6}, {.size = {1, 3}});
  return layers.finish();
}

Graph extreme_layers() {
  Layers layers;
  Random& random = layers.random;
  constexpr int kinds = 4;
  for (int kind = 0; kind < kinds; ++kind) layers.one_of_each();
  Graph graph = layers.finish();
  const auto of_kind = [each = int64_t{graph.nodes.size()} / kinds](int kind) {
    return Range{kind * each, (kind + 1) * each};
  };
  for (int index = 0; index < graph.nodes.size(); ++index) {
    Node& node = graph.nodes[NodeId{index}];
    // A scale of 1 would leave the other activations next to no range.
    std::visit(
        [&](auto& op) {
          if constexpr (requires { op.activation = Activation::none; })
            op.activation = random.pick({Activation::none, Activation::relu});
        },
        node.op);
    // Padding holds the zero point, so the borders then multiply -128 by -128.
    if (of_kind(0).contains(index)) graph.tensors[node.inputs[0]].quantization.zero_point = -128;
  }

  rewrite_layers(graph, of_kind(0), [&](auto& weights, auto&, auto& multipliers) {
    for (int8_t& weight : weights) weight = random.pick<int8_t>({-128, -128, -128, 127});
    for (float& multiplier : multipliers) multiplier /= 8;
  });
  rewrite_layers(graph, of_kind(1), [&](auto& weights, auto& biases, auto& multipliers) {
    for (int8_t& weight : weights) weight = random.one_in(8) ? random.pick<int8_t>({-1, 1}) : int8_t{0};
    for (int32_t& bias : biases) bias = random.between(-20, 20);
    for (float& multiplier : multipliers) multiplier = random.pick({0.5F, 0.75F, 1.0F, 1.5F, 3.0F, 300.0F});
  });
  rewrite_layers(graph, of_kind(2), [&](auto&, auto&, auto& multipliers) {
    for (float& multiplier : multipliers) multiplier = random.pick({multiplier, 1e-6F, 0x1p-31F, 1e-20F});
  });
  rewrite_layers(graph, of_kind(3), [&](auto&, auto& biases, auto& multipliers) {
    constexpr int32_t largest = std::numeric_limits<int32_t>::max();
    for (int32_t& bias : biases) bias = random.pick({1, -1}) * (largest - random.below(20'000));
    for (float& multiplier : multipliers) multiplier = random.real(1e-8F, 5e-8F);
  });
  return graph;
}

Graph tie_layers() {
  // Kernels choose how to round by a layer's largest shift and by its clamp. Their errors grow with the
  // result, which gets furthest from a zero point at either end.
  constexpr std::array largest_shifts{1, 8, 11, 12, 13, 22};
  constexpr std::array<std::pair<Activation, int32_t>, 3> endings{
      {{Activation::none, 127}, {Activation::none, -128}, {Activation::relu, 3}}};
  constexpr std::array halves{-509, -201, -3, -1, 1, 507};
  constexpr int channels = 4 * 5 * static_cast<int>(halves.size());
  GraphBuilder builder;
  std::vector<TensorId> outputs;
  for (size_t index = 0; index < largest_shifts.size() * endings.size(); ++index) {
    const Activation activation = endings[index % endings.size()].first;
    outputs.push_back(builder.conv(builder.input({1, 1, 3, 4}), channels, {.activation = activation}));
    outputs.push_back(
        builder.depthwise(builder.input({1, 1, 3, channels}), {.size = {3, 3}, .activation = activation}));
  }
  Graph graph = builder.finish(outputs);
  for (int index = 0; index < graph.nodes.size(); ++index) {
    const int largest_shift = largest_shifts[index / 2 / endings.size()];
    Tensor& output = graph.tensors[outputs[index]];
    output.quantization.zero_point = endings[index / 2 % endings.size()].second;
    output.name =
        fmt::format("ties up to a shift of {}, zero point {}", largest_shift, output.quantization.zero_point);
    rewrite_layers(graph, {index, index + 1}, [&](auto& weights, auto& biases, auto& multipliers) {
      std::ranges::fill(weights, 0);
      for (int channel = 0; channel < channels; ++channel) {
        // The fraction is one half, so a sum of half << shift lands midway between two results.
        const int shift = std::max(largest_shift - channel % 4, 0);
        multipliers[channel] = std::ldexp(0.5F, -shift);
        biases[channel] = halves[channel / 20] * (1 << shift) + channel / 4 % 5 - 2;
      }
    });
  }
  return graph;
}

Graph slope_and_move_layers() {
  Layers layers;
  for (const int channels : {2, 3, 4, 7, 16, 33}) {
    layers.prelu({1, 5, layers.random.between(1, 9), channels});
    layers.extremes({1, 3, 3, channels});
    layers.transpose({1, 3, 5, channels}, DType::int8, {0, 2, 1, 3});
    for (const DType type : {DType::int8, DType::int16, DType::float32})
      layers.transpose({2, 3, 5, channels}, type, {0, 1, 3, 2});
  }
  return layers.finish();
}

Graph offset_layers() {
  Layers layers;
  layers.one_of_each();
  layers.conv({1, 3, 3, 130}, 35);
  layers.conv({1, 1, 3, 1200}, 4);  // too deep for two sums to share a register
  layers.conv({1, 3, 5, 18}, 34, {.size = {3, 3}});
  layers.conv({1, 5, 5, 3}, 8, {.size = {5, 5}});
  layers.conv({1, 4, 5, 1}, 8, {.size = {3, 3}});
  layers.conv({1, 3, 3, 12}, 10, {.size = {3, 3}}, 2);
  layers.depthwise({1, 5, 12, 16}, {.size = {3, 3}, .stride = {2, 2}});
  layers.depthwise({1, 2, 12, 5}, {.size = {2, 9}});
  layers.depthwise({1, 12, 1, 8}, {.size = {5, 1}}, 3);
  Graph graph = layers.finish();
  Random& random = layers.random;
  for (const Node& node : graph.nodes) {
    Tensor& weights = graph.tensors[node.inputs[1]];
    Bytes values(weights.size_bytes());
    for (uint8_t& value : values) value = random.one_in(8) ? 0x80 : random.below(256);
    weights.constant = owned_constant(std::move(values));
    Quantization& quantization = weights.quantization;
    quantization.zero_point = random.pick({-128, -9, 23, 127});
    if (quantization.scales.size() == 1 || random.one_in(3)) continue;
    quantization.zero_point = 0;
    for (size_t channel = 0; channel < quantization.scales.size(); ++channel)
      quantization.zero_points.push_back(random.one_in(8) ? random.pick({-128, 127})
                                                          : random.between(-20, 20));
  }
  return graph;
}

Graph typical_layers() {
  Layers layers;
  layers.conv({1, 32, 32, 3}, 8, {.size = {3, 3}, .stride = {2, 2}});
  layers.conv({1, 25, 10, 1}, 32, {.size = {10, 4}, .stride = {2, 2}});
  layers.conv({1, 12, 12, 16}, 16, {.size = {3, 3}});
  layers.conv({1, 8, 8, 32}, 32, {.size = {3, 3}, .stride = {2, 2}});
  layers.conv({1, 12, 24, 8}, 16);
  layers.conv({1, 12, 5, 64}, 64);
  layers.conv({1, 3, 3, 256}, 64);
  layers.conv({1, 1, 96, 32}, 32, {.size = {1, 3}});
  layers.depthwise({1, 12, 24, 8}, {.size = {3, 3}});
  layers.depthwise({1, 12, 5, 64}, {.size = {3, 3}});
  layers.depthwise({1, 12, 12, 96}, {.size = {3, 3}, .stride = {2, 2}});
  layers.depthwise({1, 11, 11, 40}, {.size = {5, 5}});
  layers.depthwise({1, 11, 11, 48}, {.size = {7, 7}});
  layers.dense({1, 128}, 128);
  layers.binary(Binary::Kind::add, {1, 12, 16, 32}, Activation::relu);
  layers.binary(Binary::Kind::mul, {1, 12, 12, 40}, {1, 1, 1, 40}, Activation::none);
  layers.pools({1, 12, 24, 32}, {.size = {2, 2}, .stride = {2, 2}});
  layers.pools({1, 12, 12, 48}, {.size = {5, 5}});
  layers.over_image({1, 7, 7, 320});
  layers.transposed_conv({1, 8, 8, 16}, 8, {.size = {3, 3}, .stride = {2, 2}});
  return layers.finish();
}

std::vector<PartialDenseLayer> partial_dense_layers() {
  Random random(1);
  std::vector<PartialDenseLayer> layers;
  for (const int row_depth : {1, 3, 4, 7, 8, 15, 16, 17, 40, 130}) {
    for (const int outputs : {random.between(1, 3), 4, random.between(5, 13)}) {
      const int rows = random.between(2, 12);
      std::vector<uint8_t> weights(int64_t{outputs} * rows * row_depth);
      for (uint8_t& weight : weights) weight = random.one_in(4) ? 0x80 : random.below(256);
      layers.push_back({rows, row_depth, outputs, owned_constant(std::move(weights))});
    }
  }
  return layers;
}

}  // namespace snugc
