// Operations that move elements.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/integers.h"
#include "import/tflite/translators.h"
#include "ops/elements.h"
#include "ops/scaling.h"
#include "ops/strided.h"

namespace snugc::tflite {
namespace {

// The indices that a slice takes, axis by axis.
struct Selection {
  Slice slice;
  Shape shape;

  void take(int64_t first, int64_t count, int64_t step = 1) {
    slice.first.push_back(first);
    slice.step.push_back(count > 1 ? step : 1);
    shape.push_back(count);
  }
};

// The output may have more or fewer axes of extent 1 than the selection.
void emit_selection(const Call& call, const Selection& selection, TensorId input, TensorId output) {
  if (selection.shape == call.shape(output)) return call.emit(selection.slice, {input}, output);
  const TensorId sliced = call.add_intermediate(output, selection.shape);
  call.emit(selection.slice, {input}, sliced);
  call.emit(Reshape{}, {sliced}, output);
}

// Cuts `input` into consecutive parts, one for each output.
void emit_parts(const Call& call, TensorId input, int axis, const std::vector<int64_t>& sizes,
                bool keep_axis) {
  const Shape shape = call.shape(input);
  if (std::ssize(sizes) != call.output_count() || std::reduce(sizes.begin(), sizes.end()) != shape[axis])
    fail(Fault::invalid, "its {} outputs do not add up to axis {} of {}", call.output_count(), axis,
         to_text(shape));
  Selection part;
  for (const int64_t extent : shape) part.take(0, extent);
  for (int i = 0; i < call.output_count(); ++i) {
    part.shape[axis] = sizes[i];
    Shape expected = part.shape;
    if (!keep_axis) expected.erase(expected.begin() + axis);
    emit_selection(call, part, input, call.expect_output(expected, i));
    part.slice.first[axis] += sizes[i];
  }
}

// One entry of a strided slice, as in Python's x[begin:end:step].
struct Subscript {
  std::optional<int64_t> begin;
  std::optional<int64_t> end;
  int64_t step;
  bool end_is_relative;
};

void take_subscript(Selection& selection, const Subscript& subscript, int64_t extent) {
  const int64_t step = subscript.step;
  if (step == 0) fail(Fault::invalid, "one of its strides is 0");
  const int64_t least = step > 0 ? 0 : -1, most = least + extent;
  const auto resolve = [&](int64_t index) {
    return std::clamp(index < 0 ? index + extent : index, least, most);
  };
  int64_t first = step > 0 ? least : most, end = step > 0 ? most : least;
  if (subscript.begin) first = resolve(*subscript.begin);
  if (subscript.end) end = resolve(*subscript.end + (subscript.end_is_relative ? first : 0));
  const int64_t count = step > 0 ? ceil_div(end - first, step) : ceil_div(first - end, -step);
  selection.take(first, std::max<int64_t>(count, 0), step);
}

Pad::Mode mirror_mode(const Call& call, const std::vector<int64_t>& widths) {
  const bool reflects = !call.options<schema::MirrorPadOptions>().repeats_edge();
  const Shape shape = call.shape(call.input(0));
  for (size_t side = 0; side < widths.size(); ++side) {
    if (widths[side] > shape[side / 2] - (reflects ? 1 : 0))
      fail(Fault::invalid, "it mirrors {} values of an axis of {}", widths[side], shape[side / 2]);
  }
  return reflects ? Pad::Mode::reflect : Pad::Mode::symmetric;
}

// Returns the image's shape.
Shape expect_blocks(const Call& call, int64_t size) {
  Shape shape = call.shape(call.input(0));
  if (shape.size() != 4 || size < 1 || size > 1 << 15)
    fail(Fault::invalid, "{} has no blocks of {}", to_text(shape), size);
  return shape;
}

// An index that is known to be out of range is a mistake in the model.
void expect_indices_below(const Call& call, int input, int64_t extent) {
  const Tensor indices = call.tensor(call.parameter(input));
  if (!indices.constant || element_count(indices.shape) > max_integer_count) return;
  for (const int64_t index : call.integers(input, "list of indices")) {
    if (index < 0 || index >= extent) fail(Fault::invalid, "it takes value {} of {}", index, extent);
  }
}

// Scales that vary along an axis would not follow their values.
TensorId movable_input(const Call& call, int index) {
  const TensorId id = call.input(index);
  if (call.tensor(id).quantization.scales.size() > 1)
    fail(Fault::unsupported, "its values have a scale for each channel");
  return id;
}

// A concatenation of uint8 rescales its inputs. This is LiteRT's float arithmetic, as a table.
TensorId with_steps_of(const Call& call, TensorId id, const Tensor& output) {
  const Tensor part = call.tensor(id);
  if (part.type != DType::uint8 || output.type != DType::uint8 || part.quantization == output.quantization ||
      part.quantization.scales.size() != 1 || output.quantization.scales.size() != 1)
    return id;
  const float factor = part.quantization.scale() * (1 / output.quantization.scale());
  const float offset = static_cast<float>(-part.quantization.zero_point) * factor;
  Tensor table{"steps", DType::uint8, {256}};
  table.constant = owned_constant(generate_elements(table, [&](int64_t stored) {
    const int64_t steps = truncated(std::round(static_cast<float>(stored) * factor + offset), DType::int32);
    return clamped(steps + output.quantization.zero_point, limits_of(DType::uint8));
  }));
  return call.compute(Lookup{}, {id, call.add_tensor(table)}, DType::uint8, part.shape, output.quantization);
}

}  // namespace

void translate_reshape(const Call& call) {
  const TensorId input = call.input(0);
  Shape shape = call.has_input(1) ? call.integers(1, "new shape")
                                  : read_integers(call.options<schema::ReshapeOptions>().shape());
  int64_t rest = element_count(call.shape(input));
  for (const int64_t extent : shape) rest /= std::max<int64_t>(extent, 1);
  std::ranges::replace(shape, -1, rest);
  // Some models end in a reshape to a wrong quantisation. The caller gets the same bytes, and the true one.
  if (call.file().index == 0 && std::ranges::count(call.file().outputs, call.output()) > 0)
    call.give_output_steps_of(input);
  call.emit(Reshape{}, {input}, call.infer_output(shape));
}

void translate_squeeze(const Call& call) {
  const TensorId input = call.input(0);
  Shape shape = call.shape(input);
  const std::vector<int64_t> axes = read_integers(call.options<schema::SqueezeOptions>().axes());
  for (const int64_t axis : axes) shape[resolve_axis(axis, shape.size())] = 0;
  std::erase(shape, axes.empty() ? 1 : 0);
  call.emit(Reshape{}, {input}, call.infer_output(shape));
}

void translate_expand(const Call& call) {
  const TensorId input = call.input(0);
  Shape shape = call.shape(input);
  shape.insert(shape.begin() + resolve_axis(call.integers(1, "axis", 1)[0], shape.size() + 1), 1);
  call.emit(Reshape{}, {input}, call.infer_output(shape));
}

void translate_transpose(const Call& call) {
  const Shape shape = call.shape(call.input(0));
  Transpose transpose;
  for (const int64_t axis : call.integers(1, "order of axes", shape.size()))
    transpose.order.push_back(resolve_axis(axis, shape.size()));
  call.emit(transpose, {call.input(0)}, call.infer_output(transposed_view(shape, transpose).shape));
}

void translate_slice(const Call& call) {
  const Shape shape = call.shape(call.input(0));
  const std::vector<int64_t> begin = call.integers(1, "start", shape.size());
  const std::vector<int64_t> size = call.integers(2, "size", shape.size());
  Selection selection;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    selection.take(begin[axis], size[axis] == -1 ? shape[axis] - begin[axis] : size[axis]);
  emit_selection(call, selection, call.input(0), call.expect_output(selection.shape));
}

void translate_strided_slice(const Call& call) {
  const auto& options = call.options<schema::StridedSliceOptions>();
  const Shape shape = call.shape(call.input(0));
  const std::vector<int64_t> begin = call.integers(1, "start");
  const std::vector<int64_t> end = call.integers(2, "end", begin.size());
  const std::vector<int64_t> step = call.integers(3, "list of strides", begin.size());
  const auto fail_subscripts = [&] {
    fail(Fault::invalid, "its {} subscripts do not suit {}", begin.size(), to_text(shape));
  };
  if (begin.size() >= 32) fail_subscripts();
  const uint32_t ellipses = options.ellipsis_mask() & ((1U << begin.size()) - 1);
  const uint32_t new_axes = options.new_axis_mask() & ((1U << begin.size()) - 1) & ~ellipses;
  const size_t subscripted_axes = begin.size() - std::popcount(ellipses | new_axes);
  if (std::popcount(ellipses) > 1 || subscripted_axes > shape.size()) fail_subscripts();

  Selection selection;
  Shape result;
  const auto take_whole_axes = [&] {
    for (size_t i = subscripted_axes; i < shape.size(); ++i) {
      selection.take(0, shape[selection.shape.size()]);
      result.push_back(selection.shape.back());
    }
  };
  for (size_t i = 0; i < begin.size(); ++i) {
    const auto in = [i](uint32_t mask) { return (mask >> i & 1) != 0; };
    if (in(ellipses)) {
      take_whole_axes();
    } else if (in(new_axes)) {
      result.push_back(1);
    } else {
      Subscript subscript{.step = step[i], .end_is_relative = options.end_is_relative()};
      if (!in(options.begin_mask())) subscript.begin = begin[i];
      if (!in(options.end_mask()) && !in(options.shrink_mask())) subscript.end = end[i];
      take_subscript(selection, subscript, shape[selection.shape.size()]);
      if (in(options.shrink_mask())) {
        selection.shape.back() = selection.slice.step.back() = 1;
      } else {
        result.push_back(selection.shape.back());
      }
    }
  }
  if (ellipses == 0) take_whole_axes();
  emit_selection(call, selection, call.input(0), call.expect_output(result));
}

void translate_split(const Call& call) {
  const Shape shape = call.shape(call.input(1));
  const int axis = resolve_axis(call.integers(0, "axis", 1)[0], shape.size());
  const int count = std::max(call.output_count(), 1);
  emit_parts(call, call.input(1), axis, std::vector<int64_t>(count, shape[axis] / count), true);
}

void translate_split_sizes(const Call& call) {
  const Shape shape = call.shape(call.input(0));
  const int axis = resolve_axis(call.integers(2, "axis", 1)[0], shape.size());
  std::vector<int64_t> sizes = call.integers(1, "list of sizes");
  if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end())
    *rest = shape[axis] - (std::reduce(sizes.begin(), sizes.end()) + 1);
  emit_parts(call, call.input(0), axis, sizes, true);
}

