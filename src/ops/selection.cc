// Operators that keep the best of many candidates.
#include "ops/selection.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "ops/families.h"
#include "ops/numbers.h"

namespace snugc {

int32_t rank_of(float score) {
  if (std::isnan(score)) return worst_rank;
  const int32_t magnitude = std::bit_cast<int32_t>(score) & INT32_MAX;
  return score < 0 ? -magnitude : magnitude;
}

float real_value(const Tensor& tensor, float stored) {
  if (tensor.type == DType::float32) return stored;
  return (stored - static_cast<float>(tensor.quantization.zero_point)) * tensor.quantization.scale();
}

int32_t least_rank(const SuppressBoxes& op, const Tensor& scores) {
  if (scores.type == DType::float32) return rank_of(op.least_score);
  const Clamp limits = limits_of(scores.type);
  int32_t stored = limits.min;
  while (stored <= limits.max && real_value(scores, static_cast<float>(stored)) < op.least_score) ++stored;
  return stored;
}

namespace ops {
namespace {

using Box = std::array<float, 4>;

void expect_output(const Tensor& output, DType type, const Shape& shape) {
  if (output.type != type)
    fail(Fault::unsupported, "an output is {}, not {}", name_of(output.type), name_of(type));
  expect_output_shape(output, shape);
}

void expect_reals(const Tensor& tensor, std::string_view role) {
  expect_rank(tensor, 3, role);
  if (tensor.type == DType::float32) return;
  if (tensor.type != DType::int8 && tensor.type != DType::uint8) refuse_type(tensor);
  expect_one_scale(tensor, role);
}

std::vector<float> reals_of(const Tensor& tensor, const Bytes& bytes) {
  std::vector<float> reals = numbers_of<float>(tensor.type, bytes);
  for (float& real : reals) real = real_value(tensor, real);
  return reals;
}

Box corners_of(const SuppressBoxes& op, const float* stored, const float* anchor) {
  Box box{stored[0], stored[1], stored[2], stored[3]};
  for (int axis = 0; axis < 2; ++axis) {
    float centre = box[axis], size = box[axis + 2];
    if (op.form == SuppressBoxes::Form::offsets) {
      centre = centre / op.divisors[axis] * anchor[axis + 2] + anchor[axis];
      size = std::exp(size / op.divisors[axis + 2]) * anchor[axis + 2];
    }
    if (op.form != SuppressBoxes::Form::corners)
      box[axis] = centre - size / 2, box[axis + 2] = centre + size / 2;
    if (box[axis] > box[axis + 2]) std::swap(box[axis], box[axis + 2]);
  }
  return box;
}

bool overlaps(const Box& a, const Box& b, float most) {
  const float height = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  const float width = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  if (!(height > 0 && width > 0)) return false;
  const float both = height * width;
  return both / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - both) > most;
}

struct Candidate {
  int32_t batch, label, box;
  float score;
  Box corners;
};

}  // namespace

void check(const TopK&, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 2);
  if (node.outputs.size() != node.inputs.size() + 1)
    fail(Fault::invalid, "it has {} outputs", node.outputs.size());
  const Tensor &scores = graph.input(node), &best = graph.output(node);
  if (scores.type == DType::boolean || scores.type == DType::int64) refuse_type(scores);
  if (scores.quantization.scales.size() > 1 || scores.quantization != best.quantization)
    fail(Fault::unsupported, "its input and output do not have the same one scale");
  if (scores.shape.empty() || best.shape.empty() || best.shape.back() > scores.shape.back())
    fail(Fault::invalid, "it takes {} from {}", to_text(best.shape), to_text(scores.shape));
  Shape shape = scores.shape;
  shape.back() = best.shape.back();
  expect_output(best, scores.type, shape);
  expect_output(graph.output(node, 1), DType::int32, shape);
  if (node.inputs.size() == 1) return;
  const Tensor &items = graph.input(node, 1), &kept = graph.output(node, 2);
  expect_same_type(items, kept);
  if (element_count(items.shape) % element_count(scores.shape) != 0 ||
      element_count(kept.shape) != element_count(items.shape) / scores.shape.back() * shape.back())
    fail(Fault::invalid, "its items are {} for scores of {}", to_text(items.shape), to_text(scores.shape));
}

std::vector<Bytes> compute(const TopK& op, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& scores = graph.input(node);
  const int64_t count = element_count(scores.shape), depth = scores.shape.back();
  const auto rank = [&](int64_t at) {
    if (scores.type != DType::float32) return integer_at(*inputs[0], scores.type, at) * (op.largest ? 1 : -1);
    return int64_t{rank_of(element_at<float>(*inputs[0], at) * (op.largest ? 1.0F : -1.0F))};
  };
  std::vector<int64_t> chosen, order(depth);
  for (int64_t first = 0; first < count; first += depth) {
    std::iota(order.begin(), order.end(), first);
    std::ranges::stable_sort(order, std::greater(), rank);
    chosen.insert(chosen.end(), order.begin(), order.begin() + graph.output(node).shape.back());
  }
  const auto parts_of = [&](const Bytes& all) {
    const int64_t part_bytes = std::ssize(all) / count;
    Bytes parts;
    for (const int64_t at : chosen)
      parts.insert(parts.end(), all.begin() + at * part_bytes, all.begin() + (at + 1) * part_bytes);
    return parts;
  };
  std::vector<Bytes> outputs{parts_of(*inputs[0]), generate_elements(graph.output(node, 1), [&](int64_t i) {
                               return chosen[i] % depth;
                             })};
  if (inputs.size() > 1) outputs.push_back(parts_of(*inputs[1]));
  return outputs;
}

