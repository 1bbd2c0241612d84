// Operations that compute.
#include <algorithm>

#include "base/error.h"
#include "base/integers.h"
#include "import/tflite/translators.h"
#include "import/volumes.h"
#include "ops/linear.h"

namespace snugc::tflite {
namespace {

Shape image_shape(const Call& call, TensorId id) {
  Shape shape = call.shape(id);
  if (shape.size() != 4) fail(Fault::invalid, "it needs tensors with 4 axes, not {}", to_text(shape));
  return shape;
}

// Sets the axis's pad, and returns the number of places that the window takes in `extent`.
int64_t place_axis(WindowAxis& axis, schema::Padding padding, int64_t extent) {
  if (axis.size < 1 || axis.stride < 1 || axis.dilation < 1)
    fail(Fault::invalid, "its window has size {}, stride {} and dilation {}", axis.size, axis.stride,
         axis.dilation);
  const int64_t span = int64_t{axis.size - 1} * axis.dilation + 1;
  if (span > INT32_MAX) fail(Fault::unsupported, "its window spans {} pixels", span);
  if (padding == schema::Padding::VALID) return ceil_div(extent - span + 1, axis.stride);
  if (padding != schema::Padding::SAME)
    fail(Fault::invalid, "its padding has the unknown code {}", static_cast<int>(padding));
  const int64_t count = ceil_div(extent, axis.stride);
  axis.pad = static_cast<int>(std::max<int64_t>((count - 1) * axis.stride + span - extent, 0) / 2);
  return count;
}

// Completes a window that steps over the first input to make the output.
Window place_window(const Call& call, Window window, schema::Padding padding, int64_t channels) {
  const Shape input = image_shape(call, call.input(0));
  call.expect_output(
      {input[0], place_axis(window.y, padding, input[1]), place_axis(window.x, padding, input[2]), channels});
  return window;
}

// Data, weights and bias. A 16x8 layer that asks for 32-bit sums and has no bias gets one that selects them.
std::vector<TensorId> weighted_inputs(const Call& call, std::array<int, 3> indices,
                                      schema::ElementType sum_type = {}) {
  std::vector<TensorId> inputs = call.layer_inputs(indices[0], indices[1], indices[2]);
  const Tensor weights = call.tensor(inputs[1]);
  const bool honours_zero_point =
      call.code() == schema::Builtin::FULLY_CONNECTED && weights.quantization.scales.size() == 1;
  if (weights.type == DType::int8 && weights.quantization.zero_point != 0 && !honours_zero_point)
    fail(Fault::unsupported, "its weights have the zero point {}, not 0", weights.quantization.zero_point);
  if (inputs.size() == 2 && sum_type == schema::ElementType::INT32 &&
      call.tensor(inputs[0]).type == DType::int16 && !weights.shape.empty()) {
    const int64_t channels = weights.shape[0];
    inputs.push_back(call.add_tensor(
        {"zeros", DType::int32, {channels}, {}, owned_constant(std::vector<int32_t>(channels))}));
  }
  return inputs;
}

template <typename Op, typename Options>
void translate_convolution(const Call& call, int channel_axis) {
  const auto& options = call.options<Options>();
  schema::ElementType sum_type{};
  if constexpr (std::is_same_v<Op, Conv>) sum_type = options.sum_type();
  const std::vector<TensorId> inputs = weighted_inputs(call, {0, 1, 2}, sum_type);
  const Shape weights = image_shape(call, inputs[1]);
  const Window window{{static_cast<int>(weights[1]), options.stride_y(), options.dilation_y()},
                      {static_cast<int>(weights[2]), options.stride_x(), options.dilation_x()}};
  const Op op{place_window(call, window, options.padding(), weights[channel_axis]),
              to_activation(options.activation())};
  call.emit(op, inputs, call.output());
}

}  // namespace

Activation to_activation(schema::Fused fused) {
  switch (fused) {
    case schema::Fused::NONE: return Activation::none;
    case schema::Fused::RELU: return Activation::relu;
    case schema::Fused::RELU6: return Activation::relu6;
    case schema::Fused::RELU_N1_TO_1: return Activation::relu_n1_to_1;
    case schema::Fused::TANH:
    case schema::Fused::SIGN_BIT:
      fail(Fault::unsupported, "its fused activation is {}", schema::EnumNameFused(fused));
  }
  fail(Fault::invalid, "its fused activation has the unknown code {}", static_cast<int>(fused));
}

void translate_conv(const Call& call) { translate_convolution<Conv, schema::ConvOptions>(call, 0); }

void translate_depthwise_conv(const Call& call) {
  translate_convolution<DepthwiseConv, schema::DepthwiseOptions>(call, 3);
}

void translate_transposed_conv(const Call& call) {
  const auto& options = call.options<schema::TransposedConvOptions>();
  const std::vector<TensorId> inputs = weighted_inputs(call, {2, 1, 3});
  const Shape weights = image_shape(call, inputs[1]);
  // As in TFLM, a shape that arrives at run time is taken to be the one that the file states.
  if (call.tensor(call.parameter(0)).constant) call.expect_output(call.integers(0, "output shape", 4));
  const Shape output = image_shape(call, call.output());
  // It is padded as the convolution that would take its output back to its input.
  Window window{{static_cast<int>(weights[1]), options.stride_y()},
                {static_cast<int>(weights[2]), options.stride_x()}};
  place_axis(window.y, options.padding(), output[1]);
  place_axis(window.x, options.padding(), output[2]);
  const TransposedConv op{window, to_activation(options.activation())};
  call.emit(op, inputs, call.output());
}

void translate_volume_conv(const Call& call) {
  const auto& options = call.options<schema::VolumeConvOptions>();
  std::vector<TensorId> inputs = call.layer_inputs(0, 1, 2);
  const Shape volume = call.shape(inputs[0]), filter = call.shape(inputs[1]);  // depth, y, x, in, out
  if (volume.size() != 5 || filter.size() != 5 || volume[4] != filter[3])
    fail(Fault::invalid, "its weights are {} for an input of {}", to_text(filter), to_text(volume));
  if (call.tensor(inputs[0]).type != DType::float32 || call.tensor(inputs[1]).type != DType::float32)
    fail(Fault::unsupported, "it is quantised");
  WindowAxis depth{static_cast<int>(filter[0]), options.stride_z(), options.dilation_z()};
  Conv planar{{{static_cast<int>(filter[1]), options.stride_y(), options.dilation_y()},
               {static_cast<int>(filter[2]), options.stride_x(), options.dilation_x()}},
              to_activation(options.activation())};
  const TensorId output =
      call.expect_output({volume[0], place_axis(depth, options.padding(), volume[1]),
                          place_axis(planar.window.y, options.padding(), volume[2]),
                          place_axis(planar.window.x, options.padding(), volume[3]), filter[4]});
  const TensorId turned = call.compute(Transpose{{4, 1, 2, 0, 3}}, {inputs[1]}, DType::float32,
                                       {filter[4], filter[1], filter[2], filter[0], filter[3]});
  inputs[1] = call.reshaped(turned, {filter[4], filter[1], filter[2], filter[0] * filter[3]});
  call.assembler().make_constant(inputs[1]);
  add_volume_conv(call.assembler(), call.tensor(output).name, planar, depth, inputs, output);
}

void translate_dense(const Call& call) {
  const auto& options = call.options<schema::DenseOptions>();
  if (options.shuffled_weights() != 0) fail(Fault::unsupported, "its weights are shuffled");
  if (options.own_quantization() != nullptr && options.own_quantization()->size() > 0)
    fail(Fault::unsupported, "it has a quant_spec");
  const Dense op{to_activation(options.activation())};
  const std::vector<TensorId> inputs = weighted_inputs(call, {0, 1, 2}, options.sum_type());
  // The output either keeps the input's leading axes, or is a list of vectors.
  Shape shape = call.shape(inputs[0]);
  if (const Shape weights = call.shape(inputs[1]); weights.size() == 2) {
    if (call.shape(call.output()).size() <= 2 || shape.empty())
      shape = {element_count(shape) / weights[1], 0};
    shape.back() = weights[0];
  }
  call.emit(op, inputs, call.infer_output(shape));
}

void translate_matmul(const Call& call) {
  const auto& options = call.options<schema::MatMulOptions>();
  const MatMul op{options.transposes_first(), options.transposes_second()};
  const TensorId first = call.input(0), second = call.input(1);
  call.emit(op, {first, second},
            call.infer_output(product_shape(op, call.shape(first), call.shape(second)).value_or(Shape{})));
}

void translate_pool(const Call& call, Pool::Kind kind) {
  const auto& options = call.options<schema::PoolOptions>();
  const Window window{{options.size_y(), options.stride_y()}, {options.size_x(), options.stride_x()}};
  const int64_t channels = image_shape(call, call.input(0))[3];
  const Pool op{kind, place_window(call, window, options.padding(), channels),
                to_activation(options.activation())};
  call.emit(op, {call.input(0)}, call.output());
}

void translate_resize(const Call& call, Resize::Kind kind) {
  const Shape input = image_shape(call, call.input(0));
  const std::vector<int64_t> size = call.integers(1, "size", 2);
  call.expect_output({input[0], size[0], size[1], input[3]});
  const auto with = [&](const auto& options) {
    const Tensor image = call.tensor(call.input(0));
    // LiteRT resizes uint8 in floats, and no runtime rescales, so neither has bits to follow.
    const bool exact_step = image.type == DType::uint8 || differ_in_steps(image, call.tensor(call.output()));
    call.emit(Resize{kind, options.align_corners(), options.half_pixel_centers(), {}, {}, exact_step},
              {call.input(0)}, call.output());
  };
  if (kind == Resize::Kind::nearest) return with(call.options<schema::NearestOptions>());
  with(call.options<schema::BilinearOptions>());
}

}  // namespace snugc::tflite