void translate_unpack(const Call& call) {
  const int axis =
      resolve_axis(call.options<schema::UnpackOptions>().axis(), call.shape(call.input(0)).size());
  emit_parts(call, call.input(0), axis, std::vector<int64_t>(call.output_count(), 1), false);
}

void translate_pad(const Call& call) {
  Shape shape = call.shape(call.input(0));
  const std::vector<int64_t> widths = call.integers(1, "list of pads", 2 * shape.size());
  Pad pad;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    pad.before.push_back(widths[2 * axis]);
    shape[axis] += widths[2 * axis] + widths[2 * axis + 1];
  }

  const Tensor output = call.tensor(call.expect_output(shape));
  if (call.code() == schema::Builtin::MIRROR_PAD) {
    pad.mode = mirror_mode(call, widths);
  } else if (call.has_input(2)) {
    const Tensor fill = call.tensor(call.parameter(2));
    if (!fill.constant) fail(Fault::unsupported, "its fill is not constant");
    if (fill.type != output.type || element_count(fill.shape) != 1)
      fail(Fault::invalid, "its fill is not one {}", name_of(output.type));
    if (fill.quantization != output.quantization)
      fail(Fault::unsupported, "its fill is not quantised as its output is");
    pad.fill = fill.constant->elements<uint8_t>();
  } else {
    for (int byte = 0; byte < element_bytes(output.type); ++byte)
      pad.fill.push_back(static_cast<uint8_t>(int64_t{output.quantization.zero_point} >> 8 * byte));
  }
  call.emit(pad, {call.input(0)}, call.output());
}

