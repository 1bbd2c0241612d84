// Frames, and their Fourier transforms by decimation in time. Each sum and product is taken in the type of
// the tensor, in the order that runtime/fourier has.
#include "ops/fourier.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "base/limits.h"
#include "ops/elements.h"
#include "ops/families.h"

namespace snugc {
namespace {

// Integer parts are fractions whose sums wrap.
template <typename Part>
struct Complex {
  static constexpr bool is_fixed = std::is_integral_v<Part>;
  static constexpr Part one = is_fixed ? std::numeric_limits<Part>::max() : 1;
  using Wide = std::conditional_t<is_fixed, int64_t, float>;

  Part re{}, im{};

  static Complex of(Wide re, Wide im) { return {static_cast<Part>(re), static_cast<Part>(im)}; }
  static Complex at(double angle) {
    const auto nearest = [](double x) { return static_cast<Part>(is_fixed ? std::floor(0.5 + one * x) : x); };
    return {nearest(std::cos(angle)), nearest(std::sin(angle))};
  }
  static Wide rounded(Wide products) {
    if constexpr (is_fixed) return floor_div(products + one / 2 + 1, Wide{one} + 1);
    return products;
  }
  static Wide half(Wide x) {
    if constexpr (is_fixed) return floor_div(x, 2);
    return x / 2;
  }

  Complex operator+(Complex z) const { return of(Wide{re} + z.re, Wide{im} + z.im); }
  Complex operator-(Complex z) const { return of(Wide{re} - z.re, Wide{im} - z.im); }
  Complex operator*(Part x) const { return of(rounded(Wide{re} * x), rounded(Wide{im} * x)); }
  Complex operator*(Complex z) const {
    return of(rounded(Wide{re} * z.re - Wide{im} * z.im), rounded(Wide{re} * z.im + Wide{im} * z.re));
  }
  Complex times_i() const { return of(-Wide{im}, re); }
  Complex conjugate() const { return of(re, -Wide{im}); }
  // As a pass takes it.
  Complex taken(int64_t radix) const {
    return is_fixed ? *this * static_cast<Part>(one / static_cast<Wide>(radix)) : *this;
  }
};

template <typename Z>
std::vector<Z> turns_of(const Fourier& op, int64_t count) {
  const double pi = op.is_inverse ? std::numbers::pi : -std::numbers::pi, n = static_cast<double>(count);
  std::vector<Z> turns;
  turns.reserve(count + count / 2);
  for (int64_t k = 0; k < count; ++k) turns.push_back(Z::at(2 * pi * static_cast<double>(k) / n));
  for (int64_t k = 1; op.is_real && k <= count / 2; ++k)
    turns.push_back(Z::at(pi * (static_cast<double>(k) / n + 0.5)));
  return turns;
}

template <typename Z>
class Transform {
 public:
  using Values = std::vector<Z>;
  using Wide = Z::Wide;

  Transform(const Fourier& op, int64_t length)
      : op_(op), length_(length), count_(complex_count(op, length)), turns_(turns_of<Z>(op, count_)) {}

  Bytes of_each(const Bytes& input) const {
    Bytes output;
    Values vector(count_ + (op_.is_real && op_.is_inverse));
    for (size_t first = 0; first < input.size(); first += vector.size() * sizeof(Z)) {
      for (size_t i = 0; i < vector.size(); ++i)
        vector[i] = element_at<Z>(input, static_cast<int64_t>(first / sizeof(Z) + i));
      const Bytes result = owned_constant(of(vector)).all_bytes();
      output.insert(output.end(), result.begin(), result.end());
    }
    return output;
  }

 private:
  Values of(Values values) const {
    if (op_.is_real && op_.is_inverse) values = tangled(values);
    values = of_every(values.data(), 1, radices_of(count_));
    if (op_.is_real && !op_.is_inverse) values = untangled(values);
    if (Z::is_fixed || !op_.is_inverse) return values;
    for (Z& z : values) z = Z::of(z.re / static_cast<Wide>(length_), z.im / static_cast<Wide>(length_));
    return values;
  }

