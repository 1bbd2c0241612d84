#include "kernels/zdnn/calls.h"

#include <algorithm>

#include "base/integers.h"
#include "kernels/zdnn/stick.h"
#include "ops/recurrent.h"

namespace snugc::zdnn {
namespace {

constexpr int64_t most_extent = 32'768;
constexpr int64_t most_tensor_bytes = int64_t{4} << 30;
constexpr int most_stride = 13;
constexpr int most_sliding_taps = 64;
constexpr int most_whole_image_taps = 448;

bool fits(int64_t matrices, int64_t rows, int64_t columns) {
  return std::max({matrices, rows, columns}) <= most_extent &&
         matrices * ceil_div(rows, page_sticks) * ceil_div(columns, stick_cells) * page_bytes <=
             most_tensor_bytes;
}

// zdnn_conv2d() has no groups and no dilation. A program can pad the image first, so any padding will do.
bool suits(const Window& window, const Shape& image, int64_t group_inputs, int64_t outputs) {
  const auto& [y, x] = window;
  const bool covers_image = y.size == image[1] && x.size == image[2] && y.pad == 0 && x.pad == 0;
  const int taps = std::max(y.size, x.size);
  const bool slides = taps <= most_sliding_taps && std::max(y.stride, x.stride) <= most_stride;
  return group_inputs == image[3] && y.span() == y.size && x.span() == x.size &&
         (slides || (covers_image && taps <= most_whole_image_taps)) &&
         fits(int64_t{y.size} * x.size, group_inputs, outputs);
}

bool suits(const Recurrent& op, const RecurrentSize& size) {
  const bool is_usual = op.kind == Recurrent::Kind::lstm ? op.cell_clip == 0 : op.resets_after_product;
  return is_usual && op.activation == Unary::Kind::tanh &&
         fits(2, std::max(size.inputs, size.units), size.gates * round_up(size.units, stick_cells));
}

bool can_run(const Graph& graph, const Node& node) {
  if (!is_one_of<Conv, DepthwiseConv, Dense, MatMul, Recurrent>(node.op)) return false;
  const Tensor& weights = graph.input(node, 1);
  if (!weights.constant || weights.type != DType::float32) return false;
  const Shape &input = graph.input(node).shape, &shape = weights.shape;
  if (const auto* conv = std::get_if<Conv>(&node.op)) return suits(conv->window, input, shape[3], shape[0]);
  if (const auto* conv = std::get_if<DepthwiseConv>(&node.op)) return suits(conv->window, input, 1, shape[3]);
  if (const auto* op = std::get_if<Recurrent>(&node.op)) return suits(*op, recurrent_size(graph, node));
  const int64_t columns = graph.output(node).shape.empty() ? 1 : graph.output(node).shape.back();
  const int64_t matrix = shape.back() * shape[shape.size() - 2];
  return is_one_of<Dense>(node.op) ? fits(1, shape[1], shape[0])
                                   : fits(element_count(shape) / matrix, matrix / columns, columns);
}

}  // namespace

std::vector<int> stickified_inputs(const Graph& graph, const Node& node) {
  if (!can_run(graph, node)) return {};
  if (!is_one_of<Recurrent>(node.op)) return node.inputs.size() > 2 ? std::vector{1, 2} : std::vector{1};
  const std::optional<int> hidden_biases = hidden_biases_input(node);
  return hidden_biases ? std::vector{1, 3, 2, *hidden_biases} : std::vector{1, 3, 2};
}

std::vector<const Node*> directions_of(const Graph& graph, const Node& node) {
  const auto& own = std::get<Recurrent>(node.op);
  if (!own.bidirectional_layer) return {&node};
  for (const Node& other : graph.nodes) {
    const auto* op = std::get_if<Recurrent>(&other.op);
    if (op != nullptr && op->bidirectional_layer == own.bidirectional_layer &&
        op->is_backward != own.is_backward && can_run(graph, other))
      return own.is_backward ? std::vector{&other, &node} : std::vector{&node, &other};
  }
  return {&node};
}

}  // namespace snugc::zdnn
