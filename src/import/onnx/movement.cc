// Operators that make constants, or move elements without changing them.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "import/onnx/scope.h"
#include "import/onnx/translators.h"
#include "ops/strided.h"

namespace snugc::onnx {
namespace {

constexpr int64_t max_range_count = 1 << 24;

void expect_count(const Integers& list, int64_t count, std::string_view role) {
  if (std::ssize(list) != count) fail(Fault::invalid, "it has {} {}, not {}", list.size(), role, count);
}

int64_t range_count(double start, double limit, double step) {
  const double count = std::ceil((limit - start) / step);
  if (step == 0 || std::isnan(count))
    fail(Fault::invalid, "it counts from {} to {} in steps of {}", start, limit, step);
  if (count > max_range_count)
    fail(Fault::unsupported, "it counts through more than {} values", max_range_count);
  return static_cast<int64_t>(std::max(count, 0.0));
}

// The axes that a list is about: all of them, unless the node names some.
std::vector<int> named_axes(const std::optional<Integers>& axes, int count, int rank) {
  if (axes) return resolve_axes(*axes, rank);
  if (count > rank) fail(Fault::invalid, "it has values for {} axes of {}", count, rank);
  return plain_frame(count);
}

Value indices_input(Call& call) {
  Value indices = call.input(1);
  if (indices.type != DType::int32) expect_type(indices, DType::int64, "list of indices");
  return indices;
}

// The row-major places in `data` that GatherElements and ScatterElements name, as a list of indices of one
// axis.
Value element_places(Call& call, const Value& data) {
  const Value indices = indices_input(call);
  const int axis = resolve_axis(call.integer("axis", 0), data.rank());
  Shape limits = data.shape;
  limits[axis] = INT64_MAX;
  if (!std::ranges::equal(indices.shape, limits, std::less_equal()))
    fail(Fault::invalid, "its indices are {} for data of {}", to_text(indices.shape), to_text(data.shape));
  StridedView others{indices.shape, whole_view(data.shape).strides};
  const int64_t stride = std::exchange(others.strides[axis], 0);
  const auto locate = [others](int64_t index, std::span<uint8_t> out) {
    const auto place = static_cast<int32_t>(others.locate(index));
    std::copy_n(reinterpret_cast<const uint8_t*>(&place), sizeof place, out.begin());
  };
  const Value bases =
      call.builder().add({.type = DType::int32,
                          .shape = indices.shape,
                          .constant = piecewise_constant("places", indices.size(), 4, locate)});
  const Value steps = from_start(cast(indices, DType::int32), data.shape[axis]);
  return reshaped(steps * static_cast<double>(stride) + bases, {indices.size()});
}

// If the indices only repeat one along their last axis, the tensor that has each once.
std::optional<Value> unrepeated(const Value& indices) {
  Builder& builder = *indices.builder;
  const Node* writer = builder.assembler().recent_writer(tensor_of(indices));
  while (writer != nullptr && is_one_of<Reshape>(writer->op))
    writer = builder.assembler().recent_writer(writer->inputs[0]);
  if (writer == nullptr || !is_one_of<Broadcast>(writer->op)) return std::nullopt;
  const Value once = builder.value_of(writer->inputs[0]);
  const Shape repeated = builder.tensor(writer->outputs[0]).shape;
  if (once.shape.size() != repeated.size() || once.size() * indices.shape.back() != indices.size())
    return std::nullopt;
  const auto last_kept = std::ranges::mismatch(once.shape, repeated).in1;
  return std::all_of(last_kept, once.shape.end(), [](int64_t extent) { return extent == 1; })
             ? std::optional(once)
             : std::nullopt;
}

// The shape of the parts of `data` that a list of index tuples names.
Shape indexed_shape(const Value& data, const Value& indices) {
  if (indices.rank() == 0 || indices.shape.back() > data.rank())
    fail(Fault::invalid, "its indices are {} for data of {}", to_text(indices.shape), to_text(data.shape));
  Shape shape(indices.shape.begin(), indices.shape.end() - 1);
  shape.insert(shape.end(), data.shape.begin() + indices.shape.back(), data.shape.end());
  return shape;
}

struct Box {
  Integers first;
  Shape shape;
};

// The box that constant index tuples walk in row-major order, if they do. PyTorch exports an assignment to a
// slice so, with a tuple for every element.
std::optional<Box> walked_box(const Value& data, const Value& indices) {
  if (!indices.is_constant() || indices.empty()) return std::nullopt;
  const Integers tuples = integers_of(indices, "list of indices");
  const int64_t width = indices.shape.back();
  Box box{Integers(data.rank()), data.shape};
  for (int axis = 0; axis < width; ++axis) {
    const int64_t first = tuples[axis], last = tuples[tuples.size() - width + axis];
    if (first < 0 || last < first || last >= data.shape[axis]) return std::nullopt;
    std::tie(box.first[axis], box.shape[axis]) = std::pair(first, last - first + 1);
  }
  const int64_t count = indices.size() / width;
  if (element_count({box.shape.begin(), box.shape.begin() + width}) != count) return std::nullopt;
  for (int64_t tuple = 0; tuple < count; ++tuple) {
    for (int64_t axis = width, left = tuple; axis-- > 0; left /= box.shape[axis]) {
      if (tuples[tuple * width + axis] != box.first[axis] + left % box.shape[axis]) return std::nullopt;
    }
  }
  return box;
}

Value scatter(const Value& data, const Value& indices, const Value& updates) {
  expect_shape(updates, indexed_shape(data, indices), "input 'updates'");
  if (updates.empty()) return data;
  const std::optional<Box> box = walked_box(data, indices);
  if (!box) return apply(ScatterNd{}, {data, indices, updates}, data.shape);
  Value block = reshaped(updates, box->shape);
  if (box->shape == data.shape) return block;
  const Frame frame = frame_of(data);
  const Integers first = in_frame(box->first, frame, 0);
  const Value corner = constant(*data.builder, DType::int32, {std::ssize(first)},
                                std::vector<int32_t>(first.begin(), first.end()));
  const Values operands{into_frame(data, frame), into_frame(block, frame), corner};
  return out_of_frame(apply(UpdateSlice{}, operands, operands[0].shape), frame);
}

// Returns the size of a block, having checked that the input is an image.
int64_t read_block_size(Call& call) {
  expect_rank(call.input(0), 4, 4, "input");
  const int64_t size = call.integer("blocksize");
  if (size < 1) fail(Fault::invalid, "its blocksize is {}", size);
  return size;
}

}  // namespace

Value range(Builder& builder, int64_t start, int64_t count, int64_t step) {
  Integers values(range_count(0, static_cast<double>(count), 1));
  // Unsigned, since only the sum is sure to fit.
  for (uint64_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>(start + i * step);
  return integer_list(builder, values);
}

Value compare_with_diagonal(Builder& builder, Binary::Kind comparison, int64_t rows, int64_t columns,
                            int64_t shift) {
  const Value column = range(builder, 0, columns, 1), row = range(builder, shift, rows, 1);
  return binary(comparison, column, unsqueezed(row, 1));
}

Value from_start(const Value& indices, int64_t extent) {
  const Value is_negative = binary(Binary::Kind::less, indices, 0);
  return where(is_negative, indices + static_cast<double>(extent), indices);
}

Value flattened_from(const Value& value, int axis) {
  Shape shape(value.shape.begin(), value.shape.begin() + axis);
  shape.push_back(extent_of(value, axis, value.rank()));
  return reshaped(value, shape);
}

Values translate_constant(Call& call) {
  using enum Attribute::Kind;
  Builder& builder = call.builder();
  if (const Attribute* value = call.attribute("value", tensor)) return {call.scope().load(*value->tensor)};
  if (const Attribute* value = call.attribute("value_float", real))
    return {constant(builder, DType::float32, {}, std::vector{value->real})};
  if (const Attribute* value = call.attribute("value_floats", reals))
    return {constant(builder, DType::float32, {std::ssize(value->reals)}, value->reals)};
  if (const Attribute* value = call.attribute("value_int", integer))
    return {constant(builder, DType::int64, {}, std::vector{value->integer})};
  if (const Attribute* value = call.attribute("value_ints", integers))
    return {integer_list(builder, value->integers)};
  fail(Fault::unsupported, "its value is sparse, text or missing");
}

Values translate_constant_of_shape(Call& call) {
  const Attribute* given = call.attribute("value", Attribute::Kind::tensor);
  const Value fill = given ? call.scope().load(*given->tensor)
                           : constant(call.builder(), DType::float32, {}, std::vector<float>{0});
  return {broadcast(as_scalar(fill, "value"), call.integer_input(0, "shape"))};
}

Values translate_range(Call& call) {
  call.ignore("stash_type");  // of float16, which is counted in float32 anyway
  const DType type = call.input(0).type;
  if (type == DType::float32) {
    const auto real = [&](int index) { return reals_of(as_scalar(call.input(index), "bound"), "bound")[0]; };
    const float start = real(0), limit = real(1), step = real(2);
    std::vector<float> values(range_count(0, limit - start, step));
    for (size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<float>(i) * step;
    return {constant(call.builder(), type, {std::ssize(values)}, values)};
  }
  const auto integer = [&](int index) {
    return integers_of(as_scalar(call.input(index), "bound"), "bound")[0];
  };
  const int64_t start = integer(0), limit = integer(1), step = integer(2);
  const auto distance = static_cast<double>(static_cast<long double>(limit) - start);
  return {
      cast(range(call.builder(), start, range_count(0, distance, static_cast<double>(step)), step), type)};
}

Values translate_eye(Call& call) {
  const Value like = call.input(0);
  expect_rank(like, 2, 2, "input");
  const DType type =
      call.has("dtype") ? inner_type(static_cast<ElementType>(call.integer("dtype"))) : like.type;
  const int64_t shift = call.integer("k", 0);
  return {cast(
      compare_with_diagonal(call.builder(), Binary::Kind::equal, like.shape[0], like.shape[1], shift), type)};
}

Values translate_shape(Call& call) {
  const Value value = call.input(0);
  const auto bound = [&](Name name, int64_t otherwise) {
    const int64_t axis = call.integer(name, otherwise);
    return value.shape.begin() + std::clamp<int64_t>(axis < 0 ? axis + value.rank() : axis, 0, value.rank());
  };
  const auto first = bound("start", 0), end = bound("end", value.rank());
  return {integer_list(call.builder(), {first, std::max(first, end)})};
}

Values translate_size(Call& call) {
  return {constant(call.builder(), DType::int64, {}, Integers{call.input(0).size()})};
}

Values translate_identity(Call& call) { return {call.input(0)}; }

Values translate_dropout(Call& call) {
  call.ignore("ratio");
  call.ignore("seed");
  call.optional_input(1);
  if (call.optional_input(2) && call.scalar_input(2, "training mode") != 0)
    fail(Fault::unsupported, "it is training");
  const Value value = call.input(0);
  if (!call.wants(1)) return {value};
  const Value one = call.opset() < 10 ? scalar(value, 1)
                                      : constant(call.builder(), DType::boolean, {}, std::vector<uint8_t>{1});
  return {value, broadcast(one, value.shape)};
}

Values translate_reshape(Call& call) {
  const Value value = call.input(0);
  const Shape given = call.integer_input(1, "shape");
  const bool allows_zero = call.flag("allowzero");
  Shape shape = given;
  for (int axis = 0; !allows_zero && axis < std::min<int64_t>(std::ssize(shape), value.rank()); ++axis) {
    if (shape[axis] == 0) shape[axis] = value.shape[axis];
  }
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    check_shape(shape);
    const int64_t fixed = element_count(shape);
    if (fixed == 0 || value.size() % fixed != 0)
      fail(Fault::invalid, "it reshapes {} to [{}]", to_text(value.shape), join(given, ", "));
    *free = value.size() / fixed;
  }
  return {reshaped(value, shape)};
}

Values translate_flatten(Call& call) {
  const Value value = call.input(0);
  const int64_t given = call.integer("axis", 1);
  const int axis = given == value.rank() ? value.rank() : resolve_axis(given, value.rank());
  return {reshaped(value, {extent_of(value, 0, axis), extent_of(value, axis, value.rank())})};
}

Values translate_squeeze(Call& call) {
  const Value value = call.input(0);
  const Integers axes = call.list("axes", 1, 13).value_or(Integers());
  if (!axes.empty()) return {squeezed(value, resolve_axes(axes, value.rank()))};
  Shape shape = value.shape;
  std::erase(shape, 1);
  return {reshaped(value, shape)};
}

Values translate_unsqueeze(Call& call) {
  Value value = call.input(0);
  const Integers given = call.required_list("axes", 1, 13);
  check_shape(Shape(given.size(), 1));
  std::vector<int> axes = resolve_axes(given, value.rank() + static_cast<int>(given.size()));
  std::ranges::sort(axes);
  for (const int axis : axes) value = unsqueezed(value, axis);
  return {value};
}

Values translate_transpose(Call& call) {
  const Value value = call.input(0);
  std::vector<int> order = plain_frame(value.rank());
  std::ranges::reverse(order);
  if (const std::optional<Integers> given = call.integers("perm")) {
    expect_count(*given, value.rank(), "axes in its perm");
    order = resolve_axes(*given, value.rank());
  }
  return {transposed(value, order)};
}

Values translate_depth_to_space(Call& call) {
  const int64_t size = read_block_size(call);
  const Value image = call.input(0);
  const int64_t batch = image.shape[0], depth = image.shape[1] / (size * size), rows = image.shape[2],
                columns = image.shape[3];
  const Value spread =
      call.choice("mode", {"DCR", "CRD"}) == "DCR"
          ? transposed(reshaped(image, {batch, size, size, depth, rows, columns}), {0, 3, 4, 1, 5, 2})
          : transposed(reshaped(image, {batch, depth, size, size, rows, columns}), {0, 1, 4, 2, 5, 3});
  return {reshaped(spread, {batch, depth, rows * size, columns * size})};
}

Values translate_space_to_depth(Call& call) {
  const int64_t size = read_block_size(call);
  const Value image = call.input(0);
  const int64_t batch = image.shape[0], depth = image.shape[1], rows = image.shape[2] / size,
                columns = image.shape[3] / size;
  const Value blocks = reshaped(image, {batch, depth, rows, size, columns, size});
  const Value stacked = call.choice("mode", {"DCR", "CRD"}) == "DCR" ? transposed(blocks, {0, 3, 5, 1, 2, 4})
                                                                     : transposed(blocks, {0, 1, 3, 5, 2, 4});
  return {reshaped(stacked, {batch, depth * size * size, rows, columns})};
}

Values translate_expand(Call& call) { return {broadcast(call.input(0), call.integer_input(1, "shape"))}; }

Values translate_tile(Call& call) {
  Value value = call.input(0);
  const Integers repeats = call.integer_input(1, "list of repeats");
  expect_count(repeats, value.rank(), "repeats");
  for (int axis = 0; axis < value.rank(); ++axis) {
    Shape shape = value.shape, copies = value.shape;
    shape[axis] *= repeats[axis];
    copies.insert(copies.begin() + axis, repeats[axis]);
    value = reshaped(broadcast(unsqueezed(value, axis), copies), shape);
  }
  return {value};
}

Values translate_slice(Call& call) {
  const Value value = call.input(0);
  const Integers starts = call.required_list("starts", 1, 10), ends = call.required_list("ends", 2, 10);
  const std::vector<int> axes =
      named_axes(call.list("axes", 3, 10), static_cast<int>(starts.size()), value.rank());
  const Integers steps = call.list("steps", 4, 10).value_or(Integers(axes.size(), 1));
  for (const Integers* list : {&starts, &ends, &steps})
    expect_count(*list, std::ssize(axes), "starts, ends or steps");
  Integers first(value.rank()), step(value.rank(), 1);
  Shape shape = value.shape;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = axes[i];
    const int64_t extent = value.shape[axis];
    if (steps[i] == 0) fail(Fault::invalid, "it has a step of 0");
    if (extent == 0) continue;
    const int64_t back = steps[i] < 0 ? 1 : 0;
    const auto bound = [&](int64_t index, int64_t least) {
      return std::clamp(index < 0 ? index + extent : index, least, extent - back);
    };
    first[axis] = bound(starts[i], 0);
    step[axis] = steps[i];
    const int64_t distance = bound(ends[i], -back) - first[axis];
    shape[axis] = std::max<int64_t>(ceil_div(back ? -distance : distance, std::abs(steps[i])), 0);
  }
  return {slice(value, first, step, shape)};
}

Values translate_split(Call& call) {
  const Value value = call.input(0);
  const int axis = resolve_axis(call.integer("axis", 0), value.rank());
  const int64_t extent = value.shape[axis], count = call.output_count();
  if (call.integer("num_outputs", count) != count) fail(Fault::invalid, "its num_outputs is not {}", count);
  Integers sizes = call.list("split", 1, 13).value_or(Integers());
  if (sizes.empty()) {
    // Only with num_outputs may the last part be smaller.
    sizes.assign(count, ceil_div(extent, count));
    if (call.has("num_outputs")) sizes.back() = extent - (count - 1) * sizes[0];
  }
  expect_count(sizes, count, "sizes");
  int64_t total = 0;
  for (const int64_t size : sizes) total += size;
  if (total != extent || std::ranges::min(sizes) < 0)
    fail(Fault::invalid, "it splits {} into [{}]", extent, join(sizes, ", "));
  Values parts;
  int64_t first = 0;
  for (const int64_t size : sizes)
    parts.push_back(slice(value, axis, std::exchange(first, first + size), size));
  return parts;
}

Values translate_concat(Call& call) {
  const Values parts = call.inputs();
  const int rank = std::ranges::max(parts, {}, &Value::size).rank();
  return {concat(parts, resolve_axis(call.integer("axis"), rank))};
}

Values translate_pad(Call& call) {
  const Value value = call.input(0);
  const Integers pads = call.required_list("pads", 1, 11);
  const std::vector<int> axes = named_axes(call.list("axes", 3, 11), value.rank(), value.rank());
  expect_count(pads, 2 * std::ssize(axes), "pads");
  Integers before(value.rank()), after(value.rank());
  for (size_t i = 0; i < axes.size(); ++i)
    std::tie(before[axes[i]], after[axes[i]]) = std::pair(pads[i], pads[i + axes.size()]);

  const std::string_view name = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  using enum Pad::Mode;
  const Pad::Mode mode = name == "reflect" ? reflect
                         : name == "edge"  ? edge
                         : name == "wrap"  ? wrap
                                           : constant;
  std::optional<Value> fill =
      call.opset() < 11 ? scalar(value, call.real("value", 0)) : call.optional_input(2);
  if (fill && (fill->empty() || mode != constant)) fill.reset();
  if (fill) expect_type(as_scalar(*fill, "fill"), value.type, "fill");
  return {pad(value, before, after, mode, fill)};
}

Values translate_gather(Call& call) {
  const Value value = call.input(0);
  return {gather(value, indices_input(call), resolve_axis(call.integer("axis", 0), value.rank()))};
}

Values translate_gather_elements(Call& call) {
  const Value data = call.input(0), indices = indices_input(call);
  // PyTorch takes whole rows so, as when a detector gathers its best boxes.
  const int axis = resolve_axis(call.integer("axis", 0), data.rank());
  Shape rows = data.shape;
  if (indices.rank() == data.rank()) rows[axis] = indices.shape[axis];
  if (axis == data.rank() - 2 && rows == indices.shape && !indices.empty() && !data.empty() &&
      !indices.is_constant()) {
    if (const std::optional<Value> once = unrepeated(indices))
      return {apply(Gather{axis, axis}, {data, reshaped(*once, {rows.begin(), rows.end() - 1})}, rows)};
  }
  return {reshaped(gather(flattened_from(data, 0), element_places(call, data), 0), call.input(1).shape)};
}

Values translate_gather_nd(Call& call) {
  const Value data = call.input(0);
  Value indices = indices_input(call);
  const int64_t batch_axes = call.integer("batch_dims", 0);
  if (batch_axes < 0 || batch_axes >= std::min(data.rank(), indices.rank()) ||
      !std::equal(data.shape.begin(), data.shape.begin() + batch_axes, indices.shape.begin())) {
    fail(Fault::invalid, "{} and {} do not share {} axes", to_text(data.shape), to_text(indices.shape),
         batch_axes);
  }
  // Each tuple gets its own place along the shared axes put before it.
  Shape column = indices.shape;
  column.back() = 1;
  Values parts;
  for (int axis = 0; axis < batch_axes; ++axis) {
    const Value places = cast(range(call.builder(), 0, data.shape[axis], 1), indices.type);
    parts.push_back(broadcast(per_channel(places, indices.rank() - axis + 1), column));
  }
  parts.push_back(indices);
  indices = concat(parts, indices.rank() - 1);
  return {apply(GatherNd{}, {data, indices}, indexed_shape(data, indices))};
}

Values translate_scatter_elements(Call& call) {
  call.choice("reduction", {"none"});
  const Value data = call.input(0), places = element_places(call, data);
  expect_shape(call.input(2), call.input(1).shape, "input 'updates'");
  return {reshaped(scatter(flattened_from(data, 0), unsqueezed(places, 1), flattened_from(call.input(2), 0)),
                   data.shape)};
}

Values translate_scatter_nd(Call& call) {
  call.choice("reduction", {"none"});
  const Value data = call.input(0), indices = indices_input(call);
  return {scatter(data, indices, call.input(2))};
}

}  // namespace snugc::onnx
