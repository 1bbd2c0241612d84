// Fourier transforms, and the windows that go before them.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/limits.h"
#include "import/onnx/tensors.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

// These work along the vectors of [..., length, parts], which have one part if real and two if complex.

void expect_parts(const Value& signal) {
  expect_type(signal, DType::float32, "signal");
  if (signal.shape.back() != 1 && signal.shape.back() != 2)
    fail(Fault::invalid, "its signal is {}, which is neither real nor complex", to_text(signal.shape));
}

// Cut, or filled up with zeros.
Value resized(const Value& vectors, int64_t length, int64_t parts) {
  Integers after(vectors.rank());
  after[vectors.rank() - 2] = length - vectors.shape[vectors.rank() - 2];
  after.back() = parts - vectors.shape.back();
  return pad(vectors, Integers(vectors.rank()), after);
}

// The whole spectrum of a real signal, from the bins up to the middle one.
Value mirrored(const Value& bins, int64_t length) {
  const int axis = bins.rank() - 2;
  const int64_t missing = length - bins.shape[axis];
  if (missing == 0) return bins;
  const Value signs = constant(*bins.builder, DType::float32, {2}, std::vector<float>{1, -1});
  return concat({bins, slice(bins, axis, missing, missing, -1) * signs}, axis);
}

Value complex_transform(const Value& vectors, bool is_inverse) {
  const Value pairs = resized(vectors, vectors.shape[vectors.rank() - 2], 2);
  return apply(Fourier{false, is_inverse}, {pairs}, pairs.shape);
}

// An odd length has no pairs, and so is transformed as complex numbers.
Value transform(const Value& vectors, bool is_one_sided) {
  const int axis = vectors.rank() - 2;
  const int64_t length = vectors.shape[axis], count = length / 2 + 1;
  if (vectors.shape.back() == 2 || length % 2 != 0)
    return resized(complex_transform(vectors, false), is_one_sided ? count : length, 2);
  Shape shape = vectors.shape;
  shape[axis] = count;
  shape.back() = 2;
  const Value bins = apply(Fourier{}, {squeezed(vectors, {axis + 1})}, shape);
  return is_one_sided ? bins : mirrored(bins, length);
}

Value real_signal(const Value& spectra, int64_t length) {
  const Value bins = resized(spectra, length / 2 + 1, 2);
  if (length % 2 != 0) return resized(complex_transform(mirrored(bins, length), true), length, 1);
  Shape shape(bins.shape.begin(), bins.shape.end() - 1);
  shape.back() = length;
  return unsqueezed(apply(Fourier{.is_inverse = true}, {bins}, shape), bins.rank() - 1);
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

Values translate_stft(Call& call) {
  const Value given = call.input(0);
  expect_rank(given, 2, 3, "signal");
  const Value signal = given.rank() == 2 ? unsqueezed(given, 2) : given;
  expect_parts(signal);
  const int64_t batch = signal.shape[0], samples = signal.shape[1], parts = signal.shape[2];
  const std::optional<Value> window = call.optional_input(2);
  const int64_t step = call.scalar_input(1, "frame step");
  const int64_t length = call.optional_input(3) ? call.scalar_input(3, "frame length")
                         : window               ? window->size()
                                                : samples;
  if (step < 1 || length < 1 || length > samples)
    fail(Fault::invalid, "it has frames of {} in steps of {} over {}", length, step, to_text(signal.shape));
  const int64_t count = (samples - length) / step + 1;
  const Frames op{{.x = {static_cast<int>(length), static_cast<int>(std::min(step, samples))}}};
  Value frames = apply(op, {reshaped(signal, {batch, 1, samples, parts})}, {batch, 1, count, length * parts});
  if (window)
    frames = frames * reshaped(broadcast(reshaped(*window, {length, 1}), {length, parts}), {length * parts});
  return {transform(reshaped(frames, {batch, count, length, parts}), call.flag("onesided", true))};
}

Values translate_dft(Call& call) {
  const Value signal = call.input(0);
  expect_rank(signal, 2, max_rank, "signal");
  expect_parts(signal);
  const int64_t named = call.opset() < 20        ? call.integer("axis", 1)
                        : call.optional_input(2) ? call.scalar_input(2, "axis")
                                                 : -2;
  const int axis = resolve_axis(named, signal.rank()), last = signal.rank() - 2;
  if (axis > last) fail(Fault::invalid, "it runs along the parts of its numbers");
  const bool is_inverse = call.flag("inverse"), is_one_sided = call.flag("onesided"),
             gives_reals = is_inverse && is_one_sided;
  const int64_t length = call.optional_input(1) ? call.scalar_input(1, "length")
                         : gives_reals          ? 2 * (signal.shape[axis] - 1)
                                                : signal.shape[axis];
  if (length < 1 || signal.empty()) fail(Fault::invalid, "its length is {}", length);
  const Value turned = swapped(signal, axis, last);
  if (gives_reals) return {swapped(real_signal(turned, length), axis, last)};
  const Value vectors = resized(turned, length, signal.shape.back());
  return {
      swapped(is_inverse ? complex_transform(vectors, true) : transform(vectors, is_one_sided), axis, last)};
}

}  // namespace snugc::onnx
