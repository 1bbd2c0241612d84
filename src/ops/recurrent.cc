// LSTM, GRU, plain recurrent and SVDF layers.
#include "ops/recurrent.h"

#include <cmath>

#include "ops/families.h"
#include "ops/linear.h"
#include "ops/numbers.h"
#include "ops/parameters.h"
#include "ops/transcendental.h"

namespace snugc {
namespace {

using Floats = std::vector<float>;

using Integers = std::vector<int64_t>;

constexpr Clamp int16_limits = limits_of(DType::int16);

Floats floats_of(const Bytes& bytes) { return numbers_of<float>(DType::float32, bytes); }

// An input's stored values, less its zero point.
Integers centred(const Graph& graph, const Node& node, ops::Inputs inputs, int index) {
  Integers values = numbers_of<int64_t>(graph.input(node, index).type, *inputs[index]);
  for (int64_t& value : values) value -= graph.input(node, index).quantization.zero_point;
  return values;
}

template <typename Number>
Number dot(const Number* a, const Number* b, int64_t count) {
  Number sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

template <typename Number>
std::vector<Bytes> outputs_of(const Graph& graph, const Node& node, const std::vector<Number>& first,
                              const std::vector<Number>& second) {
  std::vector<Bytes> outputs = {bytes_of(graph.output(node), first)};
  if (node.outputs.size() > 1) outputs.push_back(bytes_of(graph.output(node, 1), second));
  return outputs;
}

void expect_operand(const Tensor& tensor, DType type, const Shape& shape, std::string_view role) {
  if (tensor.type != type)
    fail(Fault::unsupported, "the type of its {} is {}, not {}", role, name_of(tensor.type), name_of(type));
  if (tensor.shape != shape)
    fail(Fault::invalid, "the shape of its {} is {}, not {}", role, to_text(tensor.shape), to_text(shape));
}

void expect_constant(const Tensor& tensor, DType type, const Shape& shape, std::string_view role) {
  expect_operand(tensor, type, shape, role);
  if (!tensor.constant) fail(Fault::unsupported, "its {} are not constant", role);
}

float squash(Unary::Kind kind, float x) {
  if (kind == Unary::Kind::tanh) return std::tanh(x);
  if (kind == Unary::Kind::logistic) return 1 / (1 + std::exp(-x));
  return x < 0 ? 0 : x;
}

float logistic(float x) { return squash(Unary::Kind::logistic, x); }

// weights * vector + biases
Floats affine(const Floats& weights, std::span<const float> vector, Floats biases) {
  for (size_t row = 0; row < biases.size(); ++row)
    biases[row] += dot(vector.data(), &weights[row * vector.size()], std::ssize(vector));
  return biases;
}

std::vector<Bytes> compute_floats(const Recurrent& op, const Graph& graph, const Node& node,
                                  ops::Inputs inputs) {
  const RecurrentSize size = recurrent_size(graph, node);
  const int64_t units = size.units;
  const Floats sequence = floats_of(*inputs[0]), input_weights = floats_of(*inputs[1]);
  const Floats hidden_weights = floats_of(*inputs[2]), biases = floats_of(*inputs[3]);
  const std::optional<int> second = hidden_biases_input(node);
  const Floats hidden_biases = second ? floats_of(*inputs[*second]) : Floats(biases.size());
  Floats hiddens = floats_of(*inputs[4]);
  Floats cells = op.kind == Recurrent::Kind::lstm ? floats_of(*inputs[5]) : Floats();
  Floats output;

  for (int64_t row = 0; row < size.steps * size.batch; ++row) {
    const int64_t first = row % size.batch * units;
    const std::span hidden(&hiddens[first], units);
    const Floats of_input =
        affine(input_weights, std::span(&sequence[row * size.inputs], size.inputs), biases);
    Floats of_hidden = affine(hidden_weights, hidden, hidden_biases);
    const auto gate = [&](int index, int64_t unit) {
      return of_input[index * units + unit] + of_hidden[index * units + unit];
    };
    if (op.kind == Recurrent::Kind::gru) {
      Floats reset(units);
      for (int64_t unit = 0; unit < units; ++unit) {
        reset[unit] =
            logistic(gate(1, unit)) * (op.resets_after_product ? of_hidden[2 * units + unit] : hidden[unit]);
      }
      if (!op.resets_after_product) reset = affine(hidden_weights, reset, hidden_biases);
      std::copy(reset.end() - units, reset.end(), of_hidden.end() - units);
    }
    for (int64_t unit = 0; unit < units; ++unit) {
      if (op.kind == Recurrent::Kind::lstm) {
        float& cell = cells[first + unit];
        cell =
            logistic(gate(1, unit)) * cell + logistic(gate(0, unit)) * squash(op.activation, gate(2, unit));
        if (op.cell_clip > 0) cell = std::clamp(cell, -op.cell_clip, op.cell_clip);
        hidden[unit] = logistic(gate(3, unit)) * squash(op.activation, cell);
      } else if (op.kind == Recurrent::Kind::gru) {
        const float update = logistic(gate(0, unit));
        hidden[unit] = (1 - update) * squash(op.activation, gate(2, unit)) + update * hidden[unit];
      } else {
        hidden[unit] = squash(op.activation, gate(0, unit));
      }
      output.push_back(hidden[unit]);
    }
  }
  return outputs_of(graph, node, output, cells);
}

// A gate's sum as Q3.12. It wraps in the 32 or 64 bits of its bias.
int64_t gate_term(int64_t products, int64_t bias, Multiplier multiplier, DType type) {
  const uint64_t sum = static_cast<uint64_t>(products) + static_cast<uint64_t>(bias);
  if (type == DType::int8) return clamped(rescale(static_cast<int32_t>(sum), multiplier), int16_limits);
  const auto [fraction, shift] = to_wide(multiplier);
  const auto scaled = static_cast<int64_t>(sum * fraction + (uint64_t{1} << (shift - 1))) >> shift;
  return clamped(static_cast<int32_t>(scaled), int16_limits);
}

std::vector<Bytes> compute_integer_lstm(const Graph& graph, const Node& node, ops::Inputs inputs) {
  const auto [steps, batch, depth, units, gate_count] = recurrent_size(graph, node);
  const LstmScaling scaling = lstm_scaling(graph, node);
  const DType type = graph.input(node).type;
  const int32_t zero_point = graph.input(node, 4).quantization.zero_point;
  const auto operand = [&](int index) { return centred(graph, node, inputs, index); };
  const Integers sequence = operand(0), input_weights = operand(1), hidden_weights = operand(2),
                 biases = operand(3);
  Integers hiddens = operand(4), cells = numbers_of<int64_t>(DType::int16, *inputs[5]), output;
  const auto product = [](int64_t a, int64_t b, Multiplier multiplier) -> int64_t {
    return rescale(static_cast<int32_t>(a * b), multiplier);
  };

  for (int64_t row = 0; row < steps * batch; ++row) {
    const int64_t first = row % batch * units;
    const Integers hidden(hiddens.begin() + first, hiddens.begin() + first + units);
    for (int64_t unit = 0; unit < units; ++unit) {
      std::array<int32_t, 4> gates{};
      for (int gate = 0; gate < gate_count; ++gate) {
        const int64_t at = gate * units + unit;
        const int64_t sum = gate_term(dot(&sequence[row * depth], &input_weights[at * depth], depth),
                                      biases[at], scaling.of_input[gate], type) +
                            gate_term(dot(hidden.data(), &hidden_weights[at * units], units), 0,
                                      scaling.of_hidden[gate], type);
        gates[gate] =
            (gate == 2 ? ops::tanh16 : ops::logistic16)(3 * static_cast<int32_t>(clamped(sum, int16_limits)));
      }
      int64_t& cell = cells[first + unit];
      cell = clamped(clamped(product(gates[1], cell, to_multiplier(0x1p-15)), int16_limits) +
                         clamped(product(gates[0], gates[2], scaling.update), int16_limits),
                     scaling.cell);
      const int32_t squashed = ops::tanh16(static_cast<int32_t>(
          (cell * scaling.cell_factor + (1 << scaling.cell_shift >> 1)) >> scaling.cell_shift));
      output.push_back(clamped(zero_point + product(squashed, gates[3], scaling.output), limits_of(type)));
      hiddens[first + unit] = output.back() - zero_point;
    }
  }
  return outputs_of(graph, node, output, cells);
}

void check_integer_lstm(const Recurrent& op, const Graph& graph, const Node& node) {
  if (op.kind != Recurrent::Kind::lstm || op.activation != Unary::Kind::tanh || hidden_biases_input(node))
    fail(Fault::unsupported, "only an LSTM with tanh and one bias can be in integers");
  ops::expect_quantized(graph.input(node), "input");
  ops::expect_quantized(graph.input(node, 4), "hidden state");
  ops::expect_quantized(graph.input(node, 5), "cell state");
  const int64_t units = recurrent_size(graph, node).units;
  for (const int index : {1, 2}) {
    const Quantization& weights = graph.input(node, index).quantization;
    bool suits = !weights.scales.empty() && weights.axis == 0 && weights.zero_point == 0 &&
                 weights.zero_points.empty();
    for (int64_t row = 0; suits && row < 4 * units; ++row)
      suits = weights.scale(row) == weights.scale(row / units * units);
    if (!suits)
      fail(Fault::unsupported, "its weights do not have one scale for each gate, and the zero point 0");
  }
  const float cell_scale = graph.input(node, 5).quantization.scale();
  if (cell_scale < 0x1p-30F || cell_scale > 4)
    fail(Fault::unsupported, "its cell state has the scale {}", cell_scale);
  const LstmScaling scaling = lstm_scaling(graph, node);
  for (const std::array<Multiplier, 4>& multipliers : {scaling.of_input, scaling.of_hidden}) {
    if (graph.input(node).type == DType::int16 &&
        std::ranges::max(multipliers, {}, &Multiplier::exponent).exponent >= most_wide_exponent)
      fail(Fault::unsupported, "it multiplies its 64-bit sums by 2^{} or more", most_wide_exponent - 1);
  }
}

// `newest` gives a filter's next value from its sum, and `finish` a unit's result from its own. Operands have
// no zero points.
template <typename Number, typename Newest, typename Finish>
std::vector<Bytes> compute_svdf(const Graph& graph, const Node& node,
                                const std::vector<std::vector<Number>>& operands, Newest newest,
                                Finish finish) {
  const auto [batch, depth, filters, memory, units] = svdf_size(graph, node);
  std::vector<Number> history = operands[3], output;
  std::shift_left(history.begin(), history.end(), 1);
  for (int64_t item = 0; item < batch; ++item) {
    for (int64_t unit = 0; unit < units; ++unit) {
      Number sum = operands.size() > 4 ? operands[4][unit] : 0;
      for (int64_t filter = unit * filters / units; filter < (unit + 1) * filters / units; ++filter) {
        Number* own = &history[(item * filters + filter) * memory];
        own[memory - 1] = newest(dot(&operands[0][item * depth], &operands[1][filter * depth], depth));
        sum += dot(own, &operands[2][filter * memory], memory);
      }
      output.push_back(finish(sum));
    }
  }
  if constexpr (std::is_integral_v<Number>) {
    for (Number& value : history) value += graph.input(node, 3).quantization.zero_point;
  }
  return outputs_of(graph, node, output, history);
}

}  // namespace

RecurrentSize recurrent_size(const Graph& graph, const Node& node) {
  const Recurrent::Kind kind = std::get<Recurrent>(node.op).kind;
  const Shape& input = graph.input(node).shape;
  const int gates = kind == Recurrent::Kind::lstm ? 4 : kind == Recurrent::Kind::gru ? 3 : 1;
  return {input[0], input[1], input[2], graph.input(node, 2).shape[1], gates};
}

std::optional<int> hidden_biases_input(const Node& node) {
  if (std::get<Recurrent>(node.op).kind == Recurrent::Kind::gru) return 5;
  return node.inputs.size() > 6 ? std::optional(6) : std::nullopt;
}

LstmScaling lstm_scaling(const Graph& graph, const Node& node) {
  const auto scale = [&](int index, int64_t row = 0) {
    return graph.input(node, index).quantization.scale(row);
  };
  const int64_t units = recurrent_size(graph, node).units;
  LstmScaling scaling{.update = to_multiplier(0x1p-30 / scale(5)),
                      .output = to_multiplier(0x1p-30 / scale(4)),
                      .cell = int16_limits};
  // As in a dense layer, each product of scales is rounded to a float.
  for (int gate = 0; gate < 4; ++gate) {
    scaling.of_input[gate] = to_multiplier(scale(0) * scale(1, gate * units) / 0x1p-12);
    scaling.of_hidden[gate] = to_multiplier(scale(4) * scale(2, gate * units) / 0x1p-12);
  }
  if (const double clip = std::get<Recurrent>(node.op).cell_clip; clip > 0) {
    const auto limit = static_cast<int32_t>(std::min<double>(clip / scale(5), INT16_MAX));
    scaling.cell = {-limit, limit};
  }
  if (const std::optional<int> exponent = exponent_of(scale(5))) {
    scaling.cell_factor = 3 << std::max(*exponent + 12, 0);
    scaling.cell_shift = std::max(-*exponent - 12, 0);
  } else {
    // TensorFlow Lite Micro would take the nearest power of two for it.
    const SigmoidScaling exact = sigmoid_scaling(Unary::Kind::tanh, scale(5));
    scaling.cell_shift = std::min(exact.shift, 30);
    scaling.cell_factor = exact.factor >> (exact.shift - scaling.cell_shift);
  }
  return scaling;
}

SvdfSize svdf_size(const Graph& graph, const Node& node) {
  const Shape &input = graph.input(node).shape, &time = graph.input(node, 2).shape;
  return {input[0], input[1], time[0], time[1], time[0] / std::get<Svdf>(node.op).rank};
}

SvdfScaling svdf_scaling(const Graph& graph, const Node& node) {
  const auto scale = [&](int index) { return graph.input(node, index).quantization.scale(); };
  return {to_multiplier(scale(0) * scale(1) / scale(3)),
          to_multiplier(scale(3) * scale(2) / graph.output(node).quantization.scale())};
}

namespace ops {

void check(const Recurrent& op, const Graph& graph, const Node& node) {
  const bool is_lstm = op.kind == Recurrent::Kind::lstm;
  const int input_count = op.kind == Recurrent::Kind::rnn ? 5 : 6;
  expect_inputs(node, input_count, input_count + (is_lstm ? 1 : 0));
  if (std::ssize(node.outputs) > (is_lstm ? 2 : 1))
    fail(Fault::invalid, "it has {} outputs", node.outputs.size());
  expect_rank(graph.input(node), 3, "input");
  expect_rank(graph.input(node, 2), 2, "recurrent weights");
  if (op.activation != Unary::Kind::tanh && op.activation != Unary::Kind::logistic &&
      op.activation != Unary::Kind::relu) {
    fail(Fault::unsupported, "its activation is not tanh, logistic or relu");
  }
  if (!std::isfinite(op.cell_clip) || op.cell_clip < 0)
    fail(Fault::invalid, "it clips its cells to {}", op.cell_clip);

  const auto [steps, batch, inputs, units, gates] = recurrent_size(graph, node);
  const DType type = graph.input(node).type;
  const bool is_float = type == DType::float32;
  const DType weight_type = is_float ? type : DType::int8, cell_type = is_float ? type : DType::int16;
  const DType bias_type = is_float ? type : type == DType::int8 ? DType::int32 : DType::int64;
  expect_constant(graph.input(node, 1), weight_type, {gates * units, inputs}, "weights");
  expect_constant(graph.input(node, 2), weight_type, {gates * units, units}, "recurrent weights");
  expect_constant(graph.input(node, 3), bias_type, {gates * units}, "biases");
  expect_operand(graph.input(node, 4), type, {batch, units}, "hidden state");
  expect_operand(graph.output(node), type, {steps, batch, units}, "output");
  if (const std::optional<int> index = hidden_biases_input(node))
    expect_constant(graph.input(node, *index), bias_type, {gates * units}, "recurrent biases");
  if (is_lstm) expect_operand(graph.input(node, 5), cell_type, {batch, units}, "cell state");
  if (node.outputs.size() > 1)
    expect_operand(graph.output(node, 1), cell_type, {batch, units}, "last cell state");
  expect_short_sums(graph.input(node), std::max(inputs, units));
  if (!is_float) check_integer_lstm(op, graph, node);
}

std::vector<Bytes> compute(const Recurrent& op, const Graph& graph, const Node& node, Inputs inputs) {
  return graph.input(node).type == DType::float32 ? compute_floats(op, graph, node, inputs)
                                                  : compute_integer_lstm(graph, node, inputs);
}

void check(const Svdf& op, const Graph& graph, const Node& node) {
  expect_inputs(node, 4, 5);
  if (node.outputs.size() != 2) fail(Fault::invalid, "it has {} outputs, not two", node.outputs.size());
  expect_rank(graph.input(node), 2, "input");
  expect_rank(graph.input(node, 2), 2, "time weights");
  if (const int64_t count = graph.input(node, 2).shape[0]; op.rank < 1 || count % op.rank != 0)
    fail(Fault::invalid, "it has {} filters and the rank {}", count, op.rank);

  const auto [batch, inputs, filters, memory, units] = svdf_size(graph, node);
  const bool is_float = graph.input(node).type == DType::float32;
  const DType type = is_float ? DType::float32 : DType::int8;
  const DType history_type = !is_float && graph.input(node, 3).type == DType::int16 ? DType::int16 : type;
  expect_operand(graph.input(node), type, {batch, inputs}, "input");
  expect_constant(graph.input(node, 1), type, {filters, inputs}, "feature weights");
  expect_constant(graph.input(node, 2), history_type, {filters, memory}, "time weights");
  expect_operand(graph.input(node, 3), history_type, {batch, filters * memory}, "history");
  if (node.inputs.size() > 4)
    expect_constant(graph.input(node, 4), is_float ? type : DType::int32, {units}, "biases");
  expect_operand(graph.output(node), type, {batch, units}, "output");
  expect_operand(graph.output(node, 1), history_type, {batch, filters * memory}, "next history");
  expect_short_sums(graph.input(node), std::max(inputs, op.rank * memory));
  if (is_float) return;
  expect_one_scale(graph.input(node), "input");
  expect_one_scale(graph.input(node, 3), "history");
  expect_one_scale(graph.output(node), "output");
  for (const int index : {1, 2}) {
    const Quantization& weights = graph.input(node, index).quantization;
    if (weights.scales.size() != 1 || weights.zero_point != 0)
      fail(Fault::unsupported, "its weights do not have one scale and the zero point 0");
  }
}

std::vector<Bytes> compute(const Svdf& op, const Graph& graph, const Node& node, Inputs inputs) {
  if (graph.input(node).type == DType::float32) {
    std::vector<Floats> operands;
    for (const Bytes* input : inputs) operands.push_back(floats_of(*input));
    const RealClamp range = real_clamp(op.activation);
    return compute_svdf(graph, node, operands, std::identity{},
                        [&](float sum) { return std::clamp(sum, range.min, range.max); });
  }
  std::vector<Integers> operands(inputs.size());
  for (int index = 0; index < std::ssize(inputs); ++index)
    operands[index] = centred(graph, node, inputs, index);
  const SvdfScaling scaling = svdf_scaling(graph, node);
  const Tensor& history = graph.input(node, 3);
  const auto newest = [&](int64_t sum) -> int64_t {
    const int64_t zero_point = history.quantization.zero_point;
    return clamped(zero_point + rescale(static_cast<int32_t>(sum), scaling.feature),
                   limits_of(history.type)) -
           zero_point;
  };
  const Clamp clamp = activation_clamp(op.activation, graph.output(node));
  return compute_svdf(graph, node, operands, newest, [&](int64_t sum) {
    return clamped(int64_t{graph.output(node).quantization.zero_point} +
                       rescale(static_cast<int32_t>(sum), scaling.output),
                   clamp);
  });
}

}  // namespace ops
}  // namespace snugc
