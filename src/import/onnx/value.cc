#include "import/onnx/value.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "ops/ops.h"
#include "rewrite/quantized.h"

namespace snugc::onnx {
namespace {

constexpr size_t max_value_rank = 16;
constexpr int64_t max_element_count = int64_t{1} << 40;  // check_tensor() is stricter

std::vector<int> inverse(const std::vector<int>& order) {
  std::vector<int> places(order.size());
  for (int i = 0; i < std::ssize(order); ++i) places[order[i]] = i;
  return places;
}

TensorId with_shape(Builder& builder, TensorId source, const Shape& shape) {
  const Tensor tensor = builder.tensor(source);
  if (tensor.shape == shape) return source;
  return builder.derive(Reshape{}, source,
                        {.type = tensor.type, .shape = shape, .quantization = tensor.quantization});
}

// The stored values in the value's shape and order.
TensorId moved(const Value& value) {
  Builder& builder = *value.builder;
  if (value.layout.empty()) return with_shape(builder, value.tensor, value.shape);
  // Axes are kept apart where they can be, since planning finds rows in the leading ones.
  const Tensor stored = builder.tensor(value.tensor);
  Layout digits = cut_by_storage(cut(value.layout, value.shape).value_or(value.layout), stored.shape);
  if (std::ssize(digits) > max_rank) digits = value.layout;
  if (std::ssize(digits) < max_rank && value.shape[0] == 1) digits.insert(digits.begin(), {1, value.size()});

  Shape extents;
  for (const Digit& digit : digits) extents.push_back(digit.extent);
  const std::vector<int> order = storage_order(digits);
  const TensorId source = with_shape(builder, value.tensor, in_frame(extents, order));
  const TensorId result =
      builder.derive(Transpose{inverse(order)}, source,
                     {.type = stored.type, .shape = extents, .quantization = stored.quantization});
  return with_shape(builder, result, value.shape);
}

// The pending quantisation for the moved tensor. Nothing, if its channels do not lie along one axis there.
std::optional<Quantization> moved_quantization(const Value& value, const Quantization& pending) {
  if (pending.scales.size() == 1) return pending;
  const std::optional<Layout> whole = cut(value.layout, value.shape);
  if (!whole) return std::nullopt;
  const Shape stored = value.builder->tensor(value.tensor).shape;
  const Layout digits = cut_by_storage(*whole, stored);
  const int64_t channels = stored[pending.axis];
  const int64_t stride = element_count({stored.begin() + pending.axis + 1, stored.end()});

  std::optional<int> axis;
  int64_t covered = 1;
  for (const Digit& digit : digits) {
    if (digit.stride < stride || digit.stride * digit.extent > stride * channels) continue;
    if (axis && axis != digit.axis) return std::nullopt;
    axis = digit.axis;
    covered *= digit.extent;
  }
  if (!axis || covered != channels) return std::nullopt;

  Quantization result{.zero_point = pending.zero_point, .axis = *axis};
  for (int64_t index = 0; index < value.shape[*axis]; ++index) {
    int64_t left = index, offset = 0;
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
      if (digit->axis != *axis) continue;
      offset += left % digit->extent * digit->stride;
      left /= digit->extent;
    }
    const int64_t channel = offset / stride % channels;
    result.scales.push_back(pending.scales[channel]);
    if (!pending.zero_points.empty()) result.zero_points.push_back(pending.zero_points[channel]);
  }
  return result;
}

TensorId dequantize(Builder& builder, TensorId source, const Quantization& quantization) {
  const TensorId labelled = builder.relabel(source, quantization);
  return builder.derive(Convert{.ties_to_even = true}, labelled,
                        {.type = DType::float32, .shape = builder.tensor(source).shape});
}

// The axes of extent above 1, by their longest strides.
std::vector<int> long_axes_as_stored(const Layout& digits) {
  std::vector<int> axes;
  for (const int index : storage_order(digits)) {
    if (std::ranges::count(axes, digits[index].axis) == 0) axes.push_back(digits[index].axis);
  }
  return axes;
}

// A frame in which the value has the very shape of its tensor, if there is one.
std::optional<Frame> fit_frame(const Shape& shape, const std::vector<int>& long_axes, const Shape& stored) {
  Shape long_extents = stored;
  std::erase(long_extents, 1);
  if (stored.size() < shape.size() || in_frame(shape, long_axes) != long_extents) return std::nullopt;
  std::vector<int> short_axes = plain_frame(static_cast<int>(shape.size()));
  std::erase_if(short_axes, [&](int axis) { return shape[axis] > 1; });
  // A lone channel stays last.
  const bool channel_is_last = shape.size() > 2 && shape[1] == 1 && stored.back() == 1;
  if (channel_is_last) std::erase(short_axes, 1);

  Frame frame;
  auto next_long = long_axes.begin();
  auto next_short = short_axes.begin();
  for (const int64_t extent : stored)
    frame.push_back(extent > 1 ? *next_long++ : next_short != short_axes.end() ? *next_short++ : filler);
  if (channel_is_last) frame.back() = 1;
  return frame;
}

}  // namespace

