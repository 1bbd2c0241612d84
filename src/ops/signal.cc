// The steps of a fixed-point audio front end; graph/signal.h says what each computes.
#include "ops/signal.h"

#include <bit>
#include <cmath>

#include "ops/families.h"
#include "ops/numbers.h"

namespace snugc {

std::vector<uint16_t> logarithm_table() {
  std::vector<uint16_t> table;
  for (int step = 0; step <= 128; ++step)
    table.push_back(static_cast<uint16_t>(std::lround(65536 * (std::log2(1 + step / 128.0) - step / 128.0))));
  return table;
}

namespace ops {
namespace {

using enum DType;

int64_t count_of(const Tensor& tensor) { return element_count(tensor.shape); }

void expect_bits(int bits, int most) {
  if (bits < 0 || bits > most) fail(Fault::invalid, "it shifts by {} bits, not by 0 to {}", bits, most);
}

void expect_count(const Tensor& tensor, int64_t count, std::string_view role) {
  if (count_of(tensor) != count)
    fail(Fault::invalid, "its {} has {} values, not {}", role, count_of(tensor), count);
}

void expect_constant(const Tensor& tensor, std::string_view role) {
  if (!tensor.constant) fail(Fault::unsupported, "its {} is not constant", role);
}

struct Check {
  const Graph& graph;
  const Node& node;

  const Tensor& input(int index = 0) const { return graph.input(node, index); }
  const Tensor& output() const { return graph.output(node); }

  void expect_types(const std::vector<DType>& inputs, DType result) const {
    const auto count = static_cast<int>(inputs.size());
    expect_inputs(node, count, count);
    for (int index = 0; index < count; ++index) {
      if (input(index).type != inputs[index])
        fail(Fault::invalid, "its input {} is {}, not {}", index, name_of(input(index).type),
             name_of(inputs[index]));
    }
    if (output().type != result)
      fail(Fault::invalid, "its output is {}, not {}", name_of(output().type), name_of(result));
  }

  void expect_map(const std::vector<DType>& inputs, DType result) const {
    expect_types(inputs, result);
    expect_output_shape(output(), input().shape);
  }

  void expect_levels_and_noise(const std::vector<DType>& inputs = {uint32, uint32}) const {
    expect_map(inputs, uint32);
    expect_count(input(1), count_of(input()), "noise");
  }

  void operator()(const ApplyWindow& op) const {
    expect_map({int16, int16}, int16);
    expect_constant(input(1), "window");
    expect_bits(op.shift, 31);
    if (count_of(input()) % count_of(input(1)) != 0)
      fail(Fault::invalid, "its input {} is not frames of {}", to_text(input().shape), count_of(input(1)));
  }

  void operator()(const Headroom&) const {
    expect_types({int16}, int32);
    expect_count(output(), 1, "count of bits");
  }

  void operator()(const ShiftLeft&) const {
    expect_map({int16, int32}, int16);
    expect_count(input(1), 1, "count of bits");
  }

  void operator()(const Energy& op) const {
    const bool is_float = output().type == float32 && op.bins == Range{0, count_of(output())};
    expect_types({is_float ? float32 : int16}, is_float ? float32 : uint32);
    expect_count(input(), 2 * count_of(output()), "input");
    if (op.bins.first < 0 || op.bins.first > op.bins.end || op.bins.end > count_of(output()))
      fail(Fault::invalid, "it takes the bins from {} up to {} of {}", op.bins.first, op.bins.end,
           count_of(output()));
  }

  void operator()(const FilterBank& op) const {
    expect_types({uint32}, uint64);
    expect_count(output(), std::ssize(op.bands), "output");
    for (const auto& [first, weights] : op.bands) {
      const int64_t end = first + std::ssize(weights);
      if (first < 0 || end > std::min<int64_t>(count_of(input()), UINT16_MAX))
        fail(Fault::invalid, "a band takes the bins from {} up to {} of {}", first, end, count_of(input()));
    }
  }

  void operator()(const SquareRoot&) const {
    expect_map({uint64, int32}, uint32);
    expect_count(input(1), 1, "count of bits");
  }

