#include <cmath>

#include "base/text.h"
#include "kernels/dsp/s16.h"
#include "ops/strided.h"
#include "sample_layers.h"
#include "support/cpus.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

// Layers take turns at these.
enum class Sums {
  bias_of_32_bits,
  bias_of_64_bits,
  no_bias,
  huge_bias,         // which a tiny multiplier brings into range, so that sums need all 64 bits
  large_multiplier,  // likewise
};

class Layers {
 public:
  void conv(const Shape& input, int64_t channels, const Window& window = {}, int64_t groups = 1) {
    layer(Conv{window, activation()}, input, {channels, window.y.size, window.x.size, input[3] / groups}, 0,
          slid(input, window, channels));
  }

  void depthwise(const Shape& input, const Window& window, int64_t multiplier = 1) {
    const int64_t channels = input[3] * multiplier;
    layer(DepthwiseConv{window, activation()}, input, {1, window.y.size, window.x.size, channels}, 3,
          slid(input, window, channels));
  }

  void transposed_conv(const Shape& input, int64_t channels, const Window& window) {
    const auto grown = [](const WindowAxis& axis, int64_t extent) {
      return (extent - 1) * axis.stride + axis.span() - axis.pad;
    };
    layer(TransposedConv{window, activation()}, input, {channels, window.y.size, window.x.size, input[3]}, 0,
          {input[0], grown(window.y, input[1]), grown(window.x, input[2]), channels});
  }

  void dense(int64_t vectors, int64_t depth, int64_t channels) {
    layer(Dense{activation()}, {vectors, depth}, {channels, depth}, 0, {vectors, channels});
  }

  // Its input arrives in rows, from a layer before it.
  void dense_of_rows(int64_t rows, int64_t row_depth, int64_t channels) {
    const Shape image = {1, rows, 1, row_depth};
    const TensorId x = input(image, true);
    const Quantization same = builder_.tensor(x).quantization;
    const TensorId pooled =
        builder_.add_node(Pool{Pool::Kind::max, {{2}, {1}}}, {x}, image, DType::int16, same);
    layer_of(builder_.reshape(pooled, {1, rows * row_depth}), Dense{activation()},
             {channels, rows * row_depth}, 0, {1, channels});
  }

  // Positive inputs by the most negative weights, whose sums pass 32 bits.
  void long_sums(int64_t vectors) {
    const Shape shape = {vectors, 2100}, filter = {4 + vectors, 2100};  // equal weights would be shared
    const TensorId x = input(shape, false);
    keep(Unary{Unary::Kind::abs}, {x}, shape, builder_.tensor(x).quantization);
    const TensorId weights = builder_.add_tensor(
        {"weights", DType::int8, filter, {{4e-6F}}, filled_constant(element_count(filter), {0x80})});
    keep(Dense{}, {outputs_.back(), weights}, {vectors, filter[0]}, builder_.tensor(x).quantization);
  }

  void binary(Binary::Kind kind, const Shape& first, const Shape& second) {
    const bool sums = kind == Binary::Kind::add || kind == Binary::Kind::sub;
    const TensorId a = input(first, sums);
    const TensorId b =
        kind == Binary::Kind::prelu && random_.one_in(2) ? builder_.input(second) : input(second, sums);
    keep(Binary{kind, sums || kind == Binary::Kind::mul ? activation() : Activation::none}, {a, b},
         broadcast_shape(first, second).value(), quantization(sums));
  }

  void ramp(const Unary& op, const Shape& shape) {
    keep(op, {input(shape, true)}, shape, quantization(true));
  }

  void sigmoid(Unary::Kind kind, const Shape& shape, float scale) {
    keep(Unary{kind}, {builder_.input(shape, DType::int16, Quantization{{scale}})}, shape, {{0x1p-15F}});
  }

  void conversions(const Shape& shape) {
    keep(Convert{}, {input(shape, true)}, shape, quantization(true));
    keep(Convert{}, {builder_.input(shape)}, shape, quantization(true));
    keep(Convert{}, {input(shape, true)}, shape, {{0.025F}, random_.between(-60, 60)}, DType::int8);
  }

  void pools(const Shape& shape, const Window& window) {
    for (const Pool::Kind kind : {Pool::Kind::max, Pool::Kind::average}) {
      const TensorId x = input(shape, true);
      keep(Pool{kind, window, activation()}, {x}, slid(shape, window, shape[3]),
           builder_.tensor(x).quantization);
    }
  }

