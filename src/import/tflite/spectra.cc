// The Fourier transform, and what leads from its complex numbers back to real ones.
#include "base/error.h"
#include "import/tflite/translators.h"

namespace snugc::tflite {
namespace {

TensorId complex_input(const Call& call) {
  if (!is_complex(call.file(), call.input_id(0))) fail(Fault::invalid, "its input is not complex");
  return call.input(0);
}

// Cut, or filled up with zeros, along the last two axes.
TensorId with_lengths(const Call& call, TensorId id, const Shape& lengths) {
  const Shape given = call.shape(id), zeros(given.size(), 0);
  Shape cut = given, filled = given;
  for (size_t axis = given.size() - 2; axis < given.size(); ++axis) {
    filled[axis] = lengths[axis + 2 - given.size()];
    cut[axis] = std::min(given[axis], filled[axis]);
  }
  if (cut != given) id = call.compute(Slice{zeros, Shape(given.size(), 1)}, {id}, DType::float32, cut);
  return cut == filled
             ? id
             : call.compute(Pad{zeros, std::vector<uint8_t>(sizeof(float))}, {id}, DType::float32, filled);
}

// The bins up to the middle one. An odd length has no pairs, and so is transformed as complex numbers.
TensorId transform_rows(const Call& call, TensorId frames) {
  const int64_t length = call.shape(frames).back(), rows = element_count(call.shape(frames)) / length;
  const Shape bins{rows, length / 2 + 1, 2}, whole{rows, length, 2};
  if (length % 2 == 0)
    return call.compute(Fourier{}, {call.reshaped(frames, {rows, length})}, DType::float32, bins);
  const TensorId pairs = call.compute(Pad{{0, 0, 0}, std::vector<uint8_t>(sizeof(float))},
                                      {call.reshaped(frames, {rows, length, 1})}, DType::float32, whole);
  const TensorId spectra = call.compute(Fourier{.is_real = false}, {pairs}, DType::float32, whole);
  return call.compute(Slice{{0, 0, 0}, {1, 1, 1}}, {spectra}, DType::float32, bins);
}

TensorId transform_columns(const Call& call, TensorId spectra, int64_t rows, int64_t bins) {
  const int64_t images = element_count(call.shape(spectra)) / (rows * bins * 2);
  const Shape by_rows{images, rows, bins, 2}, by_columns{images, bins, rows, 2};
  const Transpose swap{{0, 2, 1, 3}};
  const TensorId columns = call.compute(swap, {call.reshaped(spectra, by_rows)}, DType::float32, by_columns);
  return call.compute(swap, {call.compute(Fourier{.is_real = false}, {columns}, DType::float32, by_columns)},
                      DType::float32, by_rows);
}

}  // namespace

void translate_fourier(const Call& call) {
  const Shape lengths = call.integers(1, "list of lengths", 2);
  if (call.shape(call.input(0)).size() < 2 || is_complex(call.file(), call.input_id(0)) ||
      !is_complex(call.file(), call.output()))
    fail(Fault::invalid, "it does not go from real matrices to complex ones");
  const TensorId frames = with_lengths(call, call.input(0), lengths);
  Shape shape = call.shape(frames);
  const int64_t bins = shape.back() = lengths[1] / 2 + 1;
  shape.push_back(2);
  const TensorId spectra = transform_rows(call, frames);
  call.emit(Reshape{}, {lengths[0] > 1 ? transform_columns(call, spectra, lengths[0], bins) : spectra},
            call.shape_output(shape));
}

void translate_magnitude(const Call& call) {
  const TensorId pairs = complex_input(call);
  Shape shape = call.shape(pairs);
  const TensorId squares = call.compute(Unary{Unary::Kind::square}, {pairs}, DType::float32, shape);
  shape.pop_back();
  const Reduce add{Reduce::Kind::sum, {static_cast<int>(shape.size())}};
  call.emit(Unary{Unary::Kind::sqrt}, {call.compute(add, {squares}, DType::float32, shape)},
            call.expect_output(shape));
}

void translate_complex_part(const Call& call, int part) {
  const TensorId pairs = complex_input(call);
  Shape shape = call.shape(pairs);
  Slice slice{Shape(shape.size(), 0), Shape(shape.size(), 1)};
  slice.first.back() = part;
  shape.back() = 1;
  const TensorId parts = call.compute(slice, {pairs}, DType::float32, shape);
  shape.pop_back();
  call.emit(Reshape{}, {parts}, call.expect_output(shape));
}

// A free axis takes what the others leave.
void translate_complex_view(const Call& call) {
  const TensorId pairs = complex_input(call);
  if (!is_complex(call.file(), call.output())) fail(Fault::invalid, "its output is not complex");
  Shape shape = call.shape(call.output());
  const Shape declared = read_integers(call.file().tensors[call.output()]->free_shape());
  const auto is_free = [](int64_t extent) { return extent < 0; };
  const int64_t count = element_count(call.shape(pairs));
  if (count != element_count(shape) && declared.size() + 1 == shape.size()) {
    if (std::ranges::count_if(declared, is_free) != 1)
      fail(Fault::unsupported, "it leaves several axes of complex numbers free");
    int64_t& extent = shape[std::ranges::find_if(declared, is_free) - declared.begin()];
    extent = 1;
    extent = count / element_count(shape);
  }
  call.emit(Reshape{}, {pairs}, call.shape_output(shape));
}

}  // namespace snugc::tflite
