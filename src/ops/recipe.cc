#include "ops/recipe.h"

#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "graph/piece_cache.h"
#include "ops/gather.h"
#include "ops/ops.h"
#include "ops/scaling.h"

namespace snugc {
namespace {

constexpr int64_t slab_bytes = 256 << 10;

int64_t leading_count(const Shape& shape, int axes) {
  return element_count({shape.begin(), shape.begin() + axes});
}

// Each part gives an equal share to each of `rounds`.
Constant interleaved(std::string description, std::vector<Constant> parts, int64_t rounds) {
  std::erase_if(parts, [](const Constant& part) { return part.empty(); });
  std::vector<int64_t> ends;
  ends.reserve(parts.size());
  for (const Constant& part : parts)
    ends.push_back((ends.empty() ? 0 : ends.back()) + part.size_bytes() / rounds);
  return {std::move(description), ends.back() * rounds,
          [ends, rounds, parts = std::move(parts)](int64_t offset, std::span<uint8_t> out) {
            while (!out.empty()) {
              const int64_t round = offset / ends.back(), within = offset % ends.back();
              const auto index = std::ranges::upper_bound(ends, within) - ends.begin();
              const int64_t left = ends[index] - within, taken = std::min<int64_t>(left, std::ssize(out));
              parts[index].read((round + 1) * (parts[index].size_bytes() / rounds) - left, out.first(taken));
              out = out.subspan(taken);
              offset += taken;
            }
          }};
}

Constant padded(const std::string& description, Constant source, Shape shape, const Pad& pad,
                const Shape& result) {
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == result[axis]) continue;
    const int64_t index_bytes = source.size_bytes() / shape[axis],
                  after = result[axis] - shape[axis] - pad.before[axis];
    source = interleaved(description,
                         {filled_constant(pad.before[axis] * index_bytes, pad.fill), source,
                          filled_constant(after * index_bytes, pad.fill)},
                         leading_count(shape, axis));
    shape[axis] = result[axis];
  }
  return source;
}

Constant picked(std::string description, const Graph& graph, const Node& node,
                const std::vector<Constant>& inputs, int axis) {
  const Shape& shape = graph.input(node).shape;
  const int64_t extent = shape[axis], count = element_count(graph.input(node, 1).shape);
  const int64_t part_bytes = inputs[0].size_bytes() / leading_count(shape, axis + 1);
  return piecewise_constant(
      std::move(description), leading_count(shape, axis) * count, part_bytes,
      [=, is_wide = graph.input(node, 1).type == DType::int64](int64_t part, std::span<uint8_t> out) {
        const int64_t index = is_wide ? inputs[1].elements<int64_t>(part % count, 1)[0]
                                      : inputs[1].elements<int32_t>(part % count, 1)[0];
        inputs[0].read((part / count * extent + resolve_index(node, index, extent)) * part_bytes, out);
      });
}

bool is_elementwise(const Operator& op) { return is_one_of<Binary, Unary, Select, Convert, Cast>(op); }

// How many leading axes of the output can be cut, with the first input or, element by element, with all.
int cuttable_axes(const Graph& graph, const Node& node) {
  const Shape &input = graph.input(node).shape, &output = graph.output(node).shape;
  const int rank = static_cast<int>(output.size());
  if (is_elementwise(node.op) || is_one_of<Lookup>(node.op)) return rank;
  if (is_one_of<Softmax, Normalize>(node.op)) return rank - 1;
  if (input.size() < 2 || output.empty() || input[0] != output[0]) return 0;
  if (const auto* mean = std::get_if<Mean>(&node.op)) return std::ranges::count(mean->axes, 0) == 0 ? 1 : 0;
  if (const auto* reduce = std::get_if<Reduce>(&node.op))
    return std::ranges::count(reduce->axes, 0) == 0 ? 1 : 0;
  if (const auto* matmul = std::get_if<MatMul>(&node.op))
    return rank == 2 && !matmul->transposes_first ? 1 : 0;
  return is_one_of<Dense>(node.op) && rank == 2 && input.size() == 2 ? 1 : 0;
}

