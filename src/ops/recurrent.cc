// LSTM, GRU and plain recurrent layers.
#include "ops/recurrent.h"

#include <cmath>
#include <cstring>

#include "ops/families.h"

namespace snugc {
namespace {

using Floats = std::vector<float>;

Floats floats_of(const Bytes& bytes) {
  Floats values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

template <typename T>
Bytes bytes_of(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const uint8_t*>(values.data());
  return {first, first + values.size() * sizeof(T)};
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
  for (size_t row = 0; row < biases.size(); ++row) {
    float sum = 0;
    for (size_t i = 0; i < vector.size(); ++i) sum += vector[i] * weights[row * vector.size() + i];
    biases[row] += sum;
  }
  return biases;
}

std::vector<Bytes> compute_floats(const Recurrent& op, const RecurrentSize& size, ops::Inputs inputs) {
  const int64_t units = size.units;
  const Floats sequence = floats_of(*inputs[0]), input_weights = floats_of(*inputs[1]);
  const Floats hidden_weights = floats_of(*inputs[2]), biases = floats_of(*inputs[3]);
  const Floats hidden_biases =
      op.kind == Recurrent::Kind::gru ? floats_of(*inputs[5]) : Floats(biases.size());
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
  return {bytes_of(output), bytes_of(cells)};
}

}  // namespace

RecurrentSize recurrent_size(const Graph& graph, const Node& node) {
  const Recurrent::Kind kind = std::get<Recurrent>(node.op).kind;
  const Shape& input = graph.input(node).shape;
  const int gates = kind == Recurrent::Kind::lstm ? 4 : kind == Recurrent::Kind::gru ? 3 : 1;
  return {input[0], input[1], input[2], graph.input(node, 2).shape[1], gates};
}

namespace ops {

void check(const Recurrent& op, const Graph& graph, const Node& node) {
  const bool is_lstm = op.kind == Recurrent::Kind::lstm;
  const int input_count = op.kind == Recurrent::Kind::rnn ? 5 : 6;
  expect_inputs(node, input_count, input_count);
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
  const DType type = DType::float32;
  expect_operand(graph.input(node), type, {steps, batch, inputs}, "input");
  expect_constant(graph.input(node, 1), type, {gates * units, inputs}, "weights");
  expect_constant(graph.input(node, 2), type, {gates * units, units}, "recurrent weights");
  expect_constant(graph.input(node, 3), type, {gates * units}, "biases");
  expect_operand(graph.input(node, 4), type, {batch, units}, "hidden state");
  expect_operand(graph.output(node), type, {steps, batch, units}, "output");
  if (op.kind == Recurrent::Kind::gru)
    expect_constant(graph.input(node, 5), type, {gates * units}, "recurrent biases");
  if (is_lstm) expect_operand(graph.input(node, 5), type, {batch, units}, "cell state");
  if (node.outputs.size() > 1) expect_operand(graph.output(node, 1), type, {batch, units}, "last cell state");
}

std::vector<Bytes> compute(const Recurrent& op, const Graph& graph, const Node& node, Inputs inputs) {
  std::vector<Bytes> outputs = compute_floats(op, recurrent_size(graph, node), inputs);
  outputs.resize(node.outputs.size());
  return outputs;
}

}  // namespace ops
}  // namespace snugc
