// The Fourier transform of real vectors.
#include <bit>
#include <complex>
#include <numbers>

#include "ops/families.h"
#include "ops/numbers.h"

namespace snugc::ops {
namespace {

using Spectrum = std::vector<std::complex<double>>;

Spectrum transform(const float* values, int64_t count, int64_t step) {
  if (count == 1) return {*values};
  const int64_t half = count / 2;
  const Spectrum even = transform(values, half, 2 * step), odd = transform(values + step, half, 2 * step);
  Spectrum whole(count);
  for (int64_t bin = 0; bin < count; ++bin) {
    const double angle = -std::numbers::pi * static_cast<double>(bin) / static_cast<double>(half);
    whole[bin] = even[bin % half] + std::polar(1.0, angle) * odd[bin % half];
  }
  return whole;
}

}  // namespace

void check(const Fourier&, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  const Tensor& input = graph.input(node);
  if (input.type != DType::float32) refuse_type(input);
  expect_same_type(input, graph.output(node));
  Shape shape = input.shape;
  if (shape.empty() || shape.back() < 2 || !std::has_single_bit(static_cast<uint64_t>(shape.back())))
    fail(Fault::unsupported, "its length is not 2, 4, 8 or a larger power of two");
  shape.back() = shape.back() / 2 + 1;
  shape.push_back(2);
  expect_output_shape(graph.output(node), shape);
}

Bytes compute(const Fourier&, const Graph& graph, const Node& node, Inputs inputs) {
  const int64_t length = graph.input(node).shape.back();
  const std::vector<float> values = numbers_of<float>(DType::float32, *inputs[0]);
  std::vector<float> parts;
  for (int64_t first = 0; first < std::ssize(values); first += length) {
    const Spectrum spectrum = transform(&values[first], length, 1);
    for (const std::complex<double> bin : std::span(spectrum).first(length / 2 + 1))
      parts.insert(parts.end(), {static_cast<float>(bin.real()), static_cast<float>(bin.imag())});
  }
  return bytes_of(graph.output(node), parts);
}

}  // namespace snugc::ops