bool Value::is_constant() const { return empty() || builder->assembler().tensor(tensor).constant; }

void Builder::set_names(std::string node, std::string tensor) {
  node_name_ = std::move(node);
  tensor_name_ = std::move(tensor);
}

Value Builder::value_of(TensorId id) {
  return {this, assembler_.tensor(id).type, assembler_.tensor(id).shape, id};
}

Value Builder::add(Tensor tensor) {
  check_shape(tensor.shape);
  if (element_count(tensor.shape) == 0) return {this, tensor.type, tensor.shape};
  if (tensor.name.empty()) tensor.name = tensor_name_;
  return value_of(assembler_.add_tensor(std::move(tensor)));
}

Value Builder::add_input(Tensor tensor, bool of_model) {
  check_tensor(tensor);
  inputs_.push_back(assembler_.add_tensor(std::move(tensor)));
  if (of_model) unread_inputs_.push_back(inputs_.back());
  return value_of(inputs_.back());
}

std::vector<TensorId> Builder::emit(Operator op, std::vector<TensorId> inputs, std::vector<Tensor> outputs) {
  std::vector<TensorId> ids;
  for (Tensor& output : outputs) {
    if (output.name.empty()) output.name = tensor_name_;
    ids.push_back(assembler_.add_tensor(std::move(output)));
  }
  for (const TensorId id : inputs) std::erase(unread_inputs_, id);
  assembler_.add_node({node_name_, std::move(op), std::move(inputs), ids});
  assembler_.make_constant(ids[0]);
  return ids;
}

TensorId Builder::emit(Operator op, std::vector<TensorId> inputs, Tensor output) {
  return emit(std::move(op), std::move(inputs), std::vector{std::move(output)})[0];
}

TensorId Builder::derive(const Operator& op, TensorId source, Tensor output) {
  const auto* transpose = std::get_if<Transpose>(&op);
  const std::vector<int> order = transpose ? transpose->order : std::vector<int>();
  for (auto [entry, end] = derivations_.equal_range(source); entry != end; ++entry) {
    const Tensor& made = assembler_.tensor(entry->second.result);
    if (entry->second.order == order && made.type == output.type && made.shape == output.shape &&
        made.quantization == output.quantization)
      return entry->second.result;
  }
  output.name = assembler_.tensor(source).name;
  return derivations_.emplace(source, Derivation{order, emit(op, {source}, std::move(output))})
      ->second.result;
}

TensorId Builder::relabel(TensorId source, const Quantization& quantization) {
  const Tensor stored = tensor(source);
  if (stored.quantization == quantization) return source;
  return derive(Reshape{}, source,
                {.type = stored.type, .shape = stored.shape, .quantization = quantization});
}

void Builder::label_input(TensorId id, const Quantization& quantization) {
  if (std::erase(unread_inputs_, id) > 0) assembler_.tensor(id).quantization = quantization;
}

Graph Builder::finish(const Values& outputs, const std::vector<std::string>& names) && {
  std::vector<TensorId> ids;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].builder) continue;
    assembler_.attempt(fmt::format("output {}", i), [&] {
      set_names(names[i], names[i]);
      TensorId id = tensor_of(outputs[i]);
      const Tensor made = tensor(id);
      if (made.name != names[i] && std::ranges::count(inputs_, id) + std::ranges::count(ids, id) > 0)
        id = emit(Reshape{}, {id},
                  {.type = made.type, .shape = made.shape, .quantization = made.quantization});
      assembler_.tensor(id).name = names[i];
      ids.push_back(id);
    });
  }
  return std::move(assembler_).finish(inputs_, ids, make_integer);
}

