// Operations that make values from shapes. Every shape here is static, so these are known while importing,
// and so is whatever a converter computes from them for a reshape.
#include <cmath>

#include "base/error.h"
#include "import/tflite/translators.h"
#include "ops/elements.h"
#include "ops/strided.h"
#include "rewrite/carry.h"

namespace snugc::tflite {
namespace {

template <typename T>
T known_value(const Call& call, int index, DType type) {
  const Tensor tensor = call.tensor(call.parameter(index));
  if (!tensor.constant) fail(Fault::unsupported, "its input {} is not constant", index);
  if (tensor.type != type || element_count(tensor.shape) != 1)
    fail(Fault::invalid, "its input {} is not one {}", index, name_of(type));
  return tensor.constant->elements<T>()[0];
}

template <typename T>
void fold_range_of(const Call& call, DType type) {
  T next = known_value<T>(call, 0, type);
  const T end = known_value<T>(call, 1, type), step = known_value<T>(call, 2, type);
  const double count =
      std::ceil((static_cast<double>(end) - static_cast<double>(next)) / static_cast<double>(step));
  if (!std::isfinite(count) || count < 0)
    fail(Fault::invalid, "steps of {} do not lead from {} to {}", step, next, end);
  if (count > max_integer_count)
    fail(Fault::unsupported, "its output has more than {} values", max_integer_count);
  Tensor range = call.tensor(call.expect_output({static_cast<int64_t>(count)}));
  // As in LiteRT, floats are stepped through, not multiplied.
  range.constant = owned_constant(generate_elements(range, [&](int64_t) {
    if constexpr (std::is_same_v<T, float>) {
      return std::exchange(next, next + step);
    } else {
      return std::exchange(next, static_cast<T>(wrapping_sum(next, step)));
    }
  }));
  call.emit(Reshape{}, {call.add_tensor(range)}, call.output());
}

}  // namespace

void fold_shape(const Call& call) { call.define_output(call.input_shape(0)); }

void fold_rank(const Call& call) { call.define_output({std::ssize(call.input_shape(0))}); }

void fold_broadcast_shape(const Call& call) {
  const Shape a = call.integers(0, "first shape"), b = call.integers(1, "second shape");
  const std::optional<Shape> shape = broadcast_shape(a, b);
  if (!shape) fail(Fault::invalid, "{} and {} do not broadcast", to_text(a), to_text(b));
  call.define_output(*shape);
}

void fold_range(const Call& call) {
  switch (const DType type = call.tensor(call.output()).type) {
    case DType::float32: return fold_range_of<float>(call, type);
    case DType::int32: return fold_range_of<int32_t>(call, type);
    case DType::int64: return fold_range_of<int64_t>(call, type);
    default: fail(Fault::unsupported, "its output is {}, not float32, int32 or int64", name_of(type));
  }
}

void fold_zeros(const Call& call) {
  const TensorId output = call.expect_output(call.shape(call.input(0)));
  Tensor zero{
      "zero", call.tensor(output).type, {}, {.zero_point = call.tensor(output).quantization.zero_point}};
  zero.constant = zeros_like(zero);
  zero.quantization = {};
  call.emit(Broadcast{}, {call.add_tensor(zero)}, output);
}

}  // namespace snugc::tflite
