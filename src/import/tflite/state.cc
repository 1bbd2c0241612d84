// Operations that read or write variables.
#include <array>

#include "base/error.h"
#include "import/tflite/translators.h"
#include "ops/scaling.h"

namespace snugc::tflite {
namespace {

// Where an LSTM's inputs are. Each kind of weight has one for each gate, in the order that Recurrent has
// them.
constexpr int lstm_gates = 4;
constexpr int input_weights = 1, hidden_weights = 5, peepholes = 9, biases = 12, projection = 16;
constexpr int hidden_state = 18, cell_state = 19, layer_norms = 20, lstm_inputs = 24;

VariableKey handle(const Call& call) {
  const std::optional<VariableKey> key = call.variables().find_handle(call.input_id(0));
  if (!key) fail(Fault::invalid, "its first input is not the handle of a variable");
  return *key;
}

VariableKey variable_tensor(const Call& call, int index) {
  if (!holds_state(call.file(), call.input_id(index)))
    fail(Fault::invalid, "its input {} is not a variable", index);
  return key_of(call.file(), call.input_id(index));
}

void refuse_lstm_variants(const Call& call) {
  const auto& options = call.options<schema::SequenceLstmOptions>();
  const auto has_any = [&](int first, int end) {
    while (first < end && !call.has_input(first)) ++first;
    return first < end;
  };
  if (!call.has_input(input_weights))
    fail(Fault::unsupported, "it couples its input and forget gates (CIFG)");
  if (has_any(peepholes, biases)) fail(Fault::unsupported, "it has peepholes");
  if (has_any(projection, hidden_state)) fail(Fault::unsupported, "it has a projection");
  if (has_any(layer_norms, lstm_inputs)) fail(Fault::unsupported, "it has layer normalisation");
  if (options.diagonal()) fail(Fault::unsupported, "its recurrent weights are diagonal");
  if (options.activation() != schema::Fused::TANH) fail(Fault::unsupported, "its activation is not TANH");
}

// The gates' tensors as one. Each gate's scale is repeated for each of its rows.
TensorId stacked_gates(const Call& call, int first, size_t rank) {
  const Tensor model = call.tensor(call.parameter(first));
  if (model.shape.size() != rank) fail(Fault::invalid, "its input {} is {}", first, to_text(model.shape));
  Tensor stack{model.name, model.type, model.shape};
  stack.shape[0] *= lstm_gates;
  std::vector<Constant> parts;
  for (int index = first; index < first + lstm_gates; ++index) {
    const Tensor gate = call.tensor(call.parameter(index));
    if (gate.type != model.type || gate.shape != model.shape)
      fail(Fault::invalid, "its inputs {} and {} differ in type or shape", first, index);
    if (!gate.constant) fail(Fault::unsupported, "its input {} is not constant", index);
    parts.push_back(*gate.constant);
    if (gate.type != DType::int8) continue;
    if (gate.quantization.scales.size() != 1 || gate.quantization.zero_point != 0)
      fail(Fault::unsupported, "the weights of its input {} do not have one scale and the zero point 0",
           index);
    stack.quantization.scales.insert(stack.quantization.scales.end(), model.shape[0],
                                     gate.quantization.scale());
  }
  stack.constant = joined_constant(std::move(parts));
  return call.add_tensor(std::move(stack));
}

void swap_time_and_batch(const Call& call, TensorId from, TensorId to) {
  const Shape shape = call.shape(from);
  call.emit(shape[0] == 1 || shape[1] == 1 ? Operator(Reshape{}) : Transpose{{1, 0, 2}}, {from}, to);
}

}  // namespace

void translate_handle(const Call& call) {
  if (call.output_count() == 1) call.variables().bind(call.operation().outputs[0], key_of(call.operation()));
}

void translate_read(const Call& call) {
  const TensorId output = call.output();
  call.emit(Reshape{}, {call.variables().read(handle(call), call.tensor(output))}, output);
}

void translate_assign(const Call& call) {
  if (call.output_count() > 0) fail(Fault::invalid, "it has outputs");
  call.variables().assign(handle(call), call.input(1));
}

void translate_lstm(const Call& call) {
  refuse_lstm_variants(call);
  const auto& options = call.options<schema::SequenceLstmOptions>();
  TensorId input = call.input(0);
  const Shape shape = call.shape(input);
  if (shape.size() != 3) fail(Fault::invalid, "its input must have 3 axes, not the shape {}", to_text(shape));
  const std::array weights = {stacked_gates(call, input_weights, 2), stacked_gates(call, hidden_weights, 2),
                              stacked_gates(call, biases, 1)};
  const bool time_major = options.time_major();
  const int64_t steps = shape[time_major ? 0 : 1], batch = shape[time_major ? 1 : 0];
  const int64_t units = call.shape(weights[1])[1];
  const TensorId output = call.expect_output({shape[0], shape[1], units});
  // Its steps are those of the hidden state, whatever the output's are.
  const bool is_output =
      time_major && !differ_in_steps(call.tensor(call.input(hidden_state)), call.tensor(output));
  Tensor hiddens = call.tensor(output);
  hiddens.shape = {steps, batch, units};
  hiddens.quantization = call.tensor(call.input(hidden_state)).quantization;
  const TensorId sequence = is_output ? output : call.add_tensor(hiddens);
  if (!time_major) {
    input = call.add_intermediate(input, {steps, batch, shape[2]});
    swap_time_and_batch(call, call.input(0), input);
  }

  const auto state = [&](int index) {
    const TensorId value = call.input(index);
    return call.shape(value) == Shape{batch, units} ? value : call.reshaped(value, {batch, units});
  };
  const TensorId hidden = state(hidden_state), cell = state(cell_state);
  const TensorId last_hidden = call.add_intermediate(hidden, {1, batch, units});
  const TensorId last_cell = call.add_intermediate(cell, {batch, units});
  call.emit_several(Recurrent{.cell_clip = std::max(options.cell_clip(), 0.0F)},
                    {input, weights[0], weights[1], weights[2], hidden, cell}, {sequence, last_cell});
  call.emit(Slice{{steps - 1, 0, 0}, {1, 1, 1}}, {sequence}, last_hidden);
  call.variables().assign(variable_tensor(call, hidden_state), last_hidden);
  call.variables().assign(variable_tensor(call, cell_state), last_cell);
  if (!time_major) return swap_time_and_batch(call, sequence, output);
  if (!is_output) call.emit(Convert{}, {sequence}, output);
}

void translate_svdf(const Call& call) {
  constexpr int bias = 3, history = 4;
  const auto& options = call.options<schema::SvdfOptions>();
  const VariableKey key = variable_tensor(call, history);
  std::vector inputs = {call.input(0), call.parameter(1), call.parameter(2), call.input(history)};
  if (call.has_input(bias)) inputs.push_back(call.parameter(bias));
  const Svdf op{options.rank(), to_activation(options.activation())};
  const TensorId next = call.add_intermediate(inputs[3], call.shape(inputs[3]));
  call.emit_several(op, inputs, {call.output(), next});
  call.variables().assign(key, next);
}

}  // namespace snugc::tflite
