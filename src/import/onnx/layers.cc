// Products, normalisations and attention.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

using enum Unary::Kind;

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

std::vector<int> axes_from(int first, int rank) {
  const std::vector<int> axes = plain_frame(rank);
  return {axes.begin() + first, axes.end()};
}

void expect_broadcasts_to(const Value& value, const Shape& shape, std::string_view role) {
  const auto fits = [](int64_t extent, int64_t goal) { return extent == 1 || extent == goal; };
  if (value.rank() > std::ssize(shape) ||
      !std::equal(value.shape.rbegin(), value.shape.rend(), shape.rbegin(), fits))
    fail(Fault::invalid, "its {} is {}, which does not broadcast to {}", role, to_text(value.shape),
         to_text(shape));
}

// Normalising.

struct Moments {
  Value mean;
  Value deviations;
  Value variance;
};

Moments moments_of(const Value& value, const std::vector<int>& axes) {
  const Value average = mean(value, axes), deviations = value - average;
  return {average, deviations, mean(unary(square, deviations), axes)};
}

Value channel_input(Call& call, int index, const Value& image, std::string_view role) {
  expect_shape(call.input(index), {image.shape[1]}, role);
  return per_channel(call.input(index), image.rank());
}

// The statistics are float32 here, whichever float the model asks for.
float read_epsilon(Call& call) {
  call.ignore("stash_type");
  return call.real("epsilon", 1e-5F);
}

// Einsum.

// An operand, with a letter for each of its axes.
struct Term {
  Value value;
  std::string letters;

  int64_t extent(char letter) const { return value.shape[letters.find(letter)]; }
};

bool has(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

std::string those_of(std::string letters, const std::function<bool(char)>& holds) {
  std::erase_if(letters, std::not_fn(holds));
  return letters;
}

// With only these letters, in this order, and summed over the rest.
Value summed_to(const Term& term, const std::string& letters) {
  std::vector<int> order, summed;
  for (const char letter : letters) order.push_back(static_cast<int>(term.letters.find(letter)));
  for (int axis = 0; axis < term.value.rank(); ++axis) {
    if (!has(letters, term.letters[axis])) summed.push_back(axis);
  }
  order.insert(order.end(), summed.begin(), summed.end());
  const Value sums = transposed(reduce(Reduce::Kind::sum, term.value, summed), order);
  return squeezed(sums, axes_from(static_cast<int>(letters.size()), sums.rank()));
}

// One matrix product. The letters that are `needed` later stay.
Term contracted(const Term& a, const Term& b, const std::string& needed) {
  const std::string batch = those_of(a.letters, [&](char c) { return has(b.letters, c) && has(needed, c); });
  const std::string inner = those_of(a.letters, [&](char c) { return has(b.letters, c) && !has(needed, c); });
  const std::string rows = those_of(a.letters, [&](char c) { return !has(b.letters, c) && has(needed, c); });
  const std::string columns =
      those_of(b.letters, [&](char c) { return !has(a.letters, c) && has(needed, c); });
  for (const char letter : inner) {
    if (a.extent(letter) != b.extent(letter))
      fail(Fault::unsupported, "it sums over axes of {} and {}", a.extent(letter), b.extent(letter));
  }
  const int batch_rank = static_cast<int>(batch.size());
  const auto as_matrices = [&](const Term& term, const std::string& first, const std::string& second) {
    const Value value = summed_to(term, batch + first + second);
    const int middle = batch_rank + static_cast<int>(first.size());
    Shape shape(value.shape.begin(), value.shape.begin() + batch_rank);
    shape.insert(shape.end(), {extent_of(value, batch_rank, middle), extent_of(value, middle, value.rank())});
    return reshaped(value, shape);
  };
  const Value left = as_matrices(a, rows, inner), right = as_matrices(b, inner, columns);
  const Value product = matmul(left, right);
  Shape shape(product.shape.begin(), product.shape.begin() + batch_rank);
  for (const char letter : rows) shape.push_back(a.extent(letter));
  for (const char letter : columns) shape.push_back(b.extent(letter));
  return {reshaped(product, shape), batch + rows + columns};
}

// The axes of an ellipsis get letters from the end of these, which sort before any that a model may use.
constexpr std::string_view ellipsis_letters = "0123456789:;<=>?";

std::string read_letters(std::string_view text, int64_t ellipsis_rank) {
  const std::string named = replace_all(std::string(text), "...", "");
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (!std::ranges::all_of(named, is_letter) || text.size() - named.size() > 3)
    fail(Fault::invalid, "its equation has the term '{}'", printable(text));
  for (const char letter : named) {
    if (std::ranges::count(named, letter) > 1)
      fail(Fault::unsupported, "its term '{}' takes a diagonal", text);
  }
  const int64_t count = std::clamp<int64_t>(ellipsis_rank, 0, std::ssize(ellipsis_letters));
  return replace_all(std::string(text), "...", ellipsis_letters.substr(ellipsis_letters.size() - count));
}

// Attention.

// From [batch, time, heads * size] to [batch, heads, time, size].
Value with_heads(Call& call, int index, Name attribute) {
  Value value = call.input(index);
  expect_rank(value, 3, 4, "input");
  call.ignore(attribute);
  if (value.rank() == 4) return value;
  const int64_t heads = call.integer(attribute);
  if (heads < 1) fail(Fault::invalid, "its {} is {}", attribute, heads);
  return swapped(reshaped(value, {value.shape[0], value.shape[1], heads, value.shape[2] / heads}), 1, 2);
}

Value without_heads(const Value& value) { return flattened_from(swapped(value, 1, 2), 2); }

// What a mask adds to the scores.
Value as_bias(const Value& mask, const Value& scores) {
  if (mask.type != DType::boolean) return mask;
  const Value open = scalar(scores, 0), shut = scalar(scores, minus_infinity);
  return where(mask, open, shut);
}

}  // namespace

