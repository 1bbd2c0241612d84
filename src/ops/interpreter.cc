#include "ops/interpreter.h"

#include "base/error.h"
#include "base/text.h"

namespace snugc {

StateValues initial_states(const Graph& graph) {
  StateValues states;
  for (const State& state : graph.states) states.values.push_back(state.initial.all_bytes());
  return states;
}

std::vector<Bytes> interpret(const Graph& graph, const std::vector<Bytes>& inputs,
                             const TensorObserver& observe) {
  StateValues states = initial_states(graph);
  return interpret(graph, inputs, states, observe);
}

std::vector<Bytes> interpret(const Graph& graph, const std::vector<Bytes>& inputs, StateValues& states,
                             const TensorObserver& observe) {
  if (inputs.size() != graph.inputs.size())
    fail(Fault::invalid, "the model takes {} inputs, not {}", graph.inputs.size(), inputs.size());
  IdVector<TensorId, Bytes> values(graph.tensors.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& tensor = graph.tensors[graph.inputs[i]];
    if (std::ssize(inputs[i]) != tensor.size_bytes()) {
      fail(Fault::invalid, "input {} ('{}') takes {} bytes, not {}", i, printable(tensor.name),
           tensor.size_bytes(), inputs[i].size());
    }
    values[graph.inputs[i]] = inputs[i];
  }
  for (size_t i = 0; i < graph.states.size(); ++i) values[graph.states[i].before] = states.values.at(i);

  // No tensor is empty, so no bytes means no value yet.
  const auto value_of = [&](TensorId id) -> const Bytes& {
    const std::optional<Constant>& constant = graph.tensors[id].constant;
    if (values[id].empty() && constant) values[id] = constant->all_bytes();
    invariant(!values[id].empty(), "a tensor is written before it is read");
    return values[id];
  };

  for (const Node& node : graph.nodes) {
    std::vector<const Bytes*> operands;
    operands.reserve(node.inputs.size());
    for (const TensorId id : node.inputs) operands.push_back(&value_of(id));
    std::vector<Bytes> results = evaluate(graph, node, operands);
    for (size_t i = 0; i < results.size(); ++i) {
      if (observe) observe(node.outputs[i], results[i]);
      values[node.outputs[i]] = std::move(results[i]);
    }
  }

  std::vector<Bytes> outputs;
  outputs.reserve(graph.outputs.size());
  for (const TensorId id : graph.outputs) outputs.push_back(value_of(id));
  for (size_t i = 0; i < graph.states.size(); ++i) states.values[i] = value_of(graph.states[i].after);
  return outputs;
}

std::vector<std::vector<Bytes>> interpret_each(const Graph& graph, std::vector<std::vector<Bytes>> runs) {
  StateValues states = initial_states(graph);
  for (std::vector<Bytes>& tensors : runs) tensors = interpret(graph, tensors, states);
  return runs;
}

}  // namespace snugc
