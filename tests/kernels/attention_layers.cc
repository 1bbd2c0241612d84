#include <cmath>

#include "base/text.h"
#include "ops/linear.h"
#include "sample_layers.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

class Layers {
 public:
  Random random{3};

  // The zero points that kernels treat apart come up often.
  TensorId input(const Shape& shape, float scale = 0.03F) {
    return builder_.input(shape, DType::int8,
                          Quantization{{scale}, random.pick({0, -128, 127, random.between(-60, 60)})});
  }

  void matmul(const Shape& first, const Shape& second, MatMul op, std::optional<Quantization> output = {}) {
    const TensorId a = input(first), b = input(second);
    keep(builder_.add_node(op, {a, b}, product_shape(op, first, second).value(), DType::int8,
                           std::move(output)),
         fmt::format("{} times {}, transposed {} and {}", to_text(first), to_text(second),
                     op.transposes_first, op.transposes_second));
  }

  void softmax(const Shape& shape, float scale) {
    keep(builder_.softmax(input(shape, scale)), fmt::format("softmax of {} by {}", to_text(shape), scale));
  }

  void norm(const Shape& shape, Normalize op, int parameters) {
    std::vector inputs = {input(shape)};
    while (parameters-- > 0) inputs.push_back(builder_.constant({shape.back()}, DType::float32));
    keep(builder_.add_node(op, inputs, shape, DType::int8, Quantization{{0.04F}, random.between(-20, 20)}),
         "norm of " + to_text(shape));
  }

  void mean(const Shape& shape) {
    keep(builder_.mean(input(shape), {static_cast<int>(shape.size()) - 1}),
         "mean along the last axis of " + to_text(shape));
  }

  void binary(Binary::Kind kind, const Shape& first, const Shape& second) {
    const TensorId a = input(first, random.real(0.01F, 0.05F)), b = input(second);
    const bool clamps = kind != Binary::Kind::squared_difference && random.one_in(2);
    keep(builder_.binary(kind, a, b, clamps ? Activation::relu : Activation::none),
         fmt::format("binary {} of {} and {}", static_cast<int>(kind), to_text(first), to_text(second)));
  }

  Graph finish() const {
    Graph graph = builder_.finish(outputs_);
    for (size_t index = 0; index < outputs_.size(); ++index)
      graph.tensors[outputs_[index]].name = names_[index];
    return graph;
  }

 private:
  void keep(TensorId output, std::string name) {
    outputs_.push_back(output);
    names_.push_back(std::move(name));
  }

  GraphBuilder builder_;
  std::vector<TensorId> outputs_;
  std::vector<std::string> names_;
};

}  // namespace

Graph matmul_layers() {
  Layers layers;
  Random& random = layers.random;
  for (const int depth : {1, 3, 4, 7, 8, 9, 16, 21, 24, 32, 40, 67}) {
    for (const int columns : {random.between(1, 4), random.pick({8, 9, 14, 16, 19, 35})}) {
      const Rounding rounding = random.pick({Rounding::once, Rounding::twice});
      layers.matmul({2, 3, depth}, {2, columns, depth}, {false, true, rounding});
      layers.matmul({2, 3, depth}, {2, depth, columns}, {false, false, rounding});
    }
  }
  layers.matmul({2, 9, 5}, {2, 9, 6}, {true, false});
  layers.matmul({2, 1, 8, 3}, {3, 5, 8}, {true, true});
  layers.matmul({1, 3, 4, 8}, {2, 1, 8, 5}, {});
  layers.matmul({4, 8}, {3, 8, 4}, {});
  layers.matmul({2, 13}, {13, 131}, {});  // rows beyond the reach of an increment
  layers.matmul({2, 5}, {5, 1400}, {});   // and of any offset
  layers.matmul({2, 1400}, {5, 1400}, {false, true});
  // Powers of two, which give ties, from a left shift to a long right one.
  for (const int shift : {-1, 0, 1, 2, 3, 8, 30}) {
    const Quantization output = {{std::ldexp(0.03F * 0.03F, shift)}, random.pick({0, 100, -100})};
    layers.matmul({16, 1}, {1, 40}, {}, output);
  }
  return layers.finish();
}

Graph vector_layers() {
  Layers layers;
  Random& random = layers.random;
  for (const int depth : {1, 2, 3, 4, 7, 8, 13, 16, 32, 50, 64, 201}) {
    layers.softmax({64 / depth + 2, depth}, random.pick({0.004F, 0.05F, 0.9F}));
    layers.mean({1, random.between(1, 5), random.between(1, 3), depth});
    layers.norm({1, 5, random.between(1, 2), depth},
                {random.pick({Normalize::Kind::layer, Normalize::Kind::layer, Normalize::Kind::rms}),
                 random.pick({0.0F, 1e-5F, 2.0F})},
                random.pick({0, 1, 2, 2}));
  }
  // Sums of exponentials so large that every share is near the least, or is it.
  for (const int depth : {300, 700, 1500, 4095}) layers.softmax({2, depth}, 0.001F);
  return layers.finish();
}

Graph spread_layers() {
  using enum Binary::Kind;
  Layers layers;
  const auto kind = [&] { return layers.random.pick({add, sub, mul, squared_difference}); };
  for (const int channels : {2, 3, 8, 31, 48, 49, 96, 97, 200}) {
    layers.binary(kind(), {1, 4, channels}, {1, 4, 1});
    layers.binary(kind(), {1, 2, 35, 1}, {1, 2, 35, channels});
    layers.binary(kind(), {1, 3, 5, 1}, {channels});
    layers.binary(kind(), {channels}, {1, 2, 7, channels});
  }
  layers.binary(sub, {2, 3, 1, 4, 1}, {1, 3, 5, 1, 6});
  layers.binary(mul, {1, 2, 3, 4, 5, 6}, {2, 3, 1, 5, 1});
  layers.binary(add, {5, 1}, {1, 1});
  layers.binary(squared_difference, {1, 3, 21}, {1, 3, 21});
  return layers.finish();
}

}  // namespace snugc
