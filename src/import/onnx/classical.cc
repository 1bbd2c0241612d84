// The operators of ai.onnx.ml that scikit-learn's scalers, linear models and perceptrons are exported with.
#include <cmath>

#include "base/error.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

// [samples, features]
Value samples_input(Call& call) {
  const Value input = cast(call.input(0), DType::float32);
  expect_rank(input, 1, 2, "input");
  return with_rank(input, 2);
}

std::optional<Value> real_list(Call& call, Name name) {
  const Attribute* list = call.attribute(name, Attribute::Kind::reals);
  if (list == nullptr || list->reals.empty()) return std::nullopt;
  return constant(call.builder(), DType::float32, {std::ssize(list->reals)}, list->reals);
}

// [samples, outputs]
Value linear_scores(Call& call) {
  const Value samples = samples_input(call);
  const std::optional<Value> weights = real_list(call, "coefficients"), bias = real_list(call, "intercepts");
  if (!weights || samples.empty()) fail(Fault::invalid, "it has no coefficients or no features");
  const Value matrix = reshaped(*weights, {weights->size() / samples.shape[1], samples.shape[1]});
  if (bias) expect_shape(*bias, {matrix.shape[0]}, "intercepts");
  return matmul(samples, swapped(matrix, 0, 1), bias);
}

Value transformed(Call& call, const Value& scores) {
  const std::string_view kind = call.choice("post_transform", {"NONE", "LOGISTIC", "SOFTMAX"});
  if (kind == "NONE") return scores;
  return kind == "LOGISTIC" ? unary(Unary::Kind::logistic, scores)
                            : along(Softmax{}, scores, 1, scores.shape[1]);
}

}  // namespace

Values translate_scaler(Call& call) {
  Value value = cast(call.input(0), DType::float32);
  if (const std::optional<Value> offset = real_list(call, "offset")) value = value - *offset;
  if (const std::optional<Value> scale = real_list(call, "scale")) value = value * *scale;
  return {value};
}

// A sample whose norm is 0 stays as it is.
Values translate_normalizer(Call& call) {
  const Value samples = samples_input(call);
  const std::string_view kind = call.choice("norm", {"MAX", "L1", "L2"});
  Value norm = kind == "MAX"
                   ? reduce(Reduce::Kind::maximum, samples, {1})
                   : reduce(Reduce::Kind::sum,
                            unary(kind == "L1" ? Unary::Kind::abs : Unary::Kind::square, samples), {1});
  if (kind == "L2") norm = unary(Unary::Kind::sqrt, norm);
  const Value is_zero = binary(Binary::Kind::equal, norm, 0.0);
  return {reshaped(samples / where(is_zero, scalar(norm, 1), norm), call.input(0).shape)};
}

Values translate_binarizer(Call& call) {
  const Value input = call.input(0);
  expect_type(input, DType::float32, "input");
  return {cast(binary(Binary::Kind::greater, input, double{call.real("threshold", 0)}), DType::float32)};
}

Values translate_imputer(Call& call) {
  const Value input = call.input(0);
  const std::optional<Value> values = real_list(call, "imputed_value_floats");
  if (!values || input.type != DType::float32) fail(Fault::unsupported, "it imputes integers");
  call.ignore("replaced_value_int64");
  const float missing = call.real("replaced_value_float", 0);
  const Value is_missing = std::isnan(missing) ? binary(Binary::Kind::not_equal, input, input)
                                               : binary(Binary::Kind::equal, input, double{missing});
  return {where(is_missing, *values, input)};
}

Values translate_linear_regressor(Call& call) {
  const Value scores = linear_scores(call);
  if (call.integer("targets", 1) != scores.shape[1])
    fail(Fault::invalid, "its coefficients are for {} targets", scores.shape[1]);
  call.choice("post_transform", {"NONE"});
  return {scores};
}

Values translate_linear_classifier(Call& call) {
  call.ignore("multi_class");  // post_transform says what follows from it
  const Attribute* names = call.attribute("classlabels_strings", Attribute::Kind::texts);
  const Attribute* numbers = call.attribute("classlabels_ints", Attribute::Kind::integers);
  const int64_t classes = numbers != nullptr ? std::ssize(numbers->integers)
                          : names != nullptr ? std::ssize(names->texts)
                                             : 0;
  if (numbers == nullptr && call.wants(0))
    fail(Fault::unsupported, "its labels are text; --outputs can choose the scores alone");
  const Value scores = linear_scores(call);
  if (scores.shape[1] == 1 && classes == 2)
    fail(Fault::unsupported, "it has one score for two classes, where ONNX and ONNX Runtime differ");
  if (scores.shape[1] != classes)
    fail(Fault::invalid, "it has {} labels for {} scores", classes, scores.shape[1]);
  Value labels = squeezed(arg_extreme({.axis = 1}, scores), {1});
  if (numbers != nullptr) labels = gather(integer_list(call.builder(), numbers->integers), labels, 0);
  return {labels, transformed(call, scores)};
}

Values translate_feature_extractor(Call& call) {
  const Value values = call.input(0), indices = call.input(1);
  expect_rank(values, 1, max_rank, "input");
  expect_type(indices, DType::int64, "list of indices");
  return {with_rank(gather(values, reshaped(indices, {indices.size()}), values.rank() - 1), 2)};
}

// The scores stay a tensor, in the order of the labels.
Values translate_zip_map(Call& call) {
  call.ignore("classlabels_int64s");
  call.ignore("classlabels_strings");
  return {call.input(0)};
}

}  // namespace snugc::onnx
