#include "support/random_layers.h"

#include <algorithm>
#include <cmath>

#include "base/integers.h"
#include "ops/linear.h"
#include "ops/strided.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

class Chain {
 public:
  explicit Chain(uint64_t seed) : random_(seed), builder_(seed) {
    using enum Arithmetic;
    constexpr Arithmetic turns[] = {float32, int16, float32, int8_offset, hybrid, int16_wide, float32};
    arithmetic_ = turns[seed % std::size(turns)];
    type_ = arithmetic_ == int8_offset                          ? DType::int8
            : arithmetic_ == int16 || arithmetic_ == int16_wide ? DType::int16
                                                                : DType::float32;
    is_asymmetric_ = type_ == DType::int16 && seed % 2 == 0;
  }

  Graph build() {
    x_ = input(
        {random_.pick({1, 1, 1, 2}), random_.pick({1, 3, 6, 9}), random_.pick({1, 2, 5, 8, 11}), channels()});
    if (random_.one_in(3)) block();
    for (int count = random_.between(1, 3); count > 0; --count) {
      (this->*random_.pick({&Chain::conv, &Chain::conv, &Chain::depthwise, &Chain::transposed_conv,
                            &Chain::dense, &Chain::pool, &Chain::resize, &Chain::matmul}))();
    }
    if (random_.one_in(4)) flatten_dense();
    if (!random_.one_in(5)) return builder_.finish({x_});

    // Pools and resizes also take bytes that have no arithmetic.
    const TensorId result = x_;
    type_ = random_.pick({DType::int8, DType::uint8});
    x_ = builder_.input({1, 5, 4, channels()}, type_, Quantization{});
    resize();
    pool();
    return builder_.finish({result, x_});
  }

 private:
  Shape shape() const { return builder_.shape(x_); }
  int64_t channels() { return random_.pick({1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 40}); }
  Activation activation() {
    using enum Activation;
    if (type_ != DType::float32 && builder_.tensor(x_).quantization.scales.empty()) return none;
    return random_.pick({none, none, none, relu, relu6, relu_n1_to_1});
  }

  // Real values span about [-4, 4] in every type.
  Quantization quantization() {
    if (type_ == DType::float32) return {};
    const float scale = random_.real(3, 6) / (type_ == DType::int8 ? 128.0F : 32768.0F);
    if (is_asymmetric_) return {{scale}, random_.one_in(4) ? INT16_MIN : random_.between(-9000, 9000)};
    return {{scale}, type_ == DType::int8 ? random_.between(-40, 40) : 0};
  }

  TensorId input(Shape shape) { return builder_.input(std::move(shape), type_, quantization()); }

  template <typename T>
  TensorId constant(const Shape& shape, DType type, float limit) {
    std::vector<T> values(element_count(shape));
    for (T& value : values) value = static_cast<T>(random_.real(-limit, limit));
    return builder_.add_tensor({"constant", type, shape, {}, owned_constant(values)});
  }

  TensorId weights(const Shape& shape, int axis, int64_t depth) {
    const float limit = 1.5F / std::sqrt(static_cast<float>(depth));
    if (arithmetic_ == Arithmetic::float32) return constant<float>(shape, type_, limit);
    Quantization quantization{std::vector<float>(random_.one_in(3) ? 1 : shape[axis]), 0, axis};
    for (float& scale : quantization.scales) {
      scale = limit * random_.real(0.5F, 1.5F) / 128;
      if (arithmetic_ == Arithmetic::int8_offset)
        quantization.zero_points.push_back(random_.between(-30, 30));
    }
    if (quantization.zero_points.size() == 1)
      quantization.zero_point = std::exchange(quantization.zero_points, {})[0];
    return builder_.constant(shape, DType::int8, quantization);
  }

  void layer(Operator op, const Shape& filter, int axis, const Shape& output) {
    const Shape outputs{filter[axis]};
    std::vector<TensorId> inputs{x_, weights(filter, axis, element_count(filter) / filter[axis])};
    if (arithmetic_ == Arithmetic::int16 || !random_.one_in(4)) {
      inputs.push_back(type_ == DType::float32 ? constant<float>(outputs, type_, 1)
                       : arithmetic_ == Arithmetic::int16_wide
                           ? constant<int64_t>(outputs, DType::int64, 1e6F)
                           : constant<int32_t>(outputs, DType::int32, type_ == DType::int8 ? 4e3F : 1e6F));
    }
    x_ = builder_.add_node(std::move(op), inputs, output, type_, quantization());
  }

  void unscaled(Operator op, const Shape& output) {
    x_ = builder_.add_node(std::move(op), {x_}, output, type_, builder_.tensor(x_).quantization);
  }

  WindowAxis axis() {
    WindowAxis axis{random_.pick({1, 1, 2, 3, 3, 4, 10}), random_.pick({1, 1, 1, 2, 3}),
                    random_.pick({1, 1, 1, 2})};
    axis.pad = random_.one_in(3) ? 0 : random_.between(0, axis.span());
    return axis;
  }

  int64_t places(const WindowAxis& axis, int64_t extent) {
    const int64_t after = random_.one_in(2) ? axis.pad : random_.between(0, 2);
    return std::max<int64_t>((extent + axis.pad + after - axis.span()) / axis.stride + 1, 1);
  }

  Shape slid(const Window& window, int64_t outputs) {
    return {shape()[0], places(window.y, shape()[1]), places(window.x, shape()[2]), outputs};
  }