Value gemm(Call& call, const Value& a, const Value& b, const std::optional<Value>& c) {
  expect_rank(a, 1, max_rank, "first input");
  expect_rank(b, 2, 2, "second input");
  Value left = call.flag("transA") && a.rank() > 1 ? swapped(a, a.rank() - 2, a.rank() - 1) : a;
  Value right = call.flag("transB") ? swapped(b, 0, 1) : b;
  if (const float alpha = call.real("alpha", 1); alpha != 1) {
    Value& factor = right.is_constant() ? right : left;
    factor = factor * alpha;
  }
  if (!c) return matmul(left, right);
  Shape shape = left.shape;
  shape.back() = right.shape[1];
  expect_broadcasts_to(*c, shape, "bias");
  if (c->rank() > 0 && c->size() != c->shape.back()) return matmul(left, right) + *c;
  return matmul(left, right, broadcast(flattened_from(*c, 0), {shape.back()}));
}

Values translate_gemm(Call& call) {
  const Value a = call.input(0), b = call.input(1);
  std::optional<Value> c = call.optional_input(2);
  const float beta = call.real("beta", 1);
  if (beta == 0) c.reset();
  if (c && beta != 1) c = *c * beta;
  return {gemm(call, a, b, c)};
}

Values translate_matmul(Call& call) {
  const Value a = call.input(0), b = call.input(1);
  return {matmul(a, b)};
}

Values translate_einsum(Call& call) {
  const std::string equation = replace_all(std::string(call.text("equation")), " ", "");
  const size_t arrow = equation.find("->");
  std::string_view left = std::string_view(equation).substr(0, arrow);
  if (std::ranges::count(left, ',') + 1 != call.input_count())
    fail(Fault::invalid, "its equation '{}' is not for {} inputs", printable(equation), call.input_count());
  std::vector<Term> terms;
  std::string all;
  for (const Value& value : call.inputs()) {
    const std::string_view text = left.substr(0, left.find(','));
    left.remove_prefix(std::min(text.size() + 1, left.size()));
    terms.push_back({value, read_letters(text, value.rank() + 3 - std::ssize(text))});
    if (std::ssize(terms.back().letters) != value.rank())
      fail(Fault::invalid, "its term '{}' is not for {}", text, to_text(value.shape));
    all += terms.back().letters;
  }
  const std::string ellipsis = those_of(std::string(ellipsis_letters), [&](char c) { return has(all, c); });
  std::string result =
      those_of(all, [&](char c) { return !has(ellipsis, c) && std::ranges::count(all, c) == 1; });
  std::ranges::sort(result);
  result = arrow == std::string::npos ? ellipsis + result
                                      : read_letters(equation.substr(arrow + 2), std::ssize(ellipsis));
  if (!std::ranges::all_of(result, [&](char c) { return has(all, c); }))
    fail(Fault::invalid, "its equation '{}' gives an axis that no input has", printable(equation));

  Term product = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = result;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].letters;
    product = contracted(product, terms[i], needed);
  }
  return {summed_to(product, result)};
}

Values translate_batch_norm(Call& call) {
  call.ignore("momentum");
  if (call.flag("training_mode")) fail(Fault::unsupported, "it is training");
  if (!call.flag("spatial", true)) fail(Fault::unsupported, "it is not spatial");
  const Value image = call.input(0);
  expect_rank(image, 2, max_rank, "input");
  const Value deviation =
      unary(sqrt, channel_input(call, 4, image, "variance") + call.real("epsilon", 1e-5F));
  const Value factor = channel_input(call, 1, image, "scale") / deviation;
  const Value offset = channel_input(call, 2, image, "bias") - channel_input(call, 3, image, "mean") * factor;
  return {image * factor + offset};
}