  void over_image(const Shape& shape) {
    pools(shape, {{static_cast<int>(shape[1])}, {static_cast<int>(shape[2])}});
    keep(Mean{{1, 2}}, {input(shape, true)}, {shape[0], 1, 1, shape[3]}, quantization(true));
  }

  Graph finish() const {
    Graph graph = builder_.finish(outputs_);
    for (const Node& node : graph.nodes) {
      Tensor& output = graph.tensors[node.outputs[0]];
      output.name = fmt::format("{} {} of {} to {}", output.name, type_name(graph, node),
                                to_text(graph.input(node).shape), to_text(output.shape));
    }
    return graph;
  }

 private:
  static Shape slid(const Shape& input, const Window& window, int64_t channels) {
    const auto places = [](const WindowAxis& axis, int64_t extent) {
      return (extent + int64_t{2} * axis.pad - axis.span()) / axis.stride + 1;
    };
    return {input[0], places(window.y, input[1]), places(window.x, input[2]), channels};
  }

  Activation activation() {
    using enum Activation;
    return random_.pick({none, none, none, relu, relu, relu_n1_to_1});
  }

  // Powers of two make ties common.
  Quantization quantization(bool may_have_zero_point) {
    const float range = random_.one_in(3) ? random_.pick({2.0F, 4.0F, 8.0F}) : random_.real(2, 8);
    if (!may_have_zero_point || random_.one_in(2)) return {{range / 32768}};
    return {{range / 32768}, random_.one_in(3) ? INT16_MIN : random_.between(-20000, 20000)};
  }

  TensorId input(const Shape& shape, bool may_have_zero_point) {
    return builder_.input(shape, DType::int16, quantization(may_have_zero_point));
  }

  void layer(Operator op, const Shape& shape, const Shape& filter, int axis, const Shape& output) {
    layer_of(input(shape, true), std::move(op), filter, axis, output);
  }

  void layer_of(TensorId x, Operator op, const Shape& filter, int axis, const Shape& output) {
    const auto sums = static_cast<Sums>(turn_++ % 5);
    const int64_t channels = filter[axis], depth = element_count(filter) / channels;
    Quantization weights{std::vector<float>(channels), 0, axis};
    std::vector<int64_t> biases(channels);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const float usual = random_.real(0.3F, 1) / 74 / std::sqrt(static_cast<float>(depth));
      weights.scales[channel] = random_.one_in(4) ? std::exp2(std::round(std::log2(usual))) : usual;
      biases[channel] = random_.between(-2'000'000, 2'000'000);
    }
    const int64_t odd = random_.below(static_cast<int>(channels));
    if (sums == Sums::huge_bias) weights.scales[odd] *= 0x1p-19F, biases[odd] <<= 19;
    if (sums == Sums::large_multiplier) weights.scales[odd] = 3;
    if (sums < Sums::no_bias && channels > 2 && random_.one_in(2)) weights.scales[odd] = 1e-20F;
    std::vector<TensorId> inputs = {x, builder_.constant(filter, DType::int8, weights)};
    if (sums == Sums::bias_of_32_bits) {
      inputs.push_back(
          builder_.add_tensor({"bias",
                               DType::int32,
                               {channels},
                               {},
                               owned_constant(std::vector<int32_t>(biases.begin(), biases.end()))}));
    } else if (sums != Sums::no_bias) {
      inputs.push_back(builder_.add_tensor({"bias", DType::int64, {channels}, {}, owned_constant(biases)}));
    }
    keep(std::move(op), inputs, output, quantization(true));
  }

  void keep(Operator op, const std::vector<TensorId>& inputs, const Shape& shape,
            const Quantization& quantization, DType type = DType::int16) {
    outputs_.push_back(builder_.add_node(std::move(op), inputs, shape, type, quantization));
  }

  Random random_{1};
  GraphBuilder builder_;
  std::vector<TensorId> outputs_;
  int turn_ = 0;
};

// Each is size, stride, dilation and pad.
constexpr WindowAxis one{1}, same{3, 1, 1, 1}, valid{3}, halving{3, 2, 1, 1}, dilated{3, 1, 2, 2},
    overhanging{2, 1, 1, 3};

}  // namespace