  void operator()(const EstimateNoise& op) const {
    expect_levels_and_noise();
    expect_bits(op.weight_bits, 63);
    expect_bits(op.extra_bits, 31);
  }

  void operator()(const SubtractNoise& op) const {
    expect_levels_and_noise();
    expect_bits(op.share_bits, 63);
    expect_bits(op.extra_bits, 31);
  }

  void operator()(const GainControl& op) const {
    expect_levels_and_noise({uint32, uint32, int16});
    expect_constant(input(2), "table");
    expect_bits(op.shift, 63);
    if (count_of(input(2)) < GainControl::table_entries)
      expect_count(input(2), GainControl::table_entries, "table");
  }

  void operator()(const ScaledLog& op) const {
    expect_map({uint32}, int16);
    expect_bits(op.shift, 31);
  }

  void operator()(const OverlapAdd& op) const {
    expect_inputs(node, 1, 2);
    expect_rank(input(), 3, "input");
    const DType type = input().type;
    if (type != int16 && type != float32) refuse_type(input());
    const Shape& shape = input().shape;
    if (op.step < 1 || op.step > shape[2])
      fail(Fault::invalid, "it has frames of {} in steps of {}", shape[2], op.step);
    const int64_t kept = shape[2] - op.step;
    expect_types(std::vector(kept > 0 ? 2 : 1, type), type);
    if (kept > 0) expect_count(input(1), shape[0] * kept, "remainder");
    expect_output_shape(output(), {shape[0], shape[1] * op.step + kept});
  }
};

uint32_t nearest_root(uint64_t square) {
  uint64_t root = 0;
  for (uint64_t bit = uint64_t{1} << 31; bit > 0; bit /= 2) {
    if ((root + bit) * (root + bit) <= square) root += bit;
  }
  if (square - root * root > root) ++root;
  return static_cast<uint32_t>(std::min<uint64_t>(root, square > UINT32_MAX ? UINT32_MAX : UINT16_MAX));
}

// The whole part of log2(x), and the first bits that follow x's leading one.
std::pair<int64_t, int64_t> octave_and_place(uint32_t x, int bits) {
  const int octave = static_cast<int>(std::bit_width(x)) - 1;
  return {octave, (int64_t{x} << bits >> octave) - (int64_t{1} << bits)};
}

struct Compute {
  const Graph& graph;
  const Node& node;
  Inputs inputs;

  int64_t at(int input, int64_t index) const {
    return integer_at(*inputs[input], graph.input(node, input).type, index);
  }
  uint32_t word(int input, int64_t index) const { return static_cast<uint32_t>(at(input, index)); }
  Bytes each(const auto& make) const { return generate_elements(graph.output(node), make); }

  Bytes operator()(const ApplyWindow& op) const {
    const int64_t length = count_of(graph.input(node, 1));
    return each(
        [&](int64_t i) { return clamped(at(0, i) * at(1, i % length) >> op.shift, limits_of(int16)); });
  }

  Bytes operator()(const Headroom&) const {
    int64_t largest = 0, bits = 0;
    for (const int64_t value : numbers_of<int64_t>(int16, *inputs[0]))
      largest = std::max(largest, std::abs(value));
    while (largest > 0 && largest << (bits + 1) <= INT16_MAX) ++bits;
    return each([&](int64_t) { return bits; });
  }

  Bytes operator()(const ShiftLeft&) const {
    return each([&](int64_t i) { return word(0, i) << word(1, 0) % 32; });
  }

  Bytes operator()(const Energy& op) const {
    if (graph.input(node).type == float32) {
      const std::vector<float> x = numbers_of<float>(float32, *inputs[0]);
      return each([&](int64_t bin) { return x[2 * bin] * x[2 * bin] + x[2 * bin + 1] * x[2 * bin + 1]; });
    }
    const auto square = [&](int64_t i) { return at(0, i) * at(0, i); };
    return each(
        [&](int64_t bin) { return op.bins.contains(bin) ? square(2 * bin) + square(2 * bin + 1) : 0; });
  }

  Bytes operator()(const FilterBank& op) const {
    return each([&](int64_t band) {
      int64_t sum = 0, bin = op.bands[band].first_bin;
      for (const uint16_t weight : op.bands[band].weights) sum = wrapping_sum(sum, weight * at(0, bin++));
      return sum;
    });
  }

