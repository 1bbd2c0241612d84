// The ends of detectors.
#include <cmath>

#include "base/error.h"
#include "import/tflite/custom_options.h"
#include "import/tflite/translators.h"
#include "ops/rewrite.h"

namespace snugc::tflite {
namespace {

// Of a SuppressBoxes.
struct Kept {
  TensorId places, corners, scores, count;
};

Kept emit_suppression(const Call& call, const SuppressBoxes& op, std::vector<TensorId> inputs, int64_t most) {
  const auto add = [&](DType type, Shape shape) {
    return call.add_tensor({call.tensor(call.output()).name, type, std::move(shape)});
  };
  const Kept kept{add(DType::int32, {most, 3}), add(DType::float32, {most, 4}), add(DType::float32, {most}),
                  add(DType::int32, {})};
  call.emit_several(op, std::move(inputs), {kept.places, kept.corners, kept.scores, kept.count});
  return kept;
}

// 1 for the classes, and 2 for the boxes.
TensorId column_of(const Call& call, const Kept& kept, int column) {
  const int64_t most = call.shape(kept.places)[0];
  return call.reshaped(call.compute(Slice{{0, column}, {1, 1}}, {kept.places}, DType::int32, {most, 1}),
                       {most});
}

TensorId with_zeros_for_none(const Call& call, TensorId indices) {
  return call.compute(Unary{Unary::Kind::relu}, {indices}, DType::int32, call.shape(indices));
}

// Returns the scores and their indices.
std::array<TensorId, 2> emit_best(const Call& call, TensorId scores, int64_t count) {
  Tensor best = call.tensor(scores);
  if (best.shape.empty()) fail(Fault::invalid, "its input is a scalar");
  best.shape.back() = count;
  const std::array outputs{
      call.add_tensor({call.tensor(call.output()).name, best.type, best.shape, best.quantization}),
      call.add_tensor({call.tensor(call.output()).name, DType::int32, best.shape})};
  call.emit_several(TopK{}, {scores}, {outputs.begin(), outputs.end()});
  return outputs;
}

TensorId real_anchors(const Call& call) {
  const TensorId anchors = call.parameter(2);
  const Tensor stored = call.tensor(anchors);
  if (stored.type == DType::float32 || !stored.constant) return anchors;
  const TensorId real = call.compute(Convert{}, {anchors}, DType::float32, stored.shape);
  return call.add_tensor(fold_tensors(Convert{}, {stored}, call.tensor(real)));
}

// Without the background, which may come first.
TensorId class_scores(const Call& call, int64_t classes) {
  const TensorId all = call.input_as_stored(1);
  const Tensor scores = call.tensor(all);
  if (scores.shape.size() != 3 || scores.shape[0] != 1 ||
      (scores.shape[2] != classes && scores.shape[2] != classes + 1))
    fail(Fault::invalid, "its scores are {} for {} classes", to_text(scores.shape), classes);
  return call.compute(Slice{{0, 0, scores.shape[2] - classes}, {1, 1, 1}}, {all}, scores.type,
                      {1, scores.shape[1], classes}, scores.quantization);
}

// The class of each box that is kept, from those of all boxes. They wait in as few bytes as they need.
TensorId classes_of(const Call& call, const Kept& kept, TensorId all, int64_t classes) {
  const int64_t boxes = element_count(call.shape(all));
  const DType type = classes <= UINT8_MAX + 1 ? DType::uint8 : DType::int32;
  const TensorId narrow = call.compute(Cast{}, {all}, type, call.shape(all));
  // The index -1 finds the zero after them.
  const TensorId padded = call.compute(Pad{{0, 0, 0}, std::vector<uint8_t>(element_bytes(type))}, {narrow},
                                       type, {1, boxes + 1, 1});
  const TensorId indices = column_of(call, kept, 2);
  return call.compute(Gather{}, {call.reshaped(padded, {boxes + 1}), indices}, type, call.shape(indices));
}

}  // namespace

void translate_top_k(const Call& call) {
  const auto [values, indices] = emit_best(call, call.input(0), call.integers(1, "count", 1)[0]);
  call.emit(Reshape{}, {values}, call.shape_output(call.shape(values)));
  const TensorId output = call.shape_output(call.shape(values), 1);
  call.emit(call.tensor(output).type == DType::int32 ? Operator(Reshape{}) : Cast{}, {indices}, output);
}

void translate_suppression(const Call& call) {
  const bool gives_scores = call.code() == schema::Builtin::NON_MAX_SUPPRESSION_V5;
  if (gives_scores && call.real(5, "sigma") != 0) fail(Fault::unsupported, "its suppression is soft");
  const int64_t most = call.integers(2, "most boxes", 1)[0], boxes = element_count(call.shape(call.input(1)));
  const SuppressBoxes op{.least_score = std::nextafter(call.real(4, "least score"), INFINITY),
                         .most_overlap = call.real(3, "most overlap"),
                         .most_of_class = most};
  const TensorId corners = call.reshaped(call.input_as_stored(0), {1, boxes, 4});
  const Kept kept =
      emit_suppression(call, op, {corners, call.reshaped(call.input_as_stored(1), {1, boxes, 1})}, most);
  call.emit(Reshape{}, {with_zeros_for_none(call, column_of(call, kept, 2))}, call.shape_output({most}));
  if (gives_scores) call.emit(Reshape{}, {kept.scores}, call.shape_output({most}, 1));
  call.emit(Reshape{}, {kept.count}, call.output(gives_scores ? 2 : 1));
}

// Unless its suppression is regular, only each box's best class counts. That is found row by row, so the
// scores are never whole.
void translate_detections(const Call& call) {
  const CustomOptions options(call);
  const int64_t most = options.count("max_detections"), classes = options.count("num_classes");
  const bool is_regular = options.real("use_regular_nms", 0) != 0;
  const int64_t classes_of_box = options.count("max_classes_per_detection");
  if (classes_of_box > 1)
    fail(Fault::unsupported, "it gives {} classes for each box, which LiteRT and TFLM lay out differently",
         classes_of_box);
  const SuppressBoxes op{.form = SuppressBoxes::Form::offsets,
                         .divisors = {options.real("y_scale"), options.real("x_scale"),
                                      options.real("h_scale"), options.real("w_scale")},
                         .least_score = options.real("nms_score_threshold"),
                         .most_overlap = options.real("nms_iou_threshold"),
                         .most_of_class = is_regular ? options.count("detections_per_class", 100) : most};

  const TensorId scores = class_scores(call, classes);
  const bool picks_class = !is_regular && classes > 1;
  const std::array best = picks_class ? emit_best(call, scores, 1) : std::array{scores, scores};
  const Kept kept = emit_suppression(call, op, {call.input_as_stored(0), best[0], real_anchors(call)}, most);
  const TensorId labels = picks_class ? classes_of(call, kept, best[1], classes)
                                      : with_zeros_for_none(call, column_of(call, kept, 1));
  call.emit(Reshape{}, {kept.corners}, call.shape_output({1, most, 4}));
  call.emit(Cast{}, {call.reshaped(labels, {1, most})}, call.shape_output({1, most}, 1));
  call.emit(Reshape{}, {kept.scores}, call.shape_output({1, most}, 2));
  call.emit(Cast{}, {call.reshaped(kept.count, {1})}, call.shape_output({1}, 3));
}

}  // namespace snugc::tflite