Graph int16_product_layers() {
  Layers layers;
  for (const int64_t depth : {1, 2, 3, 8, 13, 36, 70, 203}) {
    for (const int64_t channels : {1, 3, 6, 16}) layers.conv({1, 2, depth % 2 + 2, depth}, channels);
    for (const int64_t channels : {2, 11, 67}) layers.dense(1, depth, channels);
  }
  for (const Window& window : {Window{same, same},
                               {halving, halving},
                               {valid, valid},
                               {dilated, dilated},
                               {overhanging, overhanging},
                               {{7, 2, 1, 3}, {7, 1, 1, 3}}}) {
    for (const int64_t depth : {3, 8, 16}) layers.conv({1, 4, 7, depth}, depth + 2, window);
    layers.conv({2, 3, 4, 9}, 15, window, 3);
    for (const int64_t channels : {3, 11, 16, 43}) layers.depthwise({1, 4, 5, channels}, window);
    layers.depthwise({1, 3, 4, window.y.size / 2}, window, 5);
  }
  for (const WindowAxis& time : {WindowAxis{5, 1, 1, 2}, {12, 3}, {3, 1, 2, 2}}) {
    for (const int64_t depth : {1, 3, 16}) layers.conv({1, 20, 1, depth}, 8, {time, one});
    layers.depthwise({1, 20, 1, 24}, {time, one});
  }
  for (const int64_t channels : {3, 8, 9}) layers.transposed_conv({1, 3, 4, channels}, 6, {halving, {4, 2}});
  for (const int64_t vectors : {1, 3}) layers.long_sums(vectors);
  layers.conv({1, 1, 3, 2}, 2100);  // its pixels are too far apart for an offset
  layers.conv({1, 2, 150, 2}, 4, {same, same});
  return layers.finish();
}

Graph int16_elementwise_layers() {
  using enum Binary::Kind;
  Layers layers;
  for (const Binary::Kind kind : {add, sub, mul, prelu, minimum, maximum}) {
    for (const int64_t length : {1, 7, 8, 45, 200}) layers.binary(kind, {1, 3, 1, length}, {1, 3, 1, length});
    for (const Shape& other : {Shape{1}, {9}, {2, 1, 1, 9}, {2, 3, 4, 1}, {1, 3, 1, 9}})
      layers.binary(kind, {2, 3, 4, 9}, other);
    layers.binary(kind, {4, 1}, {1, 3, 4, 9});
  }
  for (const Shape& shape : {Shape{1, 3, 1, 1}, {1, 3, 1, 15}, {1, 2, 5, 40}}) {
    using enum Unary::Kind;
    for (const Unary& op :
         {Unary{relu}, {relu6}, {abs}, {leaky_relu, 0.25F}, {leaky_relu, -1.3F}, {clip, -1, -0.2F}})
      layers.ramp(op, shape);
    layers.conversions(shape);
    for (const float scale : {0x1p-12F, 0x1p-11F, 0.0003F, 3.9F}) {
      for (const Unary::Kind kind : {logistic, tanh}) layers.sigmoid(kind, shape, scale);
    }
  }
  for (const int64_t channels : {1, 2, 7, 8, 12, 21}) {
    layers.pools({1, 5, 6, channels}, {halving, same});
    layers.pools({1, 4, 4, channels}, {{2, 2}, {2, 2}});
    layers.over_image({1, 3, 4, channels});
  }
  layers.pools({1, 14, 14, 8}, {{13}, {13}});
  layers.over_image({1, 2, 150, 4});
  return layers.finish();
}

Graph int16_dense_rows_layers() {
  Layers layers;
  for (const int64_t channels : {1, 6, 7, 8}) {
    for (const int64_t row_depth : {3, 16, 61})
      layers.dense_of_rows(row_depth == 61 ? 4 : 35, row_depth, channels);
  }
  return layers.finish();
}

Graph typical_int16_layers() {
  Layers layers;
  layers.conv({1, 8, 16, 16}, 16, {same, same});
  layers.conv({1, 8, 16, 3}, 16, {same, same});
  layers.conv({1, 8, 8, 32}, 64);
  layers.depthwise({1, 8, 12, 32}, {same, same});
  layers.dense(1, 256, 64);
  layers.binary(Binary::Kind::add, {1, 8, 8, 32}, {1, 8, 8, 32});
  return layers.finish();
}

std::vector<std::string> cpus_with_int16_kernels() {
  std::vector<std::string> names = cpus_with_own_kernels();
  std::erase_if(names, [](const std::string& name) {
    return name != "portable" && std::ranges::count(find_cpu(name).backends, &dsp::s16_backend) == 0;
  });
  return names;
}

}  // namespace snugc
