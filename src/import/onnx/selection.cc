// The ends of detectors.
#include <cmath>

#include "base/error.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

std::optional<float> real_input(Call& call, int index, std::string_view role) {
  const std::optional<Value> input = call.optional_input(index);
  return input ? std::optional(reals_of(as_scalar(*input, role), role)[0]) : std::nullopt;
}

// Quantised bytes stay so while they wait.
TensorId as_stored(Value value) {
  const Tensor stored = value.builder->tensor(value.tensor);
  if (!value.pending || value.pending->scales.size() != 1 || element_bytes(stored.type) != 1)
    return tensor_of(value);
  const Quantization quantization = *value.pending;
  value.pending.reset();
  value.type = stored.type;
  return value.builder->relabel(tensor_of(value), quantization);
}

}  // namespace

Values translate_top_k(Call& call) {
  const Value scores = call.input(0);
  const int axis = resolve_axis(call.integer("axis", -1), scores.rank()), last = scores.rank() - 1;
  const int64_t count = call.opset() < 10 ? call.integer("k") : call.scalar_input(1, "count");
  if (scores.empty()) fail(Fault::unsupported, "its input is empty");
  call.ignore("sorted");  // they always are
  const Value vectors = swapped(scores, axis, last);
  Shape shape = vectors.shape;
  shape.back() = count;
  Builder& builder = call.builder();
  const std::vector<TensorId> best =
      builder.emit(TopK{call.flag("largest", true)}, {numbers_of(vectors)},
                   {{.type = scores.type, .shape = shape}, {.type = DType::int32, .shape = shape}});
  return {swapped(builder.value_of(best[0]), axis, last),
          swapped(cast(builder.value_of(best[1]), DType::int64), axis, last)};
}

// The output has a row for each box that could be kept. Those that are left over hold -1.
Values translate_suppression(Call& call) {
  const Value boxes = call.input(0), scores = call.input(1);
  expect_rank(scores, 3, 3, "scores");
  expect_shape(boxes, {scores.shape[0], scores.shape[2], 4}, "boxes");
  const int64_t of_class =
      call.optional_input(2) ? std::min(call.scalar_input(2, "most boxes of a class"), scores.shape[2]) : 0;
  if (of_class < 1 || scores.empty()) fail(Fault::unsupported, "it keeps no boxes");
  const std::optional<float> threshold = real_input(call, 4, "score threshold");
  // Overlaps are the same with x and y swapped.
  const SuppressBoxes op{
      .form = call.flag("center_point_box") ? SuppressBoxes::Form::centres : SuppressBoxes::Form::corners,
      .least_score = threshold ? std::nextafter(*threshold, INFINITY) : -INFINITY,
      .most_overlap = real_input(call, 3, "overlap threshold").value_or(0),
      .most_of_class = of_class,
      .by_class = true};
  const int64_t most = scores.shape[0] * scores.shape[1] * of_class;
  const std::vector<TensorId> kept =
      call.builder().emit(op, {as_stored(boxes), as_stored(swapped(scores, 1, 2))},
                          {{.type = DType::int32, .shape = {most, 3}},
                           {.type = DType::float32, .shape = {most, 4}},
                           {.type = DType::float32, .shape = {most}},
                           {.type = DType::int32}});
  return {cast(call.builder().value_of(kept[0]), DType::int64)};
}

}  // namespace snugc::onnx
