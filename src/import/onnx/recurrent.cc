// LSTM, GRU and RNN. Each direction is one Recurrent node; the backward one runs on the reversed sequence.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

using enum Unary::Kind;

Unary::Kind read_activation(Call& call, Recurrent::Kind kind, int direction, int directions) {
  const Attribute* given = call.attribute("activations", Attribute::Kind::texts);
  if (!given) return tanh;
  const int count = kind == Recurrent::Kind::lstm ? 3 : kind == Recurrent::Kind::gru ? 2 : 1;
  if (std::ssize(given->texts) < int64_t{count} * directions)
    fail(Fault::invalid, "it has {} activations", given->texts.size());
  const std::span names = std::span(given->texts).subspan(size_t{1} * count * direction, count);
  const std::string last = to_upper(std::string(names.back()));
  const bool has_usual_gates =
      count == 1 || (to_upper(std::string(names[0])) == "SIGMOID" && names[1] == names.back());
  if (!has_usual_gates || (last != "TANH" && last != "RELU"))
    fail(Fault::unsupported, "its activations are {}", printable(join(names, ", ")));
  return last == "TANH" ? tanh : relu;
}

// From ONNX's order of an LSTM's gates (input, output, forget, cell) to ours.
Value with_our_gates(Recurrent::Kind kind, const Value& rows) {
  if (kind != Recurrent::Kind::lstm) return rows;
  const int64_t units = rows.shape[0] / 4;
  return concat(
      {slice(rows, 0, 0, units), slice(rows, 0, 2 * units, 2 * units), slice(rows, 0, units, units)}, 0);
}

// The inputs of a recurrent layer, each with an axis of directions first.
struct Cell {
  Value weights, hidden_weights, biases, hidden, memory;
};

// Gives [time, batch, units], the last hidden state, and an LSTM's last cell state.
Values run_direction(const Recurrent& op, const Value& sequence, const Cell& cell, int direction) {
  Builder& builder = *sequence.builder;
  const auto own = [&](const Value& both) { return squeezed(slice(both, 0, direction, 1), {0}); };
  const int64_t time = sequence.shape[0], rows = cell.weights.shape[1];
  const auto in_order = [&](const Value& steps) {
    return op.is_backward ? slice(steps, 0, time - 1, time, -1) : steps;
  };
  const Value biases = own(cell.biases), first = slice(biases, 0, 0, rows),
              second = slice(biases, 0, rows, rows);
  const bool is_gru = op.kind == Recurrent::Kind::gru, is_lstm = op.kind == Recurrent::Kind::lstm;
  Values operands{in_order(sequence), with_our_gates(op.kind, own(cell.weights)),
                  with_our_gates(op.kind, own(cell.hidden_weights)),
                  is_gru || is_lstm ? with_our_gates(op.kind, first) : first + second, own(cell.hidden)};
  if (is_gru || is_lstm) operands.push_back(is_gru ? second : own(cell.memory));
  if (is_lstm) operands.push_back(with_our_gates(op.kind, second));

  std::vector<TensorId> inputs(operands.size());
  std::ranges::transform(operands, inputs.begin(), tensor_of);
  const Shape state = operands[4].shape;
  std::vector<Tensor> outputs{{.type = DType::float32, .shape = {time, state[0], state[1]}}};
  if (is_lstm) outputs.push_back({.type = DType::float32, .shape = state});
  const std::vector<TensorId> ids = builder.emit(op, inputs, outputs);
  const Value steps = builder.value_of(ids[0]);
  Values results{in_order(steps), reshaped(slice(steps, 0, time - 1, 1), state)};
  if (is_lstm) results.push_back(builder.value_of(ids[1]));
  return results;
}

}  // namespace

Values translate_recurrent(Call& call, Recurrent::Kind kind) {
  const bool is_lstm = kind == Recurrent::Kind::lstm, is_gru = kind == Recurrent::Kind::gru;
  if (call.has("clip")) fail(Fault::unsupported, "it clips its gates");
  if (is_lstm && call.flag("input_forget")) fail(Fault::unsupported, "it couples its input and forget gates");
  if (is_lstm && call.optional_input(7)) fail(Fault::unsupported, "it has peepholes");
  call.ignore("activation_alpha");  // neither Sigmoid, Tanh nor Relu has any
  call.ignore("activation_beta");
  const std::string_view direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
  const int directions = direction == "bidirectional" ? 2 : 1;
  const bool batch_is_first = call.flag("layout");
  const auto time_first = [&](const Value& value) {
    expect_rank(value, 3, 3, "input");
    return batch_is_first ? swapped(value, 0, 1) : value;
  };

  const Value sequence = time_first(call.input(0));
  expect_type(sequence, DType::float32, "input");
  expect_rank(call.input(2), 3, 3, "input 'R'");
  const int64_t time = sequence.shape[0], batch = sequence.shape[1];
  const int64_t units = call.integer("hidden_size", call.input(2).shape[2]), rows = units * (is_lstm  ? 4
                                                                                             : is_gru ? 3
                                                                                                      : 1);
  if (call.optional_input(4) && call.integer_input(4, "list of lengths") != Integers(batch, time))
    fail(Fault::unsupported, "its sequences are not all {} long", time);
  const auto operand = [&](const std::optional<Value>& given, const Shape& shape, std::string_view role) {
    if (given) expect_shape(*given, shape, role);
    return given ? *given : broadcast(scalar(sequence, 0), shape);
  };
  const auto state = [&](int index) {
    const std::optional<Value> given = call.optional_input(index);
    return operand(given ? time_first(*given) : given, {directions, batch, units}, "initial state");
  };
  const Cell cell{operand(call.input(1), {directions, rows, sequence.shape[2]}, "input 'W'"),
                  operand(call.input(2), {directions, rows, units}, "input 'R'"),
                  operand(call.optional_input(3), {directions, 2 * rows}, "input 'B'"), state(5),
                  is_lstm ? state(6) : Value()};

  const std::shared_ptr<const void> bidirectional_layer =
      directions == 2 ? std::make_shared<char>() : nullptr;
  std::vector<Values> parts(is_lstm ? 3 : 2);
  for (int i = 0; i < directions; ++i) {
    const Recurrent op{.kind = kind,
                       .activation = read_activation(call, kind, i, directions),
                       .resets_after_product = is_gru && call.flag("linear_before_reset"),
                       .is_backward = i == 1 || direction == "reverse",
                       .bidirectional_layer = bidirectional_layer};
    const Values results = run_direction(op, sequence, cell, i);
    for (size_t output = 0; output < parts.size(); ++output)
      parts[output].push_back(unsqueezed(results[output], output == 0 ? 1 : 0));
  }
  Values outputs{concat(parts[0], 1)};
  if (batch_is_first) outputs[0] = transposed(outputs[0], {2, 0, 1, 3});
  for (size_t output = 1; output < parts.size(); ++output)
    outputs.push_back(time_first(concat(parts[output], 0)));
  return outputs;
}

}  // namespace snugc::onnx