  // The transform of every `step`th value.
  Values of_every(const Z* values, int64_t step, std::span<const int64_t> radices) const {
    if (radices.empty()) return {*values};
    const int64_t radix = radices[0], span = count_ / step / radix;
    std::vector<Values> parts(radix);
    for (int64_t i = 0; i < radix; ++i)
      parts[i] = of_every(values + i * step, step * radix, radices.subspan(1));
    Values whole(radix * span), terms(radix);
    for (int64_t k = 0; k < span; ++k) {
      for (int64_t i = 0; i < radix; ++i) terms[i] = parts[i][k].taken(radix);
      const Values sums = radix >= 2 && radix <= 5 ? butterfly(terms, k * step) : plain_sums(terms, k * step);
      for (int64_t i = 0; i < radix; ++i) whole[k + i * span] = sums[i];
    }
    return whole;
  }

  Values plain_sums(const Values& terms, int64_t turn) const {
    const int64_t radix = std::ssize(terms);
    Values sums(radix, terms[0]);
    for (int64_t bin = 0; bin < radix; ++bin) {
      for (int64_t i = 1; i < radix; ++i)
        sums[bin] = sums[bin] + terms[i] * turns_[(turn + bin * (count_ / radix)) * i % count_];
    }
    return sums;
  }

  // The same, with fewer products.
  Values butterfly(Values x, int64_t turn) const {
    const int64_t radix = std::ssize(x);
    for (int64_t i = 1; i < radix; ++i) x[i] = x[i] * turns_[turn * i];
    const Z root = turns_[count_ / radix], sum = x[1] + x.back(), gap = x[1] - x.back();
    if (radix == 2) return {x[0] + x[1], x[0] - x[1]};
    if (radix == 3) {
      const Z even = x[0] - Z::of(Z::half(sum.re), Z::half(sum.im)), odd = (gap * root.im).times_i();
      return {x[0] + sum, even + odd, even - odd};
    }
    if (radix == 4) {
      const Z ahead = x[0] - x[2] + gap.times_i(), behind = x[0] - x[2] - gap.times_i();
      return {x[0] + x[2] + sum, op_.is_inverse ? ahead : behind, x[0] + x[2] - sum,
              op_.is_inverse ? behind : ahead};
    }
    const Z square = turns_[2 * count_ / radix], inner_sum = x[2] + x[3], inner_gap = x[2] - x[3];
    const Z even = x[0] + (sum * root.re + inner_sum * square.re),
            odd = (gap * root.im + inner_gap * square.im).times_i();
    const Z inner_even = x[0] + (sum * square.re + inner_sum * root.re),
            inner_odd = (gap * square.im - inner_gap * root.im).times_i();
    return {x[0] + (sum + inner_sum), even + odd, inner_even + inner_odd, inner_even - inner_odd, even - odd};
  }

  // What bin k and its mirror image hold of the even values, and of the odd ones.
  std::pair<Z, Z> even_and_odd(const Values& bins, int64_t k) const {
    const Z low = bins[k].taken(2), high = bins[count_ - k].conjugate().taken(2);
    return {low + high, (low - high) * turns_[count_ + k - 1]};
  }

  Values untangled(const Values& pairs) const {
    Values bins(count_ + 1);
    const Z mean = pairs[0].taken(2);
    bins[0] = Z::of(Wide{mean.re} + mean.im, 0);
    bins[count_] = Z::of(Wide{mean.re} - mean.im, 0);
    for (int64_t k = 1; k <= count_ / 2; ++k) {
      const auto [even, odd] = even_and_odd(pairs, k);
      bins[k] = Z::of(Z::half(Wide{even.re} + odd.re), Z::half(Wide{even.im} + odd.im));
      bins[count_ - k] = Z::of(Z::half(Wide{even.re} - odd.re), Z::half(Wide{odd.im} - even.im));
    }
    return bins;
  }

  Values tangled(const Values& bins) const {
    Values pairs(count_);
    pairs[0] = Z::of(Wide{bins[0].re} + bins[count_].re, Wide{bins[0].re} - bins[count_].re).taken(2);
    for (int64_t k = 1; k <= count_ / 2; ++k) {
      const auto [even, odd] = even_and_odd(bins, k);
      pairs[k] = even + odd;
      pairs[count_ - k] = (even - odd).conjugate();
    }
    return pairs;
  }

