// Fourier transforms, and the windows that go before them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/limits.h"
#include "import/onnx/tensors.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

// The cosine and the sine of each bin, as the weights of a convolution.
Value fourier_filters(Builder& builder, int64_t bins, int64_t length) {
  const Shape shape{2 * bins, 1, length, 1};
  check_shape(shape);
  const auto make_filter = [length](int64_t filter, std::span<uint8_t> out) {
    for (int64_t tap = 0; tap < length; ++tap) {
      const int64_t steps = filter / 2 * tap % length;
      const double angle = -2 * std::numbers::pi * static_cast<double>(steps) / static_cast<double>(length);
      const auto weight = static_cast<float>(filter % 2 == 0 ? std::cos(angle) : std::sin(angle));
      std::copy_n(reinterpret_cast<const uint8_t*>(&weight), sizeof weight, &out[tap * sizeof weight]);
    }
  };
  return builder.add({.type = DType::float32,
                      .shape = shape,
                      .constant = piecewise_constant("fourier", 2 * bins, length * 4, make_filter)});
}

}  // namespace

Values translate_window(Call& call, Taper taper) {
  constexpr std::array<std::array<double, 3>, 3> terms{
      {{0.5, 0.5, 0}, {25.0 / 46, 21.0 / 46, 0}, {0.42, 0.5, 0.08}}};
  auto [mean, first, second] = terms.at(static_cast<size_t>(taper));
  if (taper == Taper::hamming && call.opset() >= 29)
    mean = call.real("alpha", 0.54F), first = call.real("beta", 0.46F);
  const int64_t size = call.scalar_input(0, "size"), period = call.flag("periodic", true) ? size : size - 1;
  if (size < 1) fail(Fault::invalid, "its size is {}", size);
  check_limit(held_limit, size * element_bytes(DType::float32));
  std::vector<float> window(size);
  for (int64_t index = 0; index < size; ++index) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(index) / static_cast<double>(period);
    window[index] = static_cast<float>(mean - first * std::cos(angle) + second * std::cos(2 * angle));
  }
  const DType type = inner_type(static_cast<ElementType>(call.integer("output_datatype", 1)));
  return {cast(constant(call.builder(), DType::float32, {size}, window), type)};
}

// A convolution whose filters are the windowed cosines and sines.
Values translate_stft(Call& call) {
  const Value signal = call.input(0);
  expect_rank(signal, 2, 3, "signal");
  if (signal.rank() == 3 && signal.shape[2] != 1) fail(Fault::unsupported, "its signal is complex");
  const std::optional<Value> window = call.optional_input(2);
  const int64_t step = call.scalar_input(1, "frame step");
  const int64_t length = call.optional_input(3) ? call.scalar_input(3, "frame length")
                         : window               ? window->size()
                                                : signal.shape[1];
  if (step < 1 || length < 1 || length > signal.shape[1])
    fail(Fault::invalid, "it has frames of {} in steps of {} over {}", length, step, to_text(signal.shape));
  const int64_t bins = call.flag("onesided", true) ? length / 2 + 1 : length;
  Value filters = fourier_filters(call.builder(), bins, length);
  if (window) filters = filters * reshaped(*window, {length, 1});
  const int64_t batch = signal.shape[0], frames = (signal.shape[1] - length) / step + 1;
  const Conv op{{.x = {static_cast<int>(length), static_cast<int>(step)}}};
  const Value spectra =
      apply(op, {reshaped(signal, {batch, 1, signal.shape[1], 1}), filters}, {batch, 1, frames, 2 * bins});
  return {reshaped(spectra, {batch, frames, bins, 2})};
}

Values translate_dft(Call& call) {
  const Value signal = call.input(0);
  expect_rank(signal, 2, max_rank, "signal");
  if (signal.shape.back() != 1 || call.flag("inverse"))
    fail(Fault::unsupported, "it is complex, or an inverse");
  const int64_t named = call.opset() < 20        ? call.integer("axis", 1)
                        : call.optional_input(2) ? call.scalar_input(2, "axis")
                                                 : -2;
  const int axis = resolve_axis(named, signal.rank()), last = signal.rank() - 2;
  if (axis > last) fail(Fault::invalid, "it runs along the parts of its numbers");
  const int64_t length = call.optional_input(1) ? call.scalar_input(1, "length") : signal.shape[axis],
                bins = length / 2 + 1;
  if (length < 1 || signal.empty()) fail(Fault::invalid, "its length is {}", length);
  Integers after(last + 1);
  after.back() = length - signal.shape[axis];
  const Value vectors = pad(squeezed(swapped(signal, axis, last), {last + 1}), Integers(last + 1), after);
  Shape shape = vectors.shape;
  shape.back() = bins;
  shape.push_back(2);
  Value spectra;
  if (length > 1 && std::has_single_bit(static_cast<uint64_t>(length))) {
    spectra = apply(Fourier{}, {vectors}, shape);
  } else {
    const Value matrix = reshaped(fourier_filters(call.builder(), bins, length), {2 * bins, length});
    spectra = reshaped(matmul(vectors, swapped(matrix, 0, 1)), shape);
  }
  if (!call.flag("onesided") && bins < length) {
    const Value signs = constant(call.builder(), DType::float32, {2}, std::vector<float>{1, -1});
    spectra = concat({spectra, slice(spectra, last, length - bins, length - bins, -1) * signs}, last);
  }
  return {swapped(spectra, axis, last)};
}

}  // namespace snugc::onnx
