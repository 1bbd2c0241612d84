#include <cmath>
#include <cstring>

#include "ops/families.h"

namespace snugc::ops {
namespace {

bool is_byte(DType type) { return type == DType::int8 || type == DType::uint8; }

Clamp limits_of(DType type) { return type == DType::uint8 ? Clamp{0, 255} : Clamp{}; }

int32_t less_zero_point(uint8_t byte, const Tensor& tensor) {
  return (tensor.type == DType::uint8 ? byte : static_cast<int8_t>(byte)) - tensor.quantization.zero_point;
}

}  // namespace

int32_t quantize(float real, const Quantization& quantization, Clamp limits) {
  if (std::isnan(real)) return quantization.zero_point;
  const double steps = std::round(real / quantization.scale());
  return static_cast<int32_t>(std::clamp<double>(steps + quantization.zero_point, limits.min, limits.max));
}

void check(const Convert&, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  const bool supported = is_byte(input.type) ? is_byte(output.type) || output.type == DType::float32
                                             : is_byte(output.type) && input.type == DType::float32;
  if (!supported) fail(Fault::unsupported, "it converts {} to {}", name_of(input.type), name_of(output.type));
  if (is_byte(input.type)) expect_one_scale(input, "input");
  if (is_byte(output.type)) expect_one_scale(output, "output");
  expect_output_shape(output, input.shape);
}

Bytes compute(const Convert&, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor &input = graph.input(node), &output = graph.output(node);
  const Bytes& from = *inputs[0];
  Bytes to(output.size_bytes());
  float real = 0;
  if (input.type == DType::float32) {
    for (size_t i = 0; i < to.size(); ++i) {
      std::memcpy(&real, &from[i * sizeof real], sizeof real);
      to[i] = static_cast<uint8_t>(quantize(real, output.quantization, limits_of(output.type)));
    }
  } else if (output.type == DType::float32) {
    for (size_t i = 0; i < from.size(); ++i) {
      // The product is exact in double, so multiplying there and then narrowing gives the same.
      real = input.quantization.scale() * static_cast<float>(less_zero_point(from[i], input));
      std::memcpy(&to[i * sizeof real], &real, sizeof real);
    }
  } else {
    const Multiplier ratio = to_multiplier(double{input.quantization.scale()} / output.quantization.scale());
    for (size_t i = 0; i < to.size(); ++i) {
      const int64_t value = rescale(less_zero_point(from[i], input), ratio);
      to[i] = saturate(value + output.quantization.zero_point, limits_of(output.type));
    }
  }
  return to;
}

}  // namespace snugc::ops