  int64_t groups() {
    const int64_t wanted = random_.pick({1, 1, 2, 3});
    return shape()[3] % wanted == 0 ? wanted : 1;
  }

  void conv() {
    const Window window{axis(), axis()};
    const int64_t count = groups(), outputs = count * channels();
    layer(Conv{window, activation()}, {outputs, window.y.size, window.x.size, shape()[3] / count}, 0,
          slid(window, outputs));
  }

  void depthwise() {
    const Window window{axis(), axis()};
    const int64_t outputs = shape()[3] * (shape()[3] < 8 ? random_.pick({1, 1, 2, 5}) : 1);
    layer(DepthwiseConv{window, activation()}, {1, window.y.size, window.x.size, outputs}, 3,
          slid(window, outputs));
  }

  // Expand, depthwise and project, which can be fused.
  void block() {
    const Shape in = shape();
    const WindowAxis same{3, 1, 1, 1};
    const int size = random_.pick({1, 1, 3});
    const WindowAxis first{size, 1, 1, size / 2};
    const int64_t wide = channels() + 8, narrow = channels();
    layer(Conv{{first, first}, activation()}, {wide, size, size, in[3]}, 0, {in[0], in[1], in[2], wide});
    layer(DepthwiseConv{{same, same}, activation()}, {1, 3, 3, wide}, 3, shape());
    layer(Conv{}, {narrow, 1, 1, wide}, 0, {in[0], in[1], in[2], narrow});
  }

  void transposed_conv() {
    const Window window{axis(), axis()};
    const int64_t count = groups(), outputs = count * channels();
    const auto grown = [&](const WindowAxis& axis, int64_t extent) {
      return std::clamp<int64_t>(
          (extent - 1) * axis.stride + axis.span() - 2 * int64_t{axis.pad} + random_.below(2), 1, 14);
    };
    layer(TransposedConv{window, activation()}, {outputs, window.y.size, window.x.size, shape()[3] / count},
          0, {shape()[0], grown(window.y, shape()[1]), grown(window.x, shape()[2]), outputs});
  }

  void dense() {
    Shape output = shape();
    const int64_t depth = std::exchange(output.back(), channels());
    layer(Dense{activation()}, {output.back(), depth}, 0, output);
  }

  void flatten_dense() {
    unscaled(Reshape{}, {shape()[0], element_count(shape()) / shape()[0]});
    dense();
  }

  void pool() {
    using enum Pool::Kind;
    const Shape in = shape();
    Shape output{in[0], 1, 1, in[3]};
    const bool is_global = random_.one_in(3);
    // Every window starts or ends inside the image.
    const auto place = [&](int index) {
      const auto extent = static_cast<int>(in[index]);
      if (is_global) return WindowAxis{extent};
      WindowAxis axis{random_.between(1, 3), random_.between(1, 2), random_.between(1, std::min(extent, 2))};
      axis.pad = random_.below(axis.span());
      output[index] = ceil_div(extent, axis.stride);
      return axis;
    };
    const Pool op{type_ == DType::float32 ? random_.pick({average, max, l2}) : random_.pick({average, max}),
                  {place(1), place(2)},
                  activation()};
    unscaled(op, output);
  }

  void resize() {
    const Shape in = shape(), output{in[0], random_.between(1, 12), random_.between(1, 12), in[3]};
    const int flags = random_.below(3);
    Resize op{random_.pick({Resize::Kind::nearest, Resize::Kind::bilinear}), flags == 1, flags == 2};
    const auto positions = [&](int axis) {
      std::vector<float> all(output[axis]);
      for (float& position : all) {
        position = random_.real(0, static_cast<float>(in[axis] - 1));
        if (op.kind == Resize::Kind::nearest) position = std::round(position);
      }
      std::ranges::sort(all);
      return all;
    };
    if (random_.one_in(2)) {
      op.row_positions = positions(1);
      op.column_positions = positions(2);
    }
    unscaled(op, output);
  }

  void matmul() {
    const MatMul op{random_.one_in(3), random_.one_in(2)};
    const Shape in = shape();
    const int64_t depth = in[op.transposes_first ? 2 : 3], columns = channels();
    Shape second(random_.below(3));
    for (size_t axis = 0; axis < second.size(); ++axis) {
      const int64_t extent = in[2 - second.size() + axis];
      second[axis] = random_.one_in(3) ? 1 : extent > 1 ? extent : 2;
    }
    Shape output = broadcast_shape({in[0], in[1]}, second).value();
    output.insert(output.end(), {in[op.transposes_first ? 3 : 2], columns});
    const int column_axis = static_cast<int>(second.size()) + (op.transposes_second ? 0 : 1);
    second.insert(second.end(),
                  {op.transposes_second ? columns : depth, op.transposes_second ? depth : columns});
    Quantization result = quantization();
    const bool is_constant = random_.one_in(2) || is_asymmetric_;
    for (float& scale : result.scales) scale *= is_constant ? 1 : 2 * std::sqrt(static_cast<float>(depth));
    x_ = builder_.add_node(op, {x_, is_constant ? weights(second, column_axis, depth) : input(second)},
                           output, type_, result);
  }

  bool is_asymmetric_ = false;  // its int16 tensors have zero points
  Random random_;
  GraphBuilder builder_;
  Arithmetic arithmetic_;
  DType type_;
  TensorId x_{};
};

}  // namespace

Graph random_layers(uint64_t seed) { return Chain(seed).build(); }

}  // namespace snugc
