// Operations that call subgraphs. A variable that a subgraph touches becomes one more input of the call, and
// one that it assigns becomes one more output too.
#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "import/tflite/subgraph.h"
#include "import/tflite/translators.h"
#include "ops/interpreter.h"

namespace snugc::tflite {
namespace {

File callee(const Call& call, int index, int input_count, int output_count) {
  File file = read_subgraph(call.file(), index);
  if (std::ssize(file.inputs) != input_count || std::ssize(file.outputs) != output_count) {
    fail(Fault::invalid, "subgraph {} has {} inputs and {} outputs, not {} and {}", index, file.inputs.size(),
         file.outputs.size(), input_count, output_count);
  }
  update_lists_in_place(file);
  return file;
}

// The arguments of a call, and the operands of its node.
struct Passed {
  std::vector<Argument> arguments;
  std::vector<TensorId> operands;

  void add(const Call& call, int index, bool may_be_static) {
    Argument& argument = arguments.emplace_back();
    if (may_be_static) argument.variable = call.variables().find_handle(call.input_id(index));
    if (argument.variable) return;
    argument.tensor = call.tensor(may_be_static ? call.parameter(index) : call.input(index));
    if (!may_be_static) argument.tensor.constant.reset();
    if (!argument.is_static()) operands.push_back(call.input(index));
  }
};

struct Threaded {
  VariableKey key;
  Tensor like;
  bool is_assigned = false;
};

// Those that are assigned come first.
std::vector<Threaded> variables_of(std::initializer_list<const Subgraph*> subgraphs) {
  std::vector<Threaded> all;
  for (const Subgraph* subgraph : subgraphs) {
    for (const auto& [key, variable] : subgraph->variables) {
      auto entry = std::ranges::find(all, key, &Threaded::key);
      if (entry == all.end()) entry = all.insert(entry, {key, subgraph->graph.tensors[variable.before]});
      entry->is_assigned = entry->is_assigned || variable.current != variable.before;
    }
  }
  std::ranges::stable_partition(all, &Threaded::is_assigned);
  return all;
}

// The inputs for assigned variables go after the first `position` inputs, and the rest go last.
void add_variable_input(std::vector<TensorId>& inputs, int& position, const Threaded& variable,
                        TensorId value) {
  inputs.insert(variable.is_assigned ? inputs.begin() + position++ : inputs.end(), value);
}

std::shared_ptr<const Graph> with_variables(Subgraph subgraph, const std::vector<Threaded>& variables,
                                            int position, bool returns_them = true) {
  Graph& graph = subgraph.graph;
  for (const Threaded& variable : variables) {
    if (!subgraph.variables.contains(variable.key)) {
      const TensorId untouched = graph.tensors.add(variable.like);
      subgraph.variables[variable.key] = {untouched, untouched};
    }
    add_variable_input(graph.inputs, position, variable, subgraph.variables[variable.key].before);
    if (variable.is_assigned && returns_them)
      graph.outputs.push_back(subgraph.variables[variable.key].current);
  }
  return std::make_shared<const Graph>(std::move(graph));
}

void emit_call(const Call& call, Operator op, std::vector<TensorId> inputs, std::vector<TensorId> outputs,
               const std::vector<Threaded>& variables, int position) {
  for (const Threaded& variable : variables) {
    const TensorId value = call.variables().read(variable.key, variable.like);
    add_variable_input(inputs, position, variable, value);
    if (variable.is_assigned) outputs.push_back(call.add_tensor(variable.like));
  }
  if (outputs.empty()) return;
  call.emit_several(std::move(op), std::move(inputs), outputs);
  auto next = outputs.end() - std::ranges::count_if(variables, &Threaded::is_assigned);
  for (const Threaded& variable : variables) {
    if (variable.is_assigned) call.variables().assign(variable.key, *next++);
  }
}

std::vector<TensorId> picked(const std::vector<TensorId>& ids, std::span<const int> indices) {
  std::vector<TensorId> some;
  for (const int index : indices) some.push_back(ids[index]);
  return some;
}

// Writes a subgraph out in the place of its call. Its arguments are the call's inputs from `first_input` on.
void write_out(const Call& call, int index, int first_input) {
  Passed passed;
  for (int input = first_input; input < call.input_count(); ++input) passed.add(call, input, true);
  const auto [graph, variables] = import_subgraph(
      call.variables().model(), callee(call, index, call.input_count() - first_input, call.output_count()),
      passed.arguments);
  std::map<TensorId, TensorId> ids;
  const auto outer = [&, &tensors = graph.tensors](TensorId id) {
    if (!ids.contains(id)) ids[id] = call.add_tensor(tensors[id]);
    return ids[id];
  };
  for (size_t at = 0; at < graph.inputs.size(); ++at)
    call.emit(Reshape{}, {passed.operands[at]}, outer(graph.inputs[at]));
  for (const auto& [key, variable] : variables) {
    const TensorId value = call.variables().read(key, graph.tensors[variable.before]);
    call.emit(Reshape{}, {value}, outer(variable.before));
  }
  for (Node node : graph.nodes) {
    std::ranges::transform(node.inputs, node.inputs.begin(), outer);
    std::ranges::transform(node.outputs, node.outputs.begin(), outer);
    call.emit_several(node.op, node.inputs, node.outputs);
  }
  for (const auto& [key, variable] : variables) {
    if (variable.current != variable.before) call.variables().assign(key, outer(variable.current));
  }
  for (int at = 0; at < call.output_count(); ++at) {
    const TensorId result = outer(graph.outputs[at]);
    call.emit(Reshape{}, {result}, call.infer_output(call.shape(result), at));
  }
}

}  // namespace

void translate_if(const Call& call) {
  const auto& options = call.options<schema::IfOptions>();
  if (const Tensor condition = call.tensor(call.parameter(0));
      condition.constant && condition.type == DType::boolean && condition.size_bytes() == 1)
    return write_out(
        call, condition.constant->all_bytes()[0] != 0 ? options.then_branch() : options.else_branch(), 1);
  Passed passed{.operands = {call.input(0)}};
  for (int index = 1; index < call.input_count(); ++index) passed.add(call, index, true);
  const auto branch = [&](int index) {
    return import_subgraph(call.variables().model(),
                           callee(call, index, call.input_count() - 1, call.output_count()),
                           passed.arguments);
  };
  const Subgraph first = branch(options.then_branch()), second = branch(options.else_branch());

  std::vector<TensorId> outputs;
  outputs.reserve(first.graph.outputs.size());
  for (const TensorId result : first.graph.outputs)
    outputs.push_back(call.infer_output(first.graph.tensors[result].shape, static_cast<int>(outputs.size())));
  const std::vector<Threaded> variables = variables_of({&first, &second});
  const auto count = static_cast<int>(passed.operands.size());
  emit_call(call,
            If{with_variables(first, variables, count - 1), with_variables(second, variables, count - 1)},
            passed.operands, outputs, variables, count);
}

void translate_while(const Call& call) {
  const auto& options = call.options<schema::WhileOptions>();
  const int count = call.input_count();
  if (call.output_count() != count)
    fail(Fault::invalid, "it has {} inputs but {} outputs", count, call.output_count());
  File condition_file = callee(call, options.condition(), count, 1),
       body_file = callee(call, options.body(), count, count);

  // What the body hands back untouched goes last, and may be static: weights are passed like that.
  const auto changes = [&](int index) { return body_file.outputs[index] != body_file.inputs[index]; };
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto changing =
      static_cast<int>(std::ranges::stable_partition(order, changes).begin() - order.begin());
  Passed passed;
  std::vector<TensorId> outputs;
  for (const int index : order) {
    passed.add(call, index, !changes(index));
    const Argument& argument = passed.arguments.back();
    if (argument.variable) {
      call.variables().bind(call.operation().outputs[index], *argument.variable);
    } else if (changes(index)) {
      outputs.push_back(call.infer_output(argument.tensor.shape, index));
    } else {
      call.emit(Reshape{}, {call.input(index)}, call.infer_output(argument.tensor.shape, index));
    }
  }
  condition_file.inputs = picked(condition_file.inputs, order);
  body_file.inputs = picked(body_file.inputs, order);
  body_file.outputs = picked(body_file.outputs, std::span(order).first(changing));

  const Subgraph condition = import_subgraph(call.variables().model(), condition_file, passed.arguments);
  const Subgraph body = import_subgraph(call.variables().model(), body_file, passed.arguments);
  if (std::ranges::any_of(variables_of({&condition}), &Threaded::is_assigned))
    fail(Fault::unsupported, "its condition assigns a variable");
  const std::vector<Threaded> variables = variables_of({&body, &condition});
  emit_call(
      call,
      While{with_variables(condition, variables, changing, false), with_variables(body, variables, changing)},
      passed.operands, outputs, variables, changing);
}

void translate_composite(const Call& call) {
  const schema::CompositeOptions* options = call.operation().table->more_options_as_CompositeOptions();
  if (options == nullptr) fail(Fault::invalid, "it names no decomposition");
  write_out(call, options->decomposition(), 0);
}

void translate_call_once(const Call& call) {
  ModelScope& model = call.variables().model();
  if (model.depth > 0) fail(Fault::unsupported, "it is inside another subgraph");
  const File file = callee(call, call.options<schema::CallOnceOptions>().initializer(), 0, 0);
  ModelScope own{.options = model.options, .subgraph_count = model.subgraph_count};
  Subgraph initializer = import_subgraph(own, file, {});
  model.subgraph_count = own.subgraph_count;

  // It is run now, on the variables as they are so far. A constant that it assigns stays a view of the file.
  Graph& graph = initializer.graph;
  for (const auto& [key, variable] : initializer.variables) {
    if (model.used.contains(key))
      fail(Fault::unsupported, "the variable '{}' is used before it", printable(key.name));
    graph.tensors[variable.before].constant = model.initial_value(key, graph.tensors[variable.before]);
    if (!graph.tensors[variable.current].constant) graph.outputs.push_back(variable.current);
  }
  std::vector<Bytes> computed = interpret(graph, {});
  for (size_t index = 0; index < computed.size(); ++index)
    graph.tensors[graph.outputs[index]].constant = owned_constant(std::move(computed[index]));
  for (const auto& [key, variable] : initializer.variables)
    model.initial[key] = graph.tensors[variable.current];
}

}  // namespace snugc::tflite