void check_shape(const Shape& shape) {
  if (shape.size() > max_value_rank) fail(Fault::unsupported, "it has a value with {} axes", shape.size());
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (extent < 0) fail(Fault::invalid, "it has a value of the shape {}", to_text(shape));
    if (extent > INT32_MAX || extent > max_element_count / count)
      fail(Fault::unsupported, "it has a value of {}, which takes 2 GiB or more", to_text(shape));
    count *= std::max<int64_t>(extent, 1);
  }
}

Value reshaped(Value value, Shape shape) {
  check_shape(shape);
  if (element_count(shape) != value.size())
    fail(Fault::invalid, "it reshapes {} to {}", to_text(value.shape), to_text(shape));
  value.shape = std::move(shape);
  return value;
}

Value transposed(Value value, const std::vector<int>& order) {
  if (!value.empty() && !std::ranges::is_sorted(order)) {
    const std::optional<Layout> digits = cut(value.layout, value.shape);
    if (!digits) return transposed(value.builder->value_of(tensor_of(value)), order);
    Layout layout;
    for (const int axis : order)
      std::ranges::copy_if(*digits, std::back_inserter(layout),
                           [&](const Digit& d) { return d.axis == axis; });
    value.layout = merged(layout);
  }
  value.shape = in_frame(value.shape, order);
  return value;
}

TensorId tensor_of(const Value& value) {
  if (value.empty()) fail(Fault::unsupported, "it needs an empty tensor ({})", to_text(value.shape));
  if (!value.pending) return moved(value);
  const std::optional<Quantization> quantization = moved_quantization(value, *value.pending);
  return quantization ? dequantize(*value.builder, moved(value), *quantization) : moved(dequantized(value));
}

Value dequantized(Value value) {
  if (value.pending) value.tensor = dequantize(*value.builder, value.tensor, *value.pending);
  value.pending.reset();
  return value;
}

Frame plain_frame(int rank) {
  Frame frame(rank);
  std::iota(frame.begin(), frame.end(), 0);
  return frame;
}

Frame frame_of(const Value& value) {
  if (value.empty()) return plain_frame(value.rank());
  const Shape stored = value.builder->tensor(value.tensor).shape;
  const std::optional<Layout> digits = cut(value.layout, value.shape);
  if (!digits || (value.layout.empty() && stored == value.shape)) return plain_frame(value.rank());
  Frame frame = long_axes_as_stored(*digits);
  if (const std::optional<Frame> fitted = fit_frame(value.shape, frame, stored)) return *fitted;
  // An axis of extent 1 goes before the one that follows it; but the batch goes first.
  for (int axis = value.rank(); axis-- > 0;) {
    if (value.shape[axis] > 1) continue;
    const auto after_previous = [&] {
      const auto previous = std::ranges::find(frame, axis - 1);
      return previous == frame.end() ? previous : previous + 1;
    };
    frame.insert(axis == 0                  ? frame.begin()
                 : axis + 1 == value.rank() ? after_previous()
                                            : std::ranges::find(frame, axis + 1),
                 axis);
  }
  return frame;
}

int position_in(const Frame& frame, int axis) {
  return static_cast<int>(std::ranges::find(frame, axis) - frame.begin());
}

Value into_frame(const Value& value, const Frame& frame) {
  std::vector<int> order = frame;
  std::erase(order, filler);
  return reshaped(transposed(value, order), in_frame(value.shape, frame));
}

Value out_of_frame(const Value& value, const Frame& frame) {
  std::vector<int> order;
  Shape shape;
  for (size_t i = 0; i < frame.size(); ++i) {
    if (frame[i] == filler) continue;
    order.push_back(frame[i]);
    shape.push_back(value.shape[i]);
  }
  return transposed(reshaped(value, shape), inverse(order));
}

}  // namespace snugc::onnx
