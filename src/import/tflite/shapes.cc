// Converters compute the operands of a reshape from SHAPE when a model's batch is free. Every shape here is
// static, so all of that is known while importing.
#include <algorithm>
#include <utility>

#include "base/error.h"
#include "import/tflite/translators.h"
#include "ops/strided.h"

namespace snugc::tflite {
namespace {

// Call::integers() saturates, so a value at either limit may stand for a larger one.
int64_t checked(int64_t value) {
  if (value <= INT32_MIN || value >= INT32_MAX) fail(Fault::unsupported, "its arithmetic leaves 32 bits");
  return value;
}

int64_t apply(Binary::Kind kind, int64_t a, int64_t b) {
  switch (kind) {
    case Binary::Kind::add: return a + b;
    case Binary::Kind::sub: return a - b;
    case Binary::Kind::mul: return a * b;
    case Binary::Kind::minimum: return std::min(a, b);
    case Binary::Kind::maximum: return std::max(a, b);
    default: break;
  }
  fail(Fault::unsupported, "its inputs are not int8");
}

std::vector<int64_t> operand(const Call& call, int index) {
  const Tensor tensor = call.tensor(call.parameter(index));
  if (!tensor.constant || (tensor.type != DType::int32 && tensor.type != DType::int64)) {
    fail(Fault::unsupported,
         "its input {} is {}{}; snugc has this only for integer constants, such as shapes", index,
         name_of(tensor.type), tensor.constant ? "" : " and not constant");
  }
  std::vector<int64_t> values = call.integers(index, "input");
  std::ranges::for_each(values, checked);
  return values;
}

std::vector<int64_t> list_operand(const Call& call) {
  std::vector<int64_t> values = operand(call, 0);
  if (call.input_shape(0).size() != 1) fail(Fault::unsupported, "its input does not have exactly one axis");
  return values;
}

}  // namespace

void fold_shape(const Call& call) { call.define_output(call.input_shape(0)); }

void fold_binary(const Call& call, Binary::Kind kind) {
  const std::vector<int64_t> a = operand(call, 0), b = operand(call, 1);
  const Shape shape = call.shape(call.output());
  if (broadcast_shape(call.input_shape(0), call.input_shape(1)) != shape)
    fail(Fault::invalid, "its inputs do not broadcast to {}", to_text(shape));
  if (element_count(shape) > max_integer_count)
    fail(Fault::unsupported, "its output has more than {} values", max_integer_count);
  const StridedView a_view = broadcast_view(call.input_shape(0), shape);
  const StridedView b_view = broadcast_view(call.input_shape(1), shape);
  std::vector<int64_t> values(element_count(shape));
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = checked(apply(kind, a[a_view.locate(i)], b[b_view.locate(i)]));
  call.define_output(values);
}

void fold_gather(const Call& call) {
  const std::vector<int64_t> list = list_operand(call);
  const auto& options = call.options<schema::GatherOptions>();
  resolve_axis(options.axis(), 1);
  if (options.batch_axes() != 0) fail(Fault::unsupported, "it has batch axes");
  std::vector<int64_t> values = operand(call, 1);
  for (int64_t& value : values) {
    if (value < 0 || value >= std::ssize(list))
      fail(Fault::invalid, "it takes value {} of {}", value, list.size());
    value = list[value];
  }
  call.define_output(values);
}

void fold_product(const Call& call) {
  const std::vector<int64_t> list = list_operand(call);
  const std::vector<int64_t> axes = call.integers(1, "list of axes");
  for (const int64_t axis : axes) resolve_axis(axis, 1);
  if (axes.empty()) return call.define_output(list);
  int64_t product = 1;
  for (const int64_t value : list) product = checked(product * value);
  call.define_output({product});
}

void fold_cast(const Call& call) { call.define_output(operand(call, 0)); }

}  // namespace snugc::tflite
