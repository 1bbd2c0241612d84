#include "import/tflite/call.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/tflite/rescaling.h"
#include "ops/ops.h"
#include "ops/scaling.h"
#include "rewrite/signs.h"

namespace snugc::tflite {

Loader::Loader(const File& file, Assembler& assembler, Variables& variables)
    : file_(file), assembler_(assembler), variables_(variables), loaded_(file.tensors.size()) {
  for (const TensorId id : file.tensors.ids()) assembler.add_tensor({.name = read_name(file, id)});
}

TensorId Loader::load(TensorId id) {
  if (loaded_[id]) return id;
  Tensor tensor = read_tensor(file_, id);
  check_tensor(tensor);
  assembler_.tensor(id) = std::move(tensor);
  loaded_[id] = true;
  return id;
}

TensorId Loader::define(TensorId id, const Tensor& like) {
  assembler_.tensor(id) = {read_name(file_, id), like.type, like.shape, like.quantization};
  loaded_[id] = true;
  return id;
}

TensorId Loader::load_to_read(TensorId id, int time) {
  const Tensor& tensor = assembler_.tensor(load(id));
  if (holds_state(file_, id)) return variables_.read(key_of(file_, id), tensor);
  if (!tensor.constant && file_.written_at[id] >= time) {
    fail(Fault::invalid, "tensor '{}' {}", printable(tensor.name),
         file_.written_at[id] == File::never ? "has no data, and nothing writes it"
                                             : "is read before it is written");
  }
  return id;
}

TensorId Call::input_id(int index) const {
  if (!has_input(index)) fail(Fault::invalid, "its input {} is missing", index);
  return operation_.inputs[index];
}

TensorId Call::input(int index) const { return loader_.load_to_read(input_id(index), index_); }

TensorId Call::input_as_stored(int index) const {
  const TensorId real = input(index);
  const Operation* writer = writer_of(file_, real);
  if (writer == nullptr || writer->code != schema::Builtin::DEQUANTIZE || writer->inputs.empty() ||
      writer->inputs[0] == omitted)
    return real;
  const TensorId stored = loader_.load_to_read(writer->inputs[0], index_);
  const Tensor bytes = tensor(stored);
  const bool suits = element_bytes(bytes.type) == 1 && bytes.quantization.scales.size() == 1 &&
                     !holds_state(file_, writer->inputs[0]);
  return suits && bytes.shape == shape(real) ? stored : real;
}

TensorId Call::output(int index) const {
  if (index >= output_count()) fail(Fault::invalid, "its output {} is missing", index);
  return loader_.load(operation_.outputs[index]);
}

TensorId Call::parameter(int index) const {
  assembler_.make_constant(input(index));
  return input(index);
}

std::vector<TensorId> Call::layer_inputs(int data_index, int weights_index, int bias_index) const {
  std::vector<TensorId> inputs{input(data_index)};
  const Operation* writer = writer_of(file_, input_id(weights_index));
  const bool is_densified = writer != nullptr && writer->code == schema::Builtin::DENSIFY;
  LayerConstants layer{is_densified ? tensor(parameter(weights_index))
                                    : read_tensor(file_, input_id(weights_index))};
  if (!needs_positive_scales(layer.weights)) {
    inputs.push_back(parameter(weights_index));
    if (has_input(bias_index)) inputs.push_back(parameter(bias_index));
    return inputs;
  }
  if (has_input(bias_index)) layer.bias = tensor(parameter(bias_index));
  layer = with_positive_scales(std::move(layer));
  inputs.push_back(assembler_.add_tensor(std::move(layer.weights)));
  if (layer.bias) inputs.push_back(assembler_.add_tensor(std::move(*layer.bias)));
  return inputs;
}

Shape Call::input_shape(int index) const { return shape(loader_.load(input_id(index))); }

std::vector<int64_t> Call::integers(int index, std::string_view role) const {
  // An empty list, such as the shape of a scalar, is no tensor of ours.
  if (std::ranges::count(read_shape(file_, input_id(index)), 0) > 0) return {};
  const Tensor operand = tensor(parameter(index));
  if (operand.type != DType::int32 && operand.type != DType::int64)
    fail(Fault::unsupported, "its {} is {}, not int32 or int64", role, name_of(operand.type));
  if (!operand.constant) fail(Fault::unsupported, "its {} is not constant", role);
  if (element_count(operand.shape) > max_integer_count)
    fail(Fault::unsupported, "its {} has more than {} values", role, max_integer_count);
  if (operand.type == DType::int32) {
    const std::vector<int32_t> values = operand.constant->elements<int32_t>();
    return {values.begin(), values.end()};
  }
  // No size or index needs more than 32 bits, and a bound that means "to the end" still does. The sum or
  // product of two such values cannot overflow.
  std::vector<int64_t> values = operand.constant->elements<int64_t>();
  for (int64_t& value : values) value = std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
  return values;
}

std::vector<int64_t> Call::integers(int index, std::string_view role, size_t count) const {
  std::vector<int64_t> values = integers(index, role);
  if (values.size() != count)
    fail(Fault::invalid, "its {} has {} values, not {}", role, values.size(), count);
  return values;
}

float Call::real(int index, std::string_view role) const {
  const Tensor operand = tensor(parameter(index));
  if (operand.type != DType::float32 || element_count(operand.shape) != 1)
    fail(Fault::invalid, "its {} is not one float32", role);
  if (!operand.constant) fail(Fault::unsupported, "its {} is not constant", role);
  return operand.constant->elements<float>()[0];
}

TensorId Call::shape_output(Shape shape, int index) const {
  const TensorId id = output(index);
  Tensor result = tensor(id);
  result.shape = std::move(shape);
  check_tensor(result);
  assembler_.tensor(id) = std::move(result);
  return id;
}

TensorId Call::infer_output(const Shape& inferred, int index) const {
  const TensorId id = output(index);
  if (is_list(file_, id)) return shape_output(inferred, index);
  Tensor result = tensor(id);
  const Shape free_shape = read_integers(file_.tensors[id]->free_shape());
  if (free_shape.size() != result.shape.size() || inferred.size() != result.shape.size()) return id;
  for (size_t axis = 0; axis < inferred.size(); ++axis) {
    if (free_shape[axis] < 0) result.shape[axis] = inferred[axis];
  }
  return shape_output(result.shape, index);
}

TensorId Call::expect_output(const Shape& expected, int index) const {
  const TensorId id = infer_output(expected, index);
  if (shape(id) != expected)
    fail(Fault::invalid, "its output is {} but should be {}", to_text(shape(id)), to_text(expected));
  return id;
}

void Call::emit(Operator op, std::vector<TensorId> inputs, TensorId output) const {
  emit_several(std::move(op), std::move(inputs), {output});
}

void Call::emit_several(Operator op, std::vector<TensorId> inputs, std::vector<TensorId> outputs) const {
  std::string name = assembler_.tensor(outputs[0]).name;
  if (name.empty()) name = fmt::format("{}_{}", operation_.type, index_);
  add_with_rescaling(assembler_, {std::move(name), std::move(op), std::move(inputs), std::move(outputs)});
}

void Call::give_output_steps_of(TensorId id) const {
  const TensorId result = output();
  if (differ_in_steps(tensor(id), tensor(result)))
    assembler_.tensor(result).quantization = tensor(id).quantization;
}

TensorId Call::define_like(const Tensor& like) const {
  if (output_count() == 0) fail(Fault::invalid, "its output is missing");
  return loader_.define(operation_.outputs[0], like);
}

TensorId Call::add_intermediate(TensorId goal, Shape shape) const {
  Tensor intermediate = tensor(goal);
  intermediate.shape = std::move(shape);
  return assembler_.add_tensor(std::move(intermediate));
}

TensorId Call::compute(Operator op, std::vector<TensorId> inputs, DType type, Shape shape,
                       Quantization quantization) const {
  const TensorId result =
      add_tensor({tensor(output()).name, type, std::move(shape), std::move(quantization)});
  emit(std::move(op), std::move(inputs), result);
  return result;
}

TensorId Call::reshaped(TensorId id, Shape shape) const {
  Tensor view = tensor(id);
  view.shape = std::move(shape);
  view.constant.reset();
  const TensorId result = add_tensor(std::move(view));
  emit(Reshape{}, {id}, result);
  return result;
}

void Call::define_output(const std::vector<int64_t>& values) const {
  Tensor& result = assembler_.tensor(output());
  if (result.type != DType::int32 && result.type != DType::int64)
    fail(Fault::unsupported, "its output is {}, not int32 or int64", name_of(result.type));
  if (element_count(result.shape) != std::ssize(values))
    fail(Fault::invalid, "its output is {} but should have {} values", to_text(result.shape), values.size());
  result.constant = result.type == DType::int64
                        ? owned_constant(values)
                        : owned_constant(std::vector<int32_t>(values.begin(), values.end()));
}

}  // namespace snugc::tflite