void translate_concat(const Call& call) {
  const auto& options = call.options<schema::ConcatOptions>();
  if (options.activation() != schema::Fused::NONE) fail(Fault::unsupported, "it has a fused activation");
  std::vector<TensorId> inputs{call.input(0)};
  Shape shape = call.shape(inputs[0]);
  const int axis = resolve_axis(options.axis(), shape.size());
  for (int i = 1; i < call.input_count(); ++i) {
    const Shape part = call.shape(inputs.emplace_back(call.input(i)));
    shape[axis] += part[resolve_axis(axis, part.size())];
  }
  const TensorId output = call.infer_output(shape);
  for (TensorId& part : inputs) part = with_steps_of(call, part, call.tensor(output));
  call.emit(Concat{axis}, inputs, output);
}

void translate_pack(const Call& call) {
  const Shape each = call.shape(call.input(0));
  const int axis = resolve_axis(call.options<schema::PackOptions>().axis(), each.size() + 1);
  Shape shape = each;
  shape.insert(shape.begin() + axis, call.input_count());
  const TensorId output = call.expect_output(shape);
  shape[axis] = 1;
  std::vector<TensorId> parts(call.input_count());
  for (int i = 0; i < call.input_count(); ++i) {
    if (call.shape(call.input(i)) != each) fail(Fault::invalid, "its input {} is not {}", i, to_text(each));
    parts[i] = call.add_intermediate(output, shape);
    call.emit(Reshape{}, {call.input(i)}, parts[i]);
  }
  call.emit(Concat{axis}, parts, output);
}

