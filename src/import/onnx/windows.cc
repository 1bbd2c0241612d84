// Operators that slide a window over an image or a signal, which they store channels-last.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "import/onnx/translators.h"
#include "import/volumes.h"

namespace snugc::onnx {
namespace {

const Frame volume_frame{0, 2, 3, 4, 1};

// Each list has one value for each spatial axis.
struct Sweep {
  Integers sizes, strides, dilations, before, after;
  Integers extents;  // of the output

  int rank() const { return static_cast<int>(sizes.size()); }
  int64_t span(int axis) const { return (sizes[axis] - 1) * dilations[axis] + 1; }

  WindowAxis along(int axis) const {
    if (span(axis) > INT32_MAX || before[axis] > INT32_MAX)
      fail(Fault::unsupported, "its window spans {} pixels, after {} of padding", span(axis), before[axis]);
    return {static_cast<int>(sizes[axis]), static_cast<int>(strides[axis]), static_cast<int>(dilations[axis]),
            static_cast<int>(before[axis])};
  }

  // Over a volume, that within each plane.
  Window window() const {
    return rank() == 1 ? Window{.x = along(0)} : Window{along(rank() - 2), along(rank() - 1)};
  }
};

Sweep read_sweep(Call& call, const Value& image, const std::optional<Value>& weights) {
  expect_rank(image, 3, 5, "input");
  const int rank = image.rank() - 2;
  Integers sizes = call.integers("kernel_shape", rank, 1);
  if (weights) {
    if (weights->rank() != image.rank() || weights->empty())
      fail(Fault::invalid, "its weights are {} for an input of {}", to_text(weights->shape),
           to_text(image.shape));
    if (!weights->is_constant()) fail(Fault::unsupported, "its weights are not constant");
    const Integers stored(weights->shape.begin() + 2, weights->shape.end());
    if (call.has("kernel_shape") && sizes != stored)
      fail(Fault::invalid, "its kernel_shape is {} but its weights are {}", to_text(sizes),
           to_text(weights->shape));
    sizes = stored;
  } else if (!call.has("kernel_shape")) {
    fail(Fault::invalid, "it lacks the attribute 'kernel_shape'");
  }
  const Integers pads = call.integers("pads", 2 * rank, 0);
  return {sizes,
          call.integers("strides", rank, 1),
          call.integers("dilations", rank, 1),
          {pads.begin(), pads.begin() + rank},
          {pads.begin() + rank, pads.end()}};
}

std::string_view read_auto_pad(Call& call, const Sweep& sweep) {
  if (call.has("auto_pad") && call.text("auto_pad").empty()) return "NOTSET";
  const std::string_view mode = call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (mode == "VALID" && std::ranges::max(sweep.before) + std::ranges::max(sweep.after) > 0)
    fail(Fault::invalid, "it has pads, and its auto_pad is VALID");
  return mode;
}

void share_padding(Sweep& sweep, int axis, int64_t total, std::string_view mode) {
  total = std::max<int64_t>(total, 0);
  sweep.before[axis] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
  sweep.after[axis] = total - sweep.before[axis];
}

Sweep place_sweep(Call& call, const Value& image, const std::optional<Value>& weights) {
  Sweep sweep = read_sweep(call, image, weights);
  const std::string_view mode = read_auto_pad(call, sweep);
  const bool rounds_up = !weights && call.flag("ceil_mode");
  for (int axis = 0; axis < sweep.rank(); ++axis) {
    const int64_t extent = image.shape[2 + axis], stride = sweep.strides[axis];
    if (mode.starts_with("SAME"))
      share_padding(sweep, axis, (ceil_div(extent, stride) - 1) * stride + sweep.span(axis) - extent, mode);
    const int64_t room = sweep.before[axis] + extent + sweep.after[axis] - sweep.span(axis);
    int64_t count = 1 + (rounds_up ? ceil_div(room, stride) : floor_div(room, stride));
    if (rounds_up && (count - 1) * stride >= sweep.before[axis] + extent) --count;
    if (count < 1)
      fail(Fault::invalid, "its window of {} does not fit in {}", to_text(sweep.sizes), to_text(image.shape));
    sweep.extents.push_back(count);
  }
  return sweep;
}

// `others` are in their own order.
Value slide(const Operator& op, const Value& image, Values others, int64_t channels,
            const Integers& extents) {
  const Frame frame = image_frame(image.rank());
  Shape shape{image.shape[0], channels};
  shape.insert(shape.end(), extents.begin(), extents.end());
  others.insert(others.begin(), into_frame(image, frame));
  return out_of_frame(apply(op, others, in_frame(shape, frame)), frame);
}

Values with_bias(const Value& weights, const std::optional<Value>& bias, int64_t channels) {
  if (!bias) return {weights};
  expect_shape(*bias, {channels}, "bias");
  return {weights, *bias};
}

// With zeros in place of the sweep's padding, so that an average counts them.
Value with_border(const Value& image, Sweep& sweep) {
  Integers before{0, 0}, after{0, 0};
  before.insert(before.end(), sweep.before.begin(), sweep.before.end());
  after.insert(after.end(), sweep.after.begin(), sweep.after.end());
  sweep.before.assign(sweep.rank(), 0);
  return pad(image, before, after);
}

// Within each plane, and then across them.
Value pool_volume(Pool::Kind kind, const Value& volume, const Sweep& sweep) {
  if (volume.empty()) fail(Fault::unsupported, "its input is empty");
  const int64_t batch = volume.shape[0], channels = volume.shape[1], planes = volume.shape[2];
  const Integers& extents = sweep.extents;
  const Value images = reshaped(into_frame(volume, volume_frame),
                                {batch * planes, volume.shape[3], volume.shape[4], channels});
  const Value within =
      apply(Pool{kind, sweep.window()}, {images}, {batch * planes, extents[1], extents[2], channels});
  const int64_t pixels = within.size() / (batch * planes * channels);
  const Value across =
      apply(Pool{kind, {.y = sweep.along(0)}}, {reshaped(within, {batch, planes, pixels, channels})},
            {batch, extents[0], pixels, channels});
  return out_of_frame(reshaped(across, {batch, extents[0], extents[1], extents[2], channels}), volume_frame);
}

Value convolve_volume(const Value& volume, const Value& weights, const std::optional<Value>& bias,
                      const Sweep& sweep) {
  expect_type(volume, DType::float32, "input");
  if (volume.empty()) fail(Fault::unsupported, "its input is empty");
  const Shape& filter = weights.shape;
  const Value filters = reshaped(transposed(weights, {0, 3, 4, 2, 1}),
                                 {filter[0], filter[3], filter[4], filter[2] * filter[1]});
  std::vector<TensorId> inputs{numbers_of(into_frame(volume, volume_frame))};
  for (const Value& operand : with_bias(filters, bias, filter[0])) inputs.push_back(numbers_of(operand));
  Builder& builder = *volume.builder;
  const Shape shape{volume.shape[0], sweep.extents[0], sweep.extents[1], sweep.extents[2], filter[0]};
  check_shape(shape);
  const Value result = builder.add({.type = DType::float32, .shape = shape});
  add_volume_conv(builder.assembler(), builder.tensor(result.tensor).name, Conv{sweep.window()},
                  sweep.along(0), inputs, result.tensor);
  return out_of_frame(result, volume_frame);
}

Value pool(Pool::Kind kind, const Value& image, const Sweep& sweep) {
  if (sweep.rank() == 3) return pool_volume(kind, image, sweep);
  return slide(Pool{kind, sweep.window()}, image, {}, image.shape[1], sweep.extents);
}

std::vector<int> spatial_axes(const Value& image) {
  expect_rank(image, 3, max_rank, "input");
  const std::vector<int> axes = plain_frame(image.rank());
  return {axes.begin() + 2, axes.end()};
}

double read_norm_order(Call& call) {
  const int64_t order = call.integer("p", 2);
  if (order < 1) fail(Fault::invalid, "its p is {}", order);
  return static_cast<double>(order);
}

// Resizing.

struct Sampling {
  bool is_linear = false;
  std::optional<float> cubic_slope;  // of its kernel, one pixel from the centre
  bool excludes_outside = false;
  std::string_view coordinates = "asymmetric";
  std::string_view rounding;  // empty before opset 11: down when it enlarges, and up when it shrinks
};

// Each is as precise as in ONNX Runtime, since that decides which way a tie goes.
float source_position(std::string_view coordinates, float index, float scale, float from, float to) {
  if (coordinates == "asymmetric") return index / scale;
  if (coordinates == "align_corners") return to > 1 ? index * (from - 1) / (to - 1) : 0;
  if (coordinates == "tf_half_pixel_for_nn") return (index + 0.5F) / scale;
  if (coordinates == "pytorch_half_pixel" && to <= 1) return 0;
  if (coordinates != "half_pixel_symmetric") return (index + 0.5F) / scale - 0.5F;
  return static_cast<float>(from / 2 * (1 - to / (scale * from)) + (index + 0.5) / scale - 0.5);
}

float nearest_pixel(std::string_view rounding, float position, float scale) {
  if (rounding == "ceil" || (rounding.empty() && scale < 1)) return std::ceil(position);
  if (rounding == "floor" || rounding.empty()) return std::floor(position);
  return rounding == "round_prefer_ceil" ? std::floor(position + 0.5F) : std::ceil(position - 0.5F);
}

void check_extents(int64_t from, int64_t to) {
  constexpr int64_t max_extent = 1 << 23;  // below which a float holds every half
  if (std::max(from, to) > max_extent) fail(Fault::unsupported, "it resizes an axis from {} to {}", from, to);
}

std::vector<float> source_positions(const Sampling& sampling, int64_t from, int64_t to, float scale) {
  check_extents(from, to);
  std::vector<float> positions(to);
  for (int64_t index = 0; index < to; ++index) {
    float position = scale == 1 ? index : source_position(sampling.coordinates, index, scale, from, to);
    if (!sampling.is_linear) position = nearest_pixel(sampling.rounding, position, scale);
    positions[index] = std::clamp<float>(position, 0, from - 1);
  }
  return positions;
}

// Four gathers, each with a weight for every position.
Value resize_cubic(const Value& value, const Sampling& sampling, int axis, int64_t to, float scale) {
  constexpr int taps = 4;
  const int64_t from = value.shape[axis];
  check_extents(from, to);
  const float a = sampling.cubic_slope.value();
  std::array<Integers, taps> indices;
  std::array<std::vector<float>, taps> weights;
  for (int64_t index = 0; index < to; ++index) {
    const float position = source_position(sampling.coordinates, index, scale, from, to);
    float total = 0;
    for (int tap = 0; tap < taps; ++tap) {
      const float pixel = std::floor(position) + static_cast<float>(tap - 1), x = std::abs(position - pixel);
      const float weight = x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((x - 5) * x + 8) * x * a - 4 * a;
      const float inside = std::clamp<float>(pixel, 0, from - 1);
      indices[tap].push_back(static_cast<int64_t>(inside));
      total += weights[tap].emplace_back(sampling.excludes_outside && inside != pixel ? 0 : weight);
    }
    for (std::vector<float>& each : weights) each.back() /= total;
  }
  Value sum;
  for (int tap = 0; tap < taps; ++tap) {
    const Value pixels = gather(value, integer_list(*value.builder, indices[tap]), axis);
    const Value term = pixels * per_channel(constant(*value.builder, DType::float32, {to}, weights[tap]),
                                            value.rank() - axis + 1);
    sum = tap == 0 ? term : sum + term;
  }
  return sum;
}

// Two axes at a time, as the rows and columns of an image.
Value resize(Value value, const Sampling& sampling, const Shape& shape, const std::vector<float>& scales) {
  check_shape(shape);
  if (value.empty() || element_count(shape) == 0)
    fail(Fault::unsupported, "its input or its output is empty");
  std::vector<int> axes = plain_frame(value.rank());
  std::erase_if(axes, [&](int axis) { return scales[axis] == 1; });
  const auto resize_in = [&](const Frame& frame) {
    const Value image = into_frame(value, frame);
    const Shape target = in_frame(shape, frame);
    const auto positions = [&](int i) {
      return source_positions(sampling, image.shape[i], target[i], in_frame(scales, frame)[i]);
    };
    const Resize op{.kind = sampling.is_linear ? Resize::Kind::bilinear : Resize::Kind::nearest,
                    .row_positions = positions(1),
                    .column_positions = positions(2)};
    return out_of_frame(apply(op, {image}, target), frame);
  };
  if (sampling.cubic_slope) {
    for (const int axis : axes) value = resize_cubic(value, sampling, axis, shape[axis], scales[axis]);
  }
  if (axes.empty() || sampling.cubic_slope) return value;
  if (value.rank() == 3 || value.rank() == 4) {
    if (axes.front() >= 2) return resize_in(image_frame(value.rank()));
    if (value.rank() == 4 && axes.front() >= 1 && axes.back() <= 2) return resize_in(plain_frame(4));
  }
  for (const int axis : axes) {
    const int64_t outer = extent_of(value, 0, axis), inner = extent_of(value, axis + 1, value.rank());
    Shape next = value.shape;
    next[axis] = shape[axis];
    value = reshaped(resize(reshaped(value, {outer, value.shape[axis], 1, inner}), sampling,
                            {outer, shape[axis], 1, inner}, {1, scales[axis], 1, 1}),
                     next);
  }
  return value;
}

void expect_one_for_each(size_t count, const std::vector<int>& axes, std::string_view role) {
  if (count != axes.size()) fail(Fault::invalid, "it has {} {} for {} axes", count, role, axes.size());
}

Value resize_by_scales(const Value& value, const Sampling& sampling, const std::vector<int>& axes,
                       const std::vector<float>& given) {
  expect_one_for_each(given.size(), axes, "scales");
  Shape shape = value.shape;
  std::vector<float> scales(value.rank(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const float extent = given[i] * static_cast<float>(shape[axes[i]]);
    if (!(given[i] > 0 && extent < 0x1p31F)) fail(Fault::invalid, "it has the scale {}", given[i]);
    if (sampling.coordinates == "align_corners" && extent - std::floor(extent) > 1e-3F) {
      fail(Fault::unsupported,
           "it aligns corners on an axis of {} pixels, where ONNX and ONNX Runtime differ; {}", extent,
           "export it with sizes rather than scales");
    }
    scales[axes[i]] = given[i];
    shape[axes[i]] = static_cast<int64_t>(extent);
  }
  return resize(value, sampling, shape, scales);
}

Value resize_to_sizes(const Value& value, const Sampling& sampling, const std::vector<int>& axes,
                      const Integers& sizes, std::string_view policy) {
  expect_one_for_each(sizes.size(), axes, "sizes");
  if (value.empty()) fail(Fault::unsupported, "its input is empty");
  Shape shape = value.shape;
  std::vector<float> scales(value.rank(), 1), ratios;
  for (size_t i = 0; i < axes.size(); ++i) ratios.push_back(static_cast<float>(sizes[i]) / shape[axes[i]]);
  for (size_t i = 0; i < axes.size(); ++i) {
    const float scale = policy == "stretch"      ? ratios[i]
                        : policy == "not_larger" ? std::ranges::min(ratios)
                                                 : std::ranges::max(ratios);
    scales[axes[i]] = scale;
    shape[axes[i]] = policy == "stretch" ? sizes[i] : std::llround(scale * shape[axes[i]]);
  }
  return resize(value, sampling, shape, scales);
}

}  // namespace

Value convolve(Call& call, const Value& image, const Value& weights, const std::optional<Value>& bias) {
  const Sweep sweep = place_sweep(call, image, weights);
  const int64_t groups = call.integer("group", 1), channels = weights.shape[0];
  if (groups < 1 || weights.shape[1] * groups != image.shape[1] || channels % groups != 0) {
    fail(Fault::invalid, "its weights of {} in {} groups do not suit an input of {}", to_text(weights.shape),
         groups, to_text(image.shape));
  }
  if (sweep.rank() == 3 && groups > 1) fail(Fault::unsupported, "it is 3-D, and has groups");
  if (sweep.rank() == 3) return convolve_volume(image, weights, bias, sweep);
  const Value filters = into_frame(weights, image_frame(weights.rank()));
  if (groups == 1 || weights.shape[1] > 1)
    return slide(Conv{sweep.window()}, image, with_bias(filters, bias, channels), channels, sweep.extents);
  return slide(DepthwiseConv{sweep.window()}, image, with_bias(swapped(filters, 0, 3), bias, channels),
               channels, sweep.extents);
}

Values translate_conv(Call& call) {
  const Value image = call.input(0), weights = call.input(1);
  return {convolve(call, image, weights, call.optional_input(2))};
}

Values translate_transposed_conv(Call& call) {
  const Value image = call.input(0), weights = call.input(1);
  expect_rank(image, 3, 4, "input");
  Sweep sweep = read_sweep(call, image, weights);
  const std::string_view mode = read_auto_pad(call, sweep);
  const Integers extra = call.integers("output_padding", sweep.rank(), 0);
  std::optional<Integers> given = call.integers("output_shape");
  if (given && std::ssize(*given) == image.rank()) given->erase(given->begin(), given->begin() + 2);
  if (given && std::ssize(*given) != sweep.rank())
    fail(Fault::invalid, "its output_shape is {}", to_text(*given));
  for (int axis = 0; axis < sweep.rank(); ++axis) {
    const int64_t extent = image.shape[2 + axis], stride = sweep.strides[axis];
    const int64_t whole = (extent - 1) * stride + sweep.span(axis) + extra[axis];
    sweep.extents.push_back(given                      ? (*given)[axis]
                            : mode.starts_with("SAME") ? extent * stride
                                                       : whole - sweep.before[axis] - sweep.after[axis]);
    if (given || mode.starts_with("SAME")) share_padding(sweep, axis, whole - sweep.extents[axis], mode);
  }

  const int64_t groups = call.integer("group", 1);
  if (groups < 1 || weights.shape[0] != image.shape[1] || image.shape[1] % groups != 0) {
    fail(Fault::invalid, "its weights of {} in {} groups do not suit an input of {}", to_text(weights.shape),
         groups, to_text(image.shape));
  }
  // From [in, out / groups, ...] to [out, in / groups, ...].
  Shape shape = weights.shape;
  std::tie(shape[0], shape[1]) = std::pair(shape[1] * groups, shape[0] / groups);
  const Value grouped = reshaped(weights, {groups, shape[1], weights.shape[1], element_count(sweep.sizes)});
  const Value filters = into_frame(reshaped(swapped(grouped, 1, 2), shape), image_frame(weights.rank()));
  return {slide(TransposedConv{sweep.window()}, image, with_bias(filters, call.optional_input(2), shape[0]),
                shape[0], sweep.extents)};
}

Value average_pool(Call& call, const Value& image) {
  Sweep sweep = place_sweep(call, image, std::nullopt);
  if (sweep.rank() == 3 && call.flag("count_include_pad") && call.flag("ceil_mode"))
    fail(Fault::unsupported,
         "it is 3-D, rounds up and counts its padding, where ONNX and ONNX Runtime differ");
  const Value source = call.flag("count_include_pad") ? with_border(image, sweep) : image;
  return pool(Pool::Kind::average, source, sweep);
}

Values translate_average_pool(Call& call) { return {average_pool(call, call.input(0))}; }

Values translate_max_pool(Call& call) {
  call.ignore("storage_order");  // of the indices
  const Sweep sweep = place_sweep(call, call.input(0), std::nullopt);
  return {as_floats(call.input(0), [&](const Value& image) { return pool(Pool::Kind::max, image, sweep); })};
}

Values translate_norm_pool(Call& call) {
  const Value image = call.input(0);
  Sweep sweep = place_sweep(call, image, std::nullopt);
  for (int axis = 0; axis < sweep.rank(); ++axis) {
    const int64_t reach = (sweep.extents[axis] - 1) * sweep.strides[axis] + sweep.span(axis);
    sweep.after[axis] = std::max<int64_t>(reach - sweep.before[axis] - image.shape[2 + axis], 0);
  }
  const double order = read_norm_order(call);
  const Value powers = with_border(power(unary(Unary::Kind::abs, image), order), sweep);
  return {power(pool(Pool::Kind::average, powers, sweep) * static_cast<double>(element_count(sweep.sizes)),
                1 / order)};
}

Value global_average_pool(const Value& image) { return mean(image, spatial_axes(image)); }

Values translate_global_average_pool(Call& call) { return {global_average_pool(call.input(0))}; }

Values translate_global_max_pool(Call& call) {
  return {reduce(Reduce::Kind::maximum, call.input(0), spatial_axes(call.input(0)))};
}

Values translate_global_norm_pool(Call& call) {
  const double order = read_norm_order(call);
  const Value powers = power(unary(Unary::Kind::abs, call.input(0)), order);
  return {power(reduce(Reduce::Kind::sum, powers, spatial_axes(powers)), 1 / order)};
}

Values translate_resize(Call& call) {
  const Value value = call.input(0);
  const std::string_view mode = call.choice("mode", {"nearest", "linear", "cubic"});
  Sampling sampling{.is_linear = mode == "linear", .excludes_outside = call.flag("exclude_outside")};
  if (const float slope = call.real("cubic_coeff_a", -0.75F); mode == "cubic") sampling.cubic_slope = slope;
  std::vector<int> axes = plain_frame(value.rank());
  std::optional<Value> scales = call.optional_input(1);
  std::optional<Integers> sizes;
  if (call.opset() < 9) {
    const Attribute* given = call.attribute("scales", Attribute::Kind::reals);
    if (given) scales = constant(call.builder(), DType::float32, {std::ssize(given->reals)}, given->reals);
  } else if (call.node().type == "Resize" && call.opset() >= 11) {
    sampling.coordinates = call.choice("coordinate_transformation_mode",
                                       {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                        "align_corners", "asymmetric", "tf_half_pixel_for_nn"});
    sampling.rounding =
        call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    if (call.flag("antialias")) fail(Fault::unsupported, "it antialiases");
    call.ignore("extrapolation_value");  // it, and the region that is input 1, matter only to a crop
    if (const std::optional<Integers> given = call.integers("axes"))
      axes = resolve_axes(*given, value.rank());
    scales = call.optional_input(2);
    sizes = call.list("sizes", 3, 11);
  }
  const std::string_view policy =
      call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const bool has_scales = scales && !scales->empty();
  if (has_scales == (sizes && !sizes->empty())) fail(Fault::invalid, "it needs either scales or sizes");
  if (mode != "nearest") expect_type(value, DType::float32, "input");
  return {as_floats(value, [&](const Value& floats) {
    return scales && has_scales
               ? resize_by_scales(floats, sampling, axes, reals_of(*scales, "list of scales"))
               : resize_to_sizes(floats, sampling, axes, sizes.value_or(Integers()), policy);
  })};
}

}  // namespace snugc::onnx