// Narrows a tensor to a range along each leading axis, of which only the last may be longer than 1. Its first
// axis goes with range number `shift`. Returns where that part starts.
int64_t narrow(Tensor& tensor, const std::vector<Range>& ranges, size_t shift) {
  const StridedView whole = whole_view(tensor.shape);
  int64_t first = 0;
  for (size_t axis = 0; axis + shift < ranges.size(); ++axis) {
    if (tensor.shape[axis] == 1) continue;
    const Range range = ranges[axis + shift];
    first += range.first * whole.strides[axis];
    tensor.shape[axis] = range.size();
    Quantization& quantization = tensor.quantization;
    if (quantization.scales.size() <= 1 || quantization.axis != static_cast<int>(axis)) continue;
    quantization.scales = {quantization.scales.begin() + range.first,
                           quantization.scales.begin() + range.end};
    if (quantization.zero_points.empty()) continue;
    quantization.zero_points = {quantization.zero_points.begin() + range.first,
                                quantization.zero_points.begin() + range.end};
    if (range.size() == 1) quantization.zero_point = std::exchange(quantization.zero_points, {})[0];
  }
  return first * element_bytes(tensor.type);
}

// Without its values.
Tensor transposed(Tensor tensor, const Transpose& transpose) {
  tensor.shape = transposed_view(tensor.shape, transpose).shape;
  tensor.constant.reset();
  int& axis = tensor.quantization.axis;
  axis = tensor.quantization.scales.size() <= 1
             ? 0
             : static_cast<int>(std::ranges::find(transpose.order, axis) - transpose.order.begin());
  return tensor;
}

// Runs the interpreter on one slab at a time. It has its own tensors, since a recipe outlives its graph.
class Slabs {
 public:
  Slabs(const Graph& graph, const Node& node, std::vector<Constant> inputs)
      : op_(node.op), output_(graph.output(node)) {
    int64_t largest_bytes = output_.size_bytes();
    for (int index = 0; index < std::ssize(inputs); ++index) {
      inputs_.push_back(graph.input(node, index));
      inputs_.back().constant = std::move(inputs[index]);
      if (is_cut(index)) largest_bytes = std::max(largest_bytes, inputs_.back().size_bytes());
    }
    const int most_axes = cuttable_axes(graph, node);
    for (; axes_ < most_axes && largest_bytes > slab_bytes; ++axes_) largest_bytes /= output_.shape[axes_];
    height_ = std::max<int64_t>(slab_bytes / std::max<int64_t>(largest_bytes, 1), 1);
  }

  void operator()(int64_t offset, std::span<uint8_t> out) const {
    const int64_t index_bytes = output_.size_bytes() / leading_count(output_.shape, axes_);
    while (!out.empty()) {
      int64_t rest = offset / index_bytes, first = rest;
      std::vector<Range> ranges(axes_);
      for (int axis = axes_ - 1; axis >= 0; rest /= output_.shape[axis--]) {
        const int64_t height = axis == axes_ - 1 ? height_ : 1, index = rest % output_.shape[axis];
        ranges[axis] = {index - index % height,
                        std::min(index - index % height + height, output_.shape[axis])};
        first -= index % height;
      }
      const Piece slab = cache_.get(first, [&] { return evaluated(ranges); });
      const int64_t skipped = offset - first * index_bytes,
                    taken = std::min<int64_t>(std::ssize(*slab) - skipped, std::ssize(out));
      std::copy_n(slab->begin() + skipped, taken, out.begin());
      out = out.subspan(taken);
      offset += taken;
    }
  }

