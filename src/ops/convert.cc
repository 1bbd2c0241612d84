// Changes of type.
#include <cmath>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/scaling.h"

namespace snugc {

int64_t truncated(float real, DType type) {
  if (std::isnan(real)) return 0;
  if (type != DType::int64)
    return static_cast<int64_t>(std::clamp<double>(real, limits_of(type).min, limits_of(type).max));
  return real >= 0x1p63F ? INT64_MAX : static_cast<int64_t>(std::max(real, -0x1p63F));
}

Multiplier scale_ratio(const Graph& graph, const Node& node) {
  return to_multiplier(double{graph.input(node).quantization.scale()} /
                       graph.output(node).quantization.scale());
}

bool differ_in_steps(const Tensor& first, const Tensor& second) {
  const auto has_steps = [](const Tensor& tensor) {
    return domain_of(tensor) == Domain::quantized && tensor.quantization.scales.size() == 1;
  };
  if (first.type != second.type || !has_steps(first) || !has_steps(second)) return false;
  const Quantization &from = first.quantization, &to = second.quantization;
  const auto moves = [&](int32_t stored) {
    return std::abs((stored - from.zero_point) * double{from.scale()} / to.scale() + to.zero_point -
                    stored) >= 0.5;
  };
  return moves(limits_of(first.type).min) || moves(limits_of(first.type).max);
}

namespace ops {
namespace {

int32_t stored_value(float steps, int32_t zero_point, Clamp limits) {
  return clamped(truncated(steps, DType::int32) + zero_point, limits);
}

// Finds the scale and the zero point of each element.
class Channels {
 public:
  explicit Channels(const Tensor& tensor) {
    if (tensor.quantization.scales.size() > 1) shape_ = around_axis(tensor.shape, tensor.quantization.axis);
  }
  int64_t of(int64_t element) const { return shape_.depth == 1 ? 0 : element / shape_.inner % shape_.depth; }

 private:
  AroundAxis shape_;
};

}  // namespace

int32_t quantize(float real, const Quantization& quantization, Clamp limits) {
  return stored_value(std::round(real / quantization.scale()), quantization.zero_point, limits);
}

void check(const Convert&, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  const auto is_stored = [](DType type, int most_bytes) {
    return type != DType::float32 && type != DType::boolean && element_bytes(type) <= most_bytes;
  };
  const bool quantizes = input.type == DType::float32, dequantizes = output.type == DType::float32;
  if (quantizes ? !is_stored(output.type, 2)
                : !is_stored(input.type, 4) || !(dequantizes || is_stored(output.type, 4)))
    fail(Fault::unsupported, "it converts {} to {}", name_of(input.type), name_of(output.type));
  // To or from float, each channel may have its own scale.
  if (!quantizes && (!dequantizes || input.quantization.scales.empty())) expect_one_scale(input, "input");
  if (!dequantizes && (!quantizes || output.quantization.scales.empty())) expect_one_scale(output, "output");
  expect_output_shape(output, input.shape);
}

Bytes compute(const Convert& convert, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor &input = graph.input(node), &output = graph.output(node);
  const Quantization &from = input.quantization, &to = output.quantization;
  const Channels channels(input.type == DType::float32 ? output : input);
  if (input.type == DType::float32) {
    return generate_elements(output, [&](int64_t i) {
      const float steps = element_at<float>(*inputs[0], i) / to.scale(channels.of(i));
      return stored_value(convert.ties_to_even ? std::nearbyint(steps) : std::round(steps),
                          to.zero(channels.of(i)), limits_of(output.type));
    });
  }
  const auto steps = [&](int64_t i) {
    return static_cast<int32_t>(integer_at(*inputs[0], input.type, i) - from.zero(channels.of(i)));
  };
  if (output.type == DType::float32) {
    // Up to 16 bits the product is exact in double, so multiplying there and then narrowing gives the same.
    return generate_elements(
        output, [&](int64_t i) { return from.scale(channels.of(i)) * static_cast<float>(steps(i)); });
  }
  const Multiplier ratio = scale_ratio(graph, node);
  return generate_elements(output, [&](int64_t i) {
    return clamped(int64_t{rescale(steps(i), ratio)} + to.zero(0), limits_of(output.type));
  });
}

void check(const Cast&, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  expect_output_shape(graph.output(node), graph.input(node).shape);
}

Bytes compute(const Cast&, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& output = graph.output(node);
  const DType from = graph.input(node).type, to = output.type;
  if (from == DType::float32) {
    const auto real = [&](int64_t i) { return element_at<float>(*inputs[0], i); };
    if (to == DType::float32) return *inputs[0];
    if (to == DType::boolean) return generate_elements(output, [&](int64_t i) { return real(i) != 0; });
    return generate_elements(output, [&](int64_t i) { return truncated(real(i), to); });
  }
  const auto integer = [&](int64_t i) { return integer_at(*inputs[0], from, i); };
  if (to == DType::float32)
    return generate_elements(output, [&](int64_t i) { return static_cast<float>(integer(i)); });
  if (to == DType::boolean) return generate_elements(output, [&](int64_t i) { return integer(i) != 0; });
  return generate_elements(output, integer);
}

}  // namespace ops
}  // namespace snugc
