#include <cmath>

#include "base/text.h"
#include "ops/block_sum.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/strided.h"

namespace snugc {
namespace {

constexpr int64_t constant_limit_bytes = int64_t{1} << 40;

bool is_below(int64_t limit_bytes, const Shape& shape, int64_t element_size_bytes) {
  int64_t size_bytes = element_size_bytes;
  for (const int64_t extent : shape) {
    if (extent >= ops::size_limit_bytes || extent > (limit_bytes - 1) / size_bytes) return false;
    size_bytes *= extent;
  }
  return true;
}

Range zero_points_of(DType type) {
  switch (type) {
    case DType::int8: return {-128, 128};
    case DType::uint8: return {0, 256};
    case DType::int16: return {-32768, 32768};
    case DType::int32: return {INT32_MIN, int64_t{INT32_MAX} + 1};
    default: return {0, 1};
  }
}

template <typename... Args>
[[noreturn]] void fail_tensor(Fault fault, const Tensor& tensor, fmt::format_string<Args...> message,
                              Args&&... args) {
  fail(fault, "tensor '{}' {}", printable(tensor.name), fmt::format(message, std::forward<Args>(args)...));
}

void check_quantization(const Tensor& tensor) {
  const auto& [scales, zero_point, axis, zero_points] = tensor.quantization;
  for (const float scale : scales) {
    if (!std::isfinite(scale) || scale <= 0)
      fail_tensor(Fault::invalid, tensor, "has the scale {}, which is not a positive number", scale);
  }
  const auto check_zero_point = [&](int32_t value) {
    if (!zero_points_of(tensor.type).contains(value))
      fail_tensor(Fault::invalid, tensor, "is {} and has the zero point {}", name_of(tensor.type), value);
  };
  check_zero_point(zero_point);
  std::ranges::for_each(zero_points, check_zero_point);
  if (!zero_points.empty() && zero_points.size() != scales.size())
    fail_tensor(Fault::invalid, tensor, "has {} zero points for {} scales", zero_points.size(),
                scales.size());
  if (scales.size() > 1 &&
      (!Range{0, std::ssize(tensor.shape)}.contains(axis) || tensor.shape[axis] != std::ssize(scales))) {
    fail_tensor(Fault::invalid, tensor, "is {} and has {} scales along axis {}", to_text(tensor.shape),
                scales.size(), axis);
  }
}

// The extent that holds the image, its pads, and the window one stride past its last position.
int64_t reach(const WindowAxis& axis, int64_t image_extent, int64_t position_count) {
  if (axis.size < 1 || axis.stride < 1 || axis.dilation < 1 || axis.pad < 0) {
    fail(Fault::invalid, "its window has size {}, stride {}, dilation {} and pad {}", axis.size, axis.stride,
         axis.dilation, axis.pad);
  }
  return std::max(image_extent + axis.pad, position_count * axis.stride + int64_t{axis.size} * axis.dilation);
}

}  // namespace

void check_tensor(const Tensor& tensor) {
  const Shape& shape = tensor.shape;
  if (std::ssize(shape) > max_rank)
    fail_tensor(Fault::unsupported, tensor, "has {} axes; the limit is {}", shape.size(), max_rank);
  for (const int64_t extent : shape) {
    if (extent < 0) fail_tensor(Fault::invalid, tensor, "has the shape {}", to_text(shape));
    if (extent == 0) fail_tensor(Fault::unsupported, tensor, "is empty ({})", to_text(shape));
  }
  if (!is_below(tensor.constant ? constant_limit_bytes : ops::size_limit_bytes, shape,
                element_bytes(tensor.type))) {
    fail_tensor(Fault::unsupported, tensor, "is {}, which takes {}", to_text(shape),
                tensor.constant ? "1 TiB or more, or has an axis of 2^31 or more" : "2 GiB or more");
  }
  if (tensor.constant && tensor.constant->size_bytes() != tensor.size_bytes()) {
    fail_tensor(Fault::invalid, tensor, "needs {} bytes of data and has {}", tensor.size_bytes(),
                tensor.constant->size_bytes());
  }
  check_quantization(tensor);
}

namespace ops {

void expect_inputs(const Node& node, int least, int most) {
  const int64_t count = std::ssize(node.inputs);
  if (count < least) fail(Fault::invalid, "it has {} inputs and needs {}", count, least);
  if (count > most) fail(Fault::invalid, "it has {} inputs and takes at most {}", count, most);
}

void expect_rank(const Tensor& tensor, int rank, std::string_view role) {
  if (std::ssize(tensor.shape) != rank)
    fail(Fault::invalid, "its {} must have {} axes, not the shape {}", role, rank, to_text(tensor.shape));
}

void expect_output_shape(const Tensor& output, const Shape& shape) {
  if (output.shape != shape)
    fail(Fault::invalid, "its output is {} but should be {}", to_text(output.shape), to_text(shape));
}

void expect_same_type(const Tensor& input, const Tensor& output) {
  if (input.type != output.type)
    fail(Fault::invalid, "its input is {} but its output is {}", name_of(input.type), name_of(output.type));
}

void expect_axis(int axis, const Shape& shape) {
  if (!Range{0, std::ssize(shape)}.contains(axis))
    fail(Fault::invalid, "it works along axis {} of {}", axis, to_text(shape));
}

void expect_like_input(const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  expect_same_type(graph.input(node), graph.output(node));
  expect_output_shape(graph.output(node), graph.input(node).shape);
}

void expect_broadcast(const Graph& graph, const Node& node) {
  Shape shape;
  for (const TensorId id : node.inputs) {
    const Shape& next = graph.tensors[id].shape;
    const std::optional<Shape> both = broadcast_shape(shape, next);
    if (!both) fail(Fault::invalid, "its inputs {} and {} do not broadcast", to_text(shape), to_text(next));
    shape = *both;
  }
  expect_output_shape(graph.output(node), shape);
}

void refuse_type(const Tensor& input) {
  fail(Fault::unsupported, "it does not take {}{}", domain_of(input) == Domain::quantized ? "quantised " : "",
       name_of(input.type));
}

void expect_affine(const Tensor& tensor, std::string_view role) {
  if (tensor.type != DType::int8 && tensor.type != DType::int16)
    fail(Fault::unsupported, "its {} is {}, not int8 or int16", role, name_of(tensor.type));
  expect_one_scale(tensor, role);
}

void expect_quantized(const Tensor& tensor, std::string_view role) {
  expect_affine(tensor, role);
  if (tensor.type == DType::int16 && tensor.quantization.zero_point != 0)
    fail(Fault::unsupported, "its {} is int16 with the zero point {}, not 0", role,
         tensor.quantization.zero_point);
}

void expect_one_scale(const Tensor& tensor, std::string_view role) {
  const size_t count = tensor.quantization.scales.size();
  if (count != 1) fail(Fault::unsupported, "its {} has {} quantisation scales, not one", role, count);
}

void expect_short_sums(const Tensor& input, int64_t terms) {
  if (input.type == DType::float32 && terms > most_unblocked_terms)
    fail(Fault::unsupported, "it sums {} terms in float32, which is more than {}", terms,
         most_unblocked_terms);
}

void expect_images(const Graph& graph, const Node& node) {
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  expect_rank(input, 4, "input");
  expect_rank(output, 4, "output");
  expect_output_shape(output, {input.shape[0], output.shape[1], output.shape[2], output.shape[3]});
}

void expect_like_images(const Graph& graph, const Node& node) {
  const Tensor &input = graph.input(node), &output = graph.output(node);
  if (input.type != DType::float32 && (element_bytes(input.type) > 2 || input.type == DType::boolean))
    fail(Fault::unsupported, "its input is {}, not int8, uint8, int16 or float32", name_of(input.type));
  if (output.type != input.type)
    fail(Fault::unsupported, "its output is {}, not {}", name_of(output.type), name_of(input.type));
  if (input.quantization.scales.size() > 1) expect_one_scale(input, "input");
  if (output.quantization.scales.size() > 1) expect_one_scale(output, "output");
  expect_images(graph, node);
  expect_output_shape(output, {input.shape[0], output.shape[1], output.shape[2], input.shape[3]});
}

void expect_window(const Window& window, const Tensor& image, const Shape& positions) {
  const Shape padded{reach(window.y, image.shape[1], positions[1]),
                     reach(window.x, image.shape[2], positions[2]), image.shape[3]};
  if (!is_below(ops::size_limit_bytes, padded, element_bytes(image.type)))
    fail(Fault::unsupported, "its window reaches over {}, which takes 2 GiB or more", to_text(padded));
}

}  // namespace ops
}  // namespace snugc