  // A transpose of the result would compute all of it again for each tile. One of each input reads the file.
  std::optional<Constant> with_inputs_transposed(const Tensor& result, const Transpose& transpose) const {
    if (!is_elementwise(op_) || result.shape != output_.shape) return std::nullopt;
    Graph graph;
    Node node{.op = op_, .outputs = {graph.tensors.add(transposed(output_, transpose))}};
    std::vector<Constant> values;
    for (Tensor input : inputs_) {
      const size_t added_axes = output_.shape.size() - input.shape.size();
      input.shape.insert(input.shape.begin(), added_axes, 1);
      input.quantization.axis += static_cast<int>(added_axes);
      const Node turn{.op = transpose,
                      .inputs = {graph.tensors.add(input)},
                      .outputs = {graph.tensors.add(transposed(input, transpose))}};
      values.push_back(recipe_for(graph, turn, {input.constant.value()}));
      node.inputs.push_back(turn.outputs[0]);
    }
    return recipe_for(graph, node, std::move(values));
  }

 private:
  bool is_cut(int input) const { return input == 0 || is_elementwise(op_); }

  Bytes evaluated(const std::vector<Range>& ranges) const {
    Graph graph;
    Node node{.op = op_};
    std::vector<Bytes> values(inputs_.size());
    std::vector<const Bytes*> operands;
    for (int index = 0; index < std::ssize(inputs_); ++index) {
      Tensor input = inputs_[index];
      const size_t shift = is_elementwise(op_) ? output_.shape.size() - input.shape.size() : 0;
      const int64_t offset = is_cut(index) ? narrow(input, ranges, shift) : 0;
      values[index] = input.constant.value().elements<uint8_t>(offset, input.size_bytes());
      operands.push_back(&values[index]);
      node.inputs.push_back(graph.tensors.add(std::move(input)));
    }
    Tensor output = output_;
    narrow(output, ranges, 0);
    node.outputs = {graph.tensors.add(std::move(output))};
    return std::move(evaluate(graph, node, operands)[0]);
  }

  Operator op_;
  std::vector<Tensor> inputs_;
  Tensor output_;
  int axes_ = 0;        // that are cut
  int64_t height_ = 1;  // of a slab, along the last of those
  PieceCache cache_;
};

}  // namespace

Constant recipe_for(const Graph& graph, const Node& node, std::vector<Constant> inputs) {
  if (std::holds_alternative<Reshape>(node.op)) return inputs[0];

  std::vector<std::string> sources(inputs.size());
  std::ranges::transform(inputs, sources.begin(), &Constant::description);
  std::string description = fmt::format("{}({})", type_name(graph, node), join(sources, ", "));
  const Shape& shape = graph.input(node).shape;
  const Tensor& output = graph.output(node);
  const int size = element_bytes(output.type);
  if (const auto* transpose = std::get_if<Transpose>(&node.op)) {
    const auto* slabs = inputs[0].size_bytes() > slab_bytes ? inputs[0].reader_as<Slabs>() : nullptr;
    const std::optional<Constant> pushed =
        slabs != nullptr ? slabs->with_inputs_transposed(graph.input(node), *transpose) : std::nullopt;
    return pushed ? *pushed
                  : gathered(std::move(description), inputs[0], transposed_view(shape, *transpose), size);
  }
  if (const auto* slice = std::get_if<Slice>(&node.op))
    return gathered(std::move(description), inputs[0], sliced_view(shape, *slice, output.shape), size);
  if (std::holds_alternative<Broadcast>(node.op))
    return gathered(std::move(description), inputs[0], broadcast_view(shape, output.shape), size);
  if (const auto* concat = std::get_if<Concat>(&node.op))
    return interleaved(std::move(description), std::move(inputs), leading_count(shape, concat->axis));
  if (const auto* pad = std::get_if<Pad>(&node.op); pad != nullptr && pad->mode == Pad::Mode::constant)
    return padded(description, inputs[0], shape, *pad, output.shape);
  if (const auto* gather = std::get_if<Gather>(&node.op); gather != nullptr && gather->batch_axes == 0)
    return picked(std::move(description), graph, node, inputs, gather->axis);
  return {std::move(description), output.size_bytes(), Slabs(graph, node, std::move(inputs))};
}

}  // namespace snugc