void translate_reverse(const Call& call) {
  const Shape shape = call.shape(call.input(0));
  Slice slice{Shape(shape.size(), 0), Shape(shape.size(), 1)};
  for (const int64_t named : call.integers(1, "list of axes")) {
    const int axis = resolve_axis(named, shape.size());
    slice.first[axis] = shape[axis] - 1;
    slice.step[axis] = -1;
  }
  call.emit(slice, {call.input(0)}, call.expect_output(shape));
}

// Not a transpose, which would need the rows of a block side by side in memory.
void translate_space_to_depth(const Call& call) {
  const int64_t size = call.options<schema::SpaceToDepthOptions>().block_size();
  const Shape image = expect_blocks(call, size);
  if (image[1] % size != 0 || image[2] % size != 0)
    fail(Fault::invalid, "{} has no blocks of {}", to_text(image), size);
  const Shape part{image[0], image[1] / size, image[2] / size, image[3] * size};
  const TensorId output = call.expect_output({part[0], part[1], part[2], part[3] * size});
  const TensorId wide = call.reshaped(call.input(0), {part[0], image[1], part[2], part[3]});
  std::vector<TensorId> parts(size);
  for (int64_t row = 0; row < size; ++row)
    call.emit(Slice{{0, row, 0, 0}, {1, size, 1, 1}}, {wide},
              parts[row] = call.add_intermediate(output, part));
  call.emit(Concat{3}, parts, output);
}

void translate_depth_to_space(const Call& call) {
  const int64_t size = call.options<schema::DepthToSpaceOptions>().block_size();
  const Shape image = expect_blocks(call, size);
  if (image[3] % (size * size) != 0) fail(Fault::invalid, "{} has no blocks of {}", to_text(image), size);
  const TensorId output =
      call.expect_output({image[0], image[1] * size, image[2] * size, image[3] / size / size});
  const TensorId blocks = call.reshaped(call.input(0), {image[0], image[1], image[2], size, image[3] / size});
  const TensorId rows = call.add_intermediate(output, {image[0], image[1], size, image[2], image[3] / size});
  call.emit(Transpose{{0, 1, 3, 2, 4}}, {blocks}, rows);
  call.emit(Reshape{}, {rows}, output);
}