Values translate_instance_norm(Call& call) {
  const Value image = call.input(0);
  expect_rank(image, 3, max_rank, "input");
  const Moments moments = moments_of(image, axes_from(2, image.rank()));
  const Value factor =
      unary(rsqrt, moments.variance + read_epsilon(call)) * channel_input(call, 1, image, "scale");
  return {moments.deviations * factor + channel_input(call, 2, image, "bias")};
}

Values translate_group_norm(Call& call) {
  const Value image = call.input(0);
  expect_rank(image, 2, max_rank - 1, "input");
  const int64_t groups = call.integer("num_groups");
  if (groups < 1) fail(Fault::invalid, "it has {} groups", groups);
  Shape shape = image.shape;
  shape[1] /= groups;
  shape.insert(shape.begin() + 1, groups);
  const Value grouped = reshaped(image, shape);
  // Until opset 21, a scale and a bias are for a whole group.
  const auto parameter = [&](int index, std::string_view role) {
    if (call.opset() < 21) return channel_input(call, index, grouped, role);
    Shape spread(image.rank(), 1);
    std::copy_n(shape.begin() + 1, 2, spread.begin());
    return reshaped(channel_input(call, index, image, role), spread);
  };
  const Moments moments = moments_of(grouped, axes_from(2, grouped.rank()));
  const Value factor = unary(rsqrt, moments.variance + read_epsilon(call)) * parameter(1, "scale");
  return {reshaped(moments.deviations * factor + parameter(2, "bias"), image.shape)};
}

Values translate_layer_norm(Call& call, Normalize::Kind kind) {
  const Value value = call.input(0);
  const int axis = resolve_axis(call.integer("axis", -1), value.rank());
  const Normalize op{kind, read_epsilon(call)};
  const Value rows = flattened_from(value, axis);
  Values parameters{call.input(1)}, fused;
  if (const auto bias = kind == Normalize::Kind::layer ? call.optional_input(2) : std::nullopt)
    parameters.push_back(*bias);
  for (const Value& parameter : parameters) {
    expect_broadcasts_to(parameter, value.shape, "scale or bias");
    const Value aligned = with_rank(parameter, value.rank());
    if (parameter.is_constant() && extent_of(aligned, 0, axis) == 1 && parameter.size() == rows.shape.back())
      fused.push_back(flattened_from(parameter, 0));
  }
  if (fused.size() < parameters.size()) fused.clear();
  Value result = reshaped(along(op, rows, axis, rows.shape.back(), fused), value.shape);
  if (fused.empty()) result = result * parameters[0];
  if (fused.empty() && parameters.size() > 1) result = result + parameters[1];
  if (kind != Normalize::Kind::layer || !(call.wants(1) || call.wants(2))) return {result};
  const Moments moments = moments_of(value, axes_from(axis, value.rank()));
  return {result, moments.mean, unary(rsqrt, moments.variance + op.epsilon)};
}

Values translate_mean_variance_norm(Call& call) {
  const Value value = call.input(0);
  const std::vector<int> axes = resolve_axes(call.integers("axes").value_or(Integers{0, 2, 3}), value.rank());
  const Moments moments = moments_of(value, axes.empty() ? plain_frame(value.rank()) : axes);
  return {moments.deviations / (unary(sqrt, moments.variance) + call.real("epsilon", 1e-9F))};
}

Values translate_lp_norm(Call& call) {
  const Value value = call.input(0);
  const int axis = resolve_axis(call.integer("axis", -1), value.rank());
  const int64_t order = call.integer("p", 2);
  constexpr float least_norm = std::numeric_limits<float>::min();  // so that zeros stay zeros
  if (order == 2) return {along(Normalize{Normalize::Kind::l2, least_norm}, value, axis, value.shape[axis])};
  if (order != 1) fail(Fault::invalid, "its p is {}", order);
  return {value /
          binary(Binary::Kind::maximum, reduce(Reduce::Kind::sum, unary(abs, value), {axis}), least_norm)};
}

Values translate_local_response_norm(Call& call) {
  const Value image = call.input(0);
  expect_rank(image, 3, max_rank, "input");
  const int64_t size = call.integer("size"), channels = image.shape[1];
  constexpr int64_t max_size = 255;  // each neighbour takes a node
  if (size < 1 || size > max_size) fail(Fault::unsupported, "its size is {}, not 1 to {}", size, max_size);
  Integers before(image.rank()), after(image.rank());
  std::tie(before[1], after[1]) = std::pair((size - 1) / 2, size / 2);
  const Value squares = pad(unary(square, image), before, after);
  Value sums = slice(squares, 1, 0, channels);
  for (int64_t neighbour = 1; neighbour < size; ++neighbour)
    sums = sums + slice(squares, 1, neighbour, channels);
  const Value base = sums * (call.real("alpha", 1e-4F) / static_cast<double>(size)) + call.real("bias", 1);
  return {image / power(base, call.real("beta", 0.75F))};
}