  Bytes operator()(const SquareRoot&) const {
    return each([&](int64_t i) { return nearest_root(static_cast<uint64_t>(at(0, i))) >> word(1, 0) % 32; });
  }

  Bytes operator()(const EstimateNoise& op) const {
    return each([&](int64_t i) {
      const EstimateNoise::Weights& weights = i % 2 == 0 ? op.even : op.odd;
      const uint32_t level = word(0, i) << op.extra_bits;
      const auto estimate = static_cast<uint32_t>(
          (uint64_t{level} * weights.level + uint64_t{word(1, i)} * weights.estimate) >> op.weight_bits);
      return op.stays_below_level ? std::min(estimate, level) : estimate;
    });
  }

  Bytes operator()(const SubtractNoise& op) const {
    return each([&](int64_t i) {
      const uint32_t level = word(0, i) << op.extra_bits;
      return std::max((level - std::min(level, word(1, i))) >> op.extra_bits,
                      static_cast<uint32_t>(uint64_t{word(0, i)} * op.least_share >> op.share_bits));
    });
  }

  int16_t gain_for(uint32_t noise) const {
    if (noise <= 2) return static_cast<int16_t>(at(2, noise));
    const auto [octave, place] = octave_and_place(noise, 10);
    const int64_t first = 4 * octave - 2, slope = 32 * at(2, first + 1) + (at(2, first + 2) * place >> 5);
    return static_cast<int16_t>(at(2, first) + ((slope * place + (1 << 14)) >> 15));
  }

  Bytes operator()(const GainControl& op) const {
    return each([&](int64_t i) {
      constexpr uint32_t one = 1 << 12;
      const auto x = static_cast<uint32_t>(
          uint64_t{word(0, i)} * static_cast<uint32_t>(gain_for(word(1, i))) >> op.shift);
      return (x < 2 * one ? x * x / (4 * one) : x - one) >> 6;
    });
  }

  // Logarithms are in Q16.16.
  Bytes operator()(const ScaledLog& op) const {
    const std::vector<uint16_t> table = logarithm_table();
    return each([&](int64_t i) {
      constexpr int64_t ln_2 = 45426, half = 1 << 15;
      const auto [octave, place] = octave_and_place(std::max(word(0, i) << op.shift, 1U), 16);
      const int64_t left = table[place / 512], right = table[place / 512 + 1];
      const int64_t binary = (octave << 16) + place + left + ((right - left) * (place % 512) >> 16);
      const int64_t natural = (binary * ln_2 + half) >> 16;
      return clamped(static_cast<uint32_t>(natural * op.scale + half) >> 16, limits_of(int16));
    });
  }

  // A float holds the sum of any two int16.
  Bytes operator()(const OverlapAdd& op) const {
    const Tensor& input = graph.input(node);
    const int64_t count = input.shape[1], length = input.shape[2], kept = length - op.step,
                  made = count * op.step + kept;
    const std::vector<float> frames = numbers_of<float>(input.type, *inputs[0]);
    const std::vector<float> earlier =
        kept > 0 ? numbers_of<float>(input.type, *inputs[1]) : std::vector<float>();
    std::vector<float> sums(count_of(graph.output(node)));
    for (int64_t i = 0; i < std::ssize(earlier); ++i) sums[i / kept * made + i % kept] = earlier[i];
    for (int64_t i = 0; i < std::ssize(frames); ++i) {
      float& sum = sums[i / length / count * made + i / length % count * op.step + i % length];
      sum = input.type == int16 ? std::clamp<float>(sum + frames[i], INT16_MIN, INT16_MAX) : sum + frames[i];
    }
    return input.type == int16 ? each([&](int64_t i) { return static_cast<int64_t>(sums[i]); })
                               : bytes_of(graph.output(node), sums);
  }
};

}  // namespace

void check(const Signal& op, const Graph& graph, const Node& node) {
  std::visit(Check{graph, node}, op.step);
}

Bytes compute(const Signal& op, const Graph& graph, const Node& node, Inputs inputs) {
  return std::visit(Compute{graph, node, inputs}, op.step);
}

}  // namespace ops
}  // namespace snugc