void check(const SuppressBoxes& op, const Graph& graph, const Node& node) {
  const int input_count = op.form == SuppressBoxes::Form::offsets ? 3 : 2;
  expect_inputs(node, input_count, input_count);
  if (node.outputs.size() != 4) fail(Fault::invalid, "it has {} outputs, not 4", node.outputs.size());
  const Tensor &boxes = graph.input(node), &scores = graph.input(node, 1);
  expect_reals(boxes, "boxes");
  expect_reals(scores, "scores");
  if (boxes.shape[0] != scores.shape[0] || boxes.shape[1] != scores.shape[1] || boxes.shape[2] < 4)
    fail(Fault::invalid, "its boxes are {} for scores of {}", to_text(boxes.shape), to_text(scores.shape));
  if (std::isnan(op.least_score) || !(op.most_overlap >= 0 && op.most_overlap <= 1) || op.most_of_class < 1) {
    fail(Fault::invalid, "it keeps {} of a class, with scores from {} and overlaps up to {}",
         op.most_of_class, op.least_score, op.most_overlap);
  }
  if (input_count == 3) {
    const Tensor& anchors = graph.input(node, 2);
    if (anchors.type != DType::float32 || !anchors.constant)
      fail(Fault::unsupported, "its anchors are not constant");
    if (anchors.shape != Shape{boxes.shape[1], 4})
      fail(Fault::invalid, "its anchors are {} for boxes of {}", to_text(anchors.shape),
           to_text(boxes.shape));
    if (!std::ranges::all_of(op.divisors,
                             [](float divisor) { return divisor > 0 && std::isfinite(divisor); }))
      fail(Fault::invalid, "the scales of its boxes are not all positive");
  }
  const int64_t most = element_count(graph.output(node, 2).shape);
  expect_output(graph.output(node), DType::int32, {most, 3});
  expect_output(graph.output(node, 1), DType::float32, {most, 4});
  expect_output(graph.output(node, 2), DType::float32, {most});
  expect_output(graph.output(node, 3), DType::int32, {});
}

std::vector<Bytes> compute(const SuppressBoxes& op, const Graph& graph, const Node& node, Inputs inputs) {
  const Shape& shape = graph.input(node, 1).shape;
  const int64_t box_values = graph.input(node).shape[2], most = graph.output(node).shape[0];
  const std::vector<float> boxes = reals_of(graph.input(node), *inputs[0]);
  const std::vector<float> scores = reals_of(graph.input(node, 1), *inputs[1]);
  const std::vector<float> anchors =
      inputs.size() > 2 ? reals_of(graph.input(node, 2), *inputs[2]) : std::vector<float>(4 * shape[1]);

  std::vector<Candidate> candidates, kept;
  for (int32_t batch = 0; batch < shape[0]; ++batch) {
    for (int32_t label = 0; label < shape[2]; ++label) {
      for (int32_t box = 0; box < shape[1]; ++box) {
        const int64_t at = batch * shape[1] + box;
        if (const float score = scores[at * shape[2] + label]; score >= op.least_score)
          candidates.push_back({batch, label, box, score,
                                corners_of(op, &boxes[at * box_values], &anchors[int64_t{4} * box])});
      }
    }
  }
  std::ranges::stable_sort(candidates, {}, [&](const Candidate& each) {
    return std::tuple(each.batch, op.by_class ? each.label : 0, -each.score);
  });
  for (const Candidate& next : candidates) {
    if (std::ssize(kept) == most) break;
    const auto is_rival = [&](const Candidate& other) {
      return other.batch == next.batch && other.label == next.label;
    };
    const auto hides = [&](const Candidate& other) {
      return is_rival(other) && overlaps(other.corners, next.corners, op.most_overlap);
    };
    if (std::ranges::count_if(kept, is_rival) < op.most_of_class && std::ranges::none_of(kept, hides))
      kept.push_back(next);
  }

  const int64_t count = std::ssize(kept);
  kept.resize(most, {-1, -1, -1, 0, {}});
  return {generate_elements(graph.output(node),
                            [&](int64_t i) {
                              return std::array{kept[i / 3].batch, kept[i / 3].label, kept[i / 3].box}[i % 3];
                            }),
          generate_elements(graph.output(node, 1), [&](int64_t i) { return kept[i / 4].corners[i % 4]; }),
          generate_elements(graph.output(node, 2), [&](int64_t i) { return kept[i].score; }),
          generate_elements(graph.output(node, 3), [&](int64_t) { return count; })};
}

}  // namespace ops
}  // namespace snugc
