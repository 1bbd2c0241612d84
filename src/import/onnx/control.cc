// Nodes that stand for other graphs, or for the user's own code.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/onnx/scope.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

// The names that a node's graphs read from outside. Constants are copied into each graph. The tensors of the
// other values become its last inputs, and whatever is pending on them stays so.
class Captures {
 public:
  explicit Captures(const Call& call) {
    for (const Name name : call.node().captures) values_.emplace_back(name, call.scope().find(name));
  }

  void append_to(std::vector<TensorId>& inputs) const {
    for (const auto& [name, value] : values_) {
      if (value && !value->is_constant()) inputs.push_back(value->tensor);
    }
  }

  void pass_to(Scope& scope) const {
    Builder& builder = scope.builder();
    for (auto [name, value] : values_) {
      if (value && value->builder != &builder && !value->empty()) {
        const Tensor tensor = value->builder->tensor(value->tensor);
        value->tensor = (tensor.constant ? builder.add(tensor) : builder.add_input(tensor)).tensor;
      }
      if (value) value->builder = &builder;
      scope.capture(name, value);
    }
  }

 private:
  std::vector<std::pair<Name, std::optional<Value>>> values_;
};

void expect_counts(const GraphProto& graph, size_t inputs, size_t outputs) {
  if (graph.inputs.size() != inputs || graph.outputs.size() != outputs) {
    fail(Fault::invalid, "its graph has {} inputs and {} outputs, not {} and {}", graph.inputs.size(),
         graph.outputs.size(), inputs, outputs);
  }
}

std::shared_ptr<const Graph> finished(Builder& builder, Values outputs) {
  std::vector<std::string> names;
  for (Value& output : outputs) {
    if (output.builder) output = builder.value_of(numbers_of(output));
    names.push_back(output.builder ? builder.tensor(output.tensor).name : "");
  }
  return std::make_shared<const Graph>(std::move(builder).finish(outputs, names));
}

Values emit_with_outputs_of(const Call& call, const Graph& graph, Operator op, std::vector<TensorId> inputs) {
  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const TensorId id : graph.outputs)
    outputs.push_back({.type = graph.tensors[id].type, .shape = graph.tensors[id].shape});
  Values results;
  for (const TensorId id : call.builder().emit(std::move(op), std::move(inputs), outputs))
    results.push_back(call.builder().value_of(id));
  return results;
}

Values run_branch(const Call& call, const GraphProto& graph, Builder& builder) {
  expect_counts(graph, 0, call.output_count());
  Scope scope = call.scope().nested(graph, builder);
  Captures(call).pass_to(scope);
  return scope.run();
}

std::shared_ptr<const Graph> make_branch(const Call& call, const GraphProto& graph) {
  Builder builder;
  return finished(builder, run_branch(call, graph, builder));
}

Values add_inputs_like(Builder& builder, const std::vector<TensorId>& tensors, Builder& outer) {
  Values inputs;
  for (const TensorId id : tensors) {
    Tensor tensor = outer.tensor(id);
    tensor.constant.reset();
    inputs.push_back(builder.add_input(std::move(tensor)));
  }
  return inputs;
}

// A loop's values are the count of its passes, whether to go on, those that the model carries, and the limit.
std::shared_ptr<const Graph> make_loop_body(const Call& call, const GraphProto& graph,
                                            const std::vector<TensorId>& values) {
  Builder builder;
  Values inputs = add_inputs_like(builder, values, call.builder());
  inputs.pop_back();
  Scope scope = call.scope().nested(graph, builder);
  Captures(call).pass_to(scope);
  for (size_t i = 0; i < inputs.size(); ++i) scope.define(graph.inputs[i].name, inputs[i]);
  Values outputs = scope.run();
  if (outputs[0].builder) outputs[0] = as_scalar(outputs[0], "condition");
  builder.set_names("passes", "passes");
  outputs.insert(outputs.begin(), inputs[0] + 1);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].builder && outputs[i].shape != inputs[i].shape) {
      fail(Fault::unsupported, "its body changes a value from {} to {}", to_text(inputs[i].shape),
           to_text(outputs[i].shape));
    }
  }
  return finished(builder, outputs);
}

}  // namespace