Values translate_attention(Call& call) {
  call.ignore("softmax_precision");
  call.ignore("qk_matmul_output_mode");  // of the fourth output
  if (call.integer("left_window_size", -1) != -1 || call.integer("right_window_size", -1) != -1)
    fail(Fault::unsupported, "it has a window");
  const Value queries = with_heads(call, 0, "q_num_heads");
  Value keys = with_heads(call, 1, "kv_num_heads"), values = with_heads(call, 2, "kv_num_heads");
  const int64_t new_keys = keys.shape[2];
  if (const std::optional<Value> past = call.optional_input(4)) keys = concat({*past, keys}, 2);
  if (const std::optional<Value> past = call.optional_input(5)) values = concat({*past, values}, 2);
  if (queries.empty() || keys.empty() || values.empty()) fail(Fault::unsupported, "an input is empty");
  expect_rank(keys, 4, 4, "list of keys");
  expect_rank(values, 4, 4, "list of values");
  const int64_t batch = queries.shape[0], heads = queries.shape[1], time = queries.shape[2],
                seen = keys.shape[2];

  // The heads that share their keys are stacked along time.
  const auto product = [&](const Value& rows, const Value& shared) {
    const int64_t groups = shared.shape[1];
    const Value stacked = reshaped(rows, {batch, groups, heads / groups * time, rows.shape[3]});
    return reshaped(matmul(stacked, shared), {batch, heads, time, shared.shape[3]});
  };
  const float scale = call.real("scale", 1 / std::sqrt(static_cast<float>(queries.shape[3])));
  Value scores = product(queries * scale, swapped(keys, 2, 3));
  if (const float cap = call.real("softcap", 0); cap > 0) scores = unary(tanh, scores / cap) * cap;
  if (call.flag("is_causal"))
    scores = scores + as_bias(compare_with_diagonal(call.builder(), Binary::Kind::less_equal, time, seen,
                                                    seen - new_keys),
                              scores);
  const std::optional<Value> mask = call.optional_input(3);
  if (mask) {
    if (mask->rank() == 0 || mask->shape.back() != seen)
      fail(Fault::unsupported, "its mask is not as long as its keys");
    expect_broadcasts_to(*mask, scores.shape, "mask");
    scores = scores + as_bias(*mask, scores);
  }
  Value shares = along(Softmax{}, scores, 3, seen);
  if (mask) {
    const Value sees_nothing =
        binary(Binary::Kind::equal, reduce(Reduce::Kind::maximum, scores, {3}), minus_infinity);
    shares = where(sees_nothing, scalar(shares, 0), shares);
  }
  const Value result = product(shares, values);
  return {call.input(0).rank() == 3 ? without_heads(result) : result, keys, values};
}

Values translate_rotary_embedding(Call& call) {
  const Value value = with_heads(call, 0, "num_heads");
  const int64_t size = value.shape[3], given = call.integer("rotary_embedding_dim", 0);
  const int64_t turned = given == 0 ? size : given, pairs = turned / 2;
  if (turned < 2 || turned > size || turned % 2 != 0)
    fail(Fault::invalid, "it turns {} values of {}", turned, size);
  const auto table = [&](int index) {
    const std::optional<Value> positions = call.optional_input(3);
    expect_rank(call.input(index), 2, 3, "table");
    const Value rows = positions ? gather(call.input(index), *positions, 0) : call.input(index);
    expect_rank(rows, 3, 3, "table");
    expect_broadcasts_to(rows, {value.shape[0], value.shape[2], pairs}, "table");
    return unsqueezed(rows, 1);
  };
  const Value cosines = table(1), sines = table(2);
  const bool is_interleaved = call.flag("interleaved");
  const int64_t step = is_interleaved ? 2 : 1;
  const Value x = slice(value, 3, 0, pairs, step),
              y = slice(value, 3, is_interleaved ? 1 : pairs, pairs, step);
  const Value x_cos = x * cosines, x_sin = x * sines, real = x_cos - y * sines,
              imaginary = x_sin + y * cosines;
  const int axis = is_interleaved ? 4 : 3;
  const Value rotated =
      flattened_from(concat({unsqueezed(real, axis), unsqueezed(imaginary, axis)}, axis), 3);
  const Value result = concat({rotated, slice(value, 3, turned, size - turned)}, 3);
  return {call.input(0).rank() == 3 ? without_heads(result) : result};
}

}  // namespace snugc::onnx