  Fourier op_;
  int64_t length_, count_;
  Values turns_;
};

// Calls `use` with a complex number of that type.
Bytes with_complex(DType type, const auto& use) {
  if (type == DType::float32) return use(Complex<float>{});
  return type == DType::int16 ? use(Complex<int16_t>{}) : use(Complex<int32_t>{});
}

}  // namespace

int64_t fourier_length(const Fourier& op, const Shape& input) {
  if (op.is_real && !op.is_inverse) return input.back();
  const int64_t numbers = input[input.size() - 2];
  return op.is_real ? 2 * (numbers - 1) : numbers;
}

std::vector<int64_t> radices_of(int64_t count) {
  std::vector<int64_t> radices;
  for (; count % 4 == 0; count /= 4) radices.push_back(4);
  for (int64_t prime = 2; prime * prime <= count; ++prime) {
    for (; count % prime == 0; count /= prime) radices.push_back(prime);
  }
  if (count > 1 || radices.empty()) radices.push_back(count);
  return radices;
}

Bytes fourier_turns(const Fourier& op, DType type, int64_t count) {
  return with_complex(type,
                      [&]<typename Z>(Z) { return owned_constant(turns_of<Z>(op, count)).all_bytes(); });
}

namespace ops {

void check(const Fourier& op, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  const Tensor& input = graph.input(node);
  if (input.type != DType::float32 && input.type != DType::int16 && input.type != DType::int32)
    refuse_type(input);
  expect_same_type(input, graph.output(node));
  Shape shape = input.shape;
  const bool takes_reals = op.is_real && !op.is_inverse;
  if (takes_reals ? shape.empty() : shape.size() < 2 || shape.back() != 2)
    fail(Fault::invalid, "its input is {}, which is no vector of {} numbers", to_text(shape),
         takes_reals ? "real" : "complex");
  const int64_t length = fourier_length(op, shape);
  if (op.is_real && (length == 0 || length % 2 != 0))
    fail(Fault::unsupported, "its length is {}, not 2, 4, 6 and so on", length);
  check_limit(held_limit, 16 * length);
  const std::vector<int64_t> radices = radices_of(complex_count(op, length));
  expect_short_sums(input, radices.back());
  if (input.type != DType::float32 && (radices.back() == 1 || radices.back() > 5))
    fail(Fault::unsupported,
         "its length is {}; for integers it must be above 2, with no prime factor above 5", length);
  if (takes_reals) {
    shape.back() = length / 2 + 1;
    shape.push_back(2);
  } else if (op.is_real) {
    shape.pop_back();
    shape.back() = length;
  }
  expect_output_shape(graph.output(node), shape);
}

Bytes compute(const Fourier& op, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& input = graph.input(node);
  return with_complex(input.type, [&]<typename Z>(Z) {
    return Transform<Z>(op, fourier_length(op, input.shape)).of_each(*inputs[0]);
  });
}

void check(const Frames& op, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  expect_images(graph, node);
  expect_same_type(graph.input(node), graph.output(node));
  const Image in(graph.input(node));
  const WindowAxis& x = op.window.x;
  if (in.rows != 1 || op.window.y != WindowAxis{} || x != WindowAxis{x.size, x.stride} || x.size < 1 ||
      x.stride < 1 || x.size > in.columns)
    fail(Fault::invalid, "it has frames of {} in steps of {} over {}", x.size, x.stride,
         to_text(graph.input(node).shape));
  expect_output_shape(graph.output(node),
                      {in.batches, 1, (in.columns - x.size) / x.stride + 1, x.size * in.channels});
  expect_window(op.window, graph.input(node), graph.output(node).shape);
}

Bytes compute(const Frames& op, const Graph& graph, const Node& node, Inputs inputs) {
  const Image in(graph.input(node)), out(graph.output(node));
  const int64_t size = element_bytes(graph.input(node).type);
  Bytes frames;
  for (int64_t batch = 0; batch < out.batches; ++batch) {
    for (int64_t frame = 0; frame < out.columns; ++frame) {
      const auto first = inputs[0]->begin() + in.index(batch, 0, frame * op.window.x.stride, 0) * size;
      frames.insert(frames.end(), first, first + out.channels * size);
    }
  }
  return frames;
}

}  // namespace ops
}  // namespace snugc