void translate_broadcast(const Call& call) {
  call.emit(Broadcast{}, {call.input(0)}, call.expect_output(call.integers(1, "new shape")));
}

void translate_fill(const Call& call) {
  call.emit(Broadcast{}, {call.reshaped(call.input(1), {})}, call.expect_output(call.integers(0, "shape")));
}

// Each axis that repeats is one broadcast, over a new axis just before it.
void translate_tile(const Call& call) {
  TensorId tiled = call.input(0);
  Shape shape = call.shape(tiled), result = shape;
  const std::vector<int64_t> counts = call.integers(1, "list of counts", shape.size());
  std::ranges::transform(shape, counts, result.begin(), std::multiplies());
  const TensorId output = call.expect_output(result);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (counts[axis] == 1) continue;
    const auto [outer, depth, inner] = around_axis(shape, axis);
    const TensorId once = call.reshaped(tiled, {1, outer, 1, depth * inner});
    tiled = call.add_intermediate(output, {1, outer, counts[axis], depth * inner});
    call.emit(Broadcast{}, {once}, tiled);
    shape[axis] = result[axis];
  }
  call.emit(Reshape{}, {tiled}, output);
}

void translate_gather(const Call& call) {
  const auto& options = call.options<schema::GatherOptions>();
  const TensorId values = movable_input(call, 0), indices = call.input(1);
  const Shape picks = call.shape(indices);
  Shape shape = call.shape(values);
  const int batch_axes = options.batch_axes() < 0 ? resolve_axis(options.batch_axes(), picks.size())
                                                  : resolve_axis(options.batch_axes(), picks.size() + 1);
  const Gather op{resolve_axis(options.axis(), shape.size()), batch_axes, false};
  expect_indices_below(call, 1, shape[op.axis]);
  shape.insert(shape.erase(shape.begin() + op.axis), picks.begin() + batch_axes, picks.end());
  call.emit(op, {values, indices}, call.infer_output(shape));
}

void translate_gather_nd(const Call& call) {
  const TensorId values = movable_input(call, 0), indices = call.input(1);
  const Shape whole = call.shape(values);
  Shape shape = call.shape(indices);
  if (!shape.empty() && shape.back() <= std::ssize(whole)) {
    const int64_t depth = shape.back();
    shape.insert(shape.erase(shape.end() - 1), whole.begin() + depth, whole.end());
  }
  call.emit(GatherNd{.counts_from_end = false}, {values, indices}, call.infer_output(shape));
}

// A table of int8 may give floats.
void translate_embedding(const Call& call) {
  const TensorId indices = call.input(0), values = movable_input(call, 1);
  Tensor picked = call.tensor(values);
  expect_indices_below(call, 0, picked.shape[resolve_axis(0, picked.shape.size())]);
  picked.shape[0] = element_count(call.shape(indices));
  const TensorId output = call.expect_output(picked.shape);
  const Gather op{.counts_from_end = false};
  if (call.tensor(output).type == picked.type) return call.emit(op, {values, indices}, output);
  const TensorId stored =
      call.add_tensor({call.tensor(output).name, picked.type, picked.shape, picked.quantization});
  call.emit(op, {values, indices}, stored);
  call.emit(Convert{}, {stored}, output);
}

void translate_update_slice(const Call& call) {
  const TensorId values = call.input(0);
  const TensorId output = call.infer_output(call.shape(values));
  if (call.shape(call.input(1)) == call.shape(values)) return call.emit(Reshape{}, {call.input(1)}, output);
  call.emit(UpdateSlice{}, {values, call.input(1), call.input(2)}, output);
}

}  // namespace snugc::tflite