Values translate_if(Call& call) {
  const Value condition = as_scalar(call.input(0), "condition");
  expect_type(condition, DType::boolean, "condition");
  const GraphProto &then_graph = call.graph("then_branch"), &else_graph = call.graph("else_branch");
  if (condition.is_constant())
    return run_branch(call, integers_of(condition, "condition")[0] ? then_graph : else_graph, call.builder());

  const If op{make_branch(call, then_graph), make_branch(call, else_graph)};
  for (int i = 0; i < call.output_count(); ++i) {
    const Shape& first = op.then_branch->tensors[op.then_branch->outputs[i]].shape;
    const Shape& second = op.else_branch->tensors[op.else_branch->outputs[i]].shape;
    if (first != second)
      fail(Fault::unsupported, "its branches give {} and {}", to_text(first), to_text(second));
  }
  std::vector<TensorId> inputs{tensor_of(condition)};
  Captures(call).append_to(inputs);
  return emit_with_outputs_of(call, *op.then_branch, op, inputs);
}

Values translate_loop(Call& call) {
  Builder& outer = call.builder();
  const GraphProto& graph = call.graph("body");
  const int carried = std::max(call.input_count() - 2, 0);
  if (std::ssize(graph.outputs) > carried + 1) fail(Fault::unsupported, "it has scan outputs");
  expect_counts(graph, carried + 2, carried + 1);

  const std::optional<Value> limit = call.optional_input(0), condition = call.optional_input(1);
  const auto count = [&](int64_t number) { return constant(outer, DType::int64, {}, Integers{number}); };
  std::vector<TensorId> inputs{
      count(0).tensor, tensor_of(condition ? as_scalar(*condition, "condition")
                                           : constant(outer, DType::boolean, {}, std::vector<uint8_t>{1}))};
  for (int i = 0; i < carried; ++i) inputs.push_back(numbers_of(call.input(2 + i)));
  inputs.push_back(tensor_of(limit ? as_scalar(*limit, "trip count") : count(INT64_MAX)));
  While op{.body = make_loop_body(call, graph, inputs)};

  Captures(call).append_to(inputs);
  Builder builder;
  builder.set_names("goes on", "goes on");
  const Values values = add_inputs_like(builder, inputs, outer);
  Value goes_on = binary(Binary::Kind::less, values[0], values[2 + carried]);
  if (condition) goes_on = binary(Binary::Kind::logical_and, goes_on, values[1]);
  op.condition = finished(builder, {goes_on});
  const Values results = emit_with_outputs_of(call, *op.body, op, inputs);
  return {results.begin() + 2, results.end()};
}

Values translate_function(Call& call, const Function& function) {
  Attributes arguments = call.attributes();
  for (const Name name : function.attribute_names) call.ignore(name);
  for (const Attribute& attribute : function.defaults) {
    call.ignore(attribute.name);
    arguments.emplace(attribute.name, &attribute);
  }
  for (const auto& [name, attribute] : arguments) {
    if (attribute->graph)
      fail(Fault::unsupported, "it passes a graph to a function, as '{}'", printable(name));
  }
  Scope scope = call.scope().called(function, std::move(arguments));
  for (int i = 0; i < std::ssize(function.body.inputs); ++i)
    scope.define(function.body.inputs[i].name, call.optional_input(i));
  return scope.run();
}

Values translate_custom(Call& call) {
  const NodeProto& node = call.node();
  if (!node.captures.empty()) fail(Fault::unsupported, "it is a custom operator with a graph");
  for (const auto& [name, attribute] : call.attributes()) call.ignore(name);
  std::vector<TensorId> inputs;
  for (int i = 0; i < call.input_count(); ++i) {
    if (const std::optional<Value> input = call.optional_input(i)) inputs.push_back(tensor_of(*input));
  }
  std::vector<Tensor> outputs;
  for (const Name name : node.outputs) {
    const std::optional<Tensor> output = call.scope().declared(name);
    if (!output) {
      fail(Fault::unsupported,
           "it is a custom operator, and the model states no fixed shape for its output '{}'",
           printable(name));
    }
    outputs.push_back(*output);
  }
  const Custom op{std::string(node.type), {node.bytes.begin(), node.bytes.end()}};
  Values results;
  for (const TensorId id : call.builder().emit(op, inputs, outputs))
    results.push_back(call.builder().value_of(id));
  return results;
}

}  // namespace snugc::onnx
