// Nodes that stand for other graphs, or for the user's own code.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/onnx/scope.h"
#include "import/onnx/translators.h"
#include "ops/ops.h"
#include "ops/turns.h"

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

bool hands_back(const GraphProto& graph, Name input, Name output) {
  return input == output || std::ranges::any_of(graph.nodes, [&](const NodeProto& node) {
           return node.type == "Identity" && node.domain.empty() && node.inputs == std::vector{input} &&
                  node.outputs == std::vector{output};
         });
}

// A loop's values are the count of its passes, whether to go on, those that the model carries, and the limit.
std::shared_ptr<const Graph> make_loop_body(const Call& call, const GraphProto& graph,
                                            const std::vector<TensorId>& values) {
  Builder builder;
  Values inputs = add_inputs_like(builder, values, call.builder());
  inputs.pop_back();
  Scope scope = call.scope().nested(graph, builder);
  Captures(call).pass_to(scope);
  for (size_t i = 0; i < inputs.size(); ++i) {
    // Weights are passed round like that.
    const Tensor first = call.builder().tensor(values[i]);
    const bool is_constant =
        i > 1 && first.constant && hands_back(graph, graph.inputs[i].name, graph.outputs[i - 1].name);
    scope.define(graph.inputs[i].name, is_constant ? builder.add(first) : inputs[i]);
  }
  Values outputs = scope.run();
  if (outputs[0].builder) outputs[0] = as_scalar(outputs[0], "condition");
  builder.set_names("passes", "passes");
  outputs.insert(outputs.begin(), inputs[0] + 1);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (outputs[i].builder && outputs[i].shape != inputs[i].shape) {
      fail(Fault::unsupported, "its body changes a value from {} to {}", to_text(inputs[i].shape),
           to_text(outputs[i].shape));
    }
  }
  return finished(builder, outputs);
}

// Each of the body's outputs after the first `carried` becomes a carried list, in which each turn sets a row.
void carry_scan_outputs(Builder& outer, While& op, std::vector<TensorId>& inputs, int carried) {
  Graph body = *op.body, condition = *op.condition;
  const std::vector<TensorId> items(body.outputs.begin() + carried, body.outputs.end());
  body.outputs.resize(carried);
  std::vector<std::optional<Constant>> known(inputs.size());
  std::ranges::transform(inputs, known.begin(), [&](TensorId id) { return outer.tensor(id).constant; });
  const int64_t turns = count_turns({op.condition, std::make_shared<const Graph>(body)}, known).value_or(0);
  if (turns == 0)
    fail(Fault::unsupported, "it has scan outputs, and constants do not decide on one turn or more");

  const auto add = [&](Operator each, std::vector<TensorId> operands, DType type, Shape shape) {
    const TensorId id = body.tensors.add({"steps", type, std::move(shape)});
    const NodeId node =
        body.nodes.add({"steps", std::move(each), std::move(operands), {id}, {NodeId{body.nodes.size()}}});
    check_node(body, body.nodes[node]);
    return id;
  };
  for (const TensorId item : items) {
    Tensor list{"steps", body.tensors[item].type, body.tensors[item].shape};
    list.shape.insert(list.shape.begin(), 1);
    const TensorId row = add(Reshape{}, {item}, list.type, list.shape);
    list.shape[0] = turns;
    // Along the other axes, any index is moved to 0.
    const TensorId corner = add(Broadcast{}, {body.inputs[0]}, DType::int64, {std::ssize(list.shape)});
    const TensorId before = *body.inputs.insert(body.inputs.begin() + carried, body.tensors.add(list));
    body.outputs.push_back(add(UpdateSlice{}, {before, row, corner}, list.type, list.shape));
    condition.inputs.insert(condition.inputs.begin() + carried, condition.tensors.add(list));
    list.constant = filled_constant(list.size_bytes());
    inputs.insert(inputs.begin() + carried++, outer.add(list).tensor);
  }
  op = {std::make_shared<const Graph>(std::move(condition)), std::make_shared<const Graph>(std::move(body))};
}

Value moved(const Value& value, int from_axis, int to_axis) {
  std::vector<int> order = plain_frame(value.rank());
  order.erase(order.begin() + from_axis);
  order.insert(order.begin() + to_axis, from_axis);
  return transposed(value, order);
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
  expect_counts(graph, carried + 2, std::max<size_t>(carried + 1, graph.outputs.size()));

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
  if (std::ssize(graph.outputs) > carried + 1) carry_scan_outputs(outer, op, inputs, carried + 2);
  const Values results = emit_with_outputs_of(call, *op.body, op, inputs);
  return {results.begin() + 2, results.end()};
}

// The last value of a state is the last step of one more output.
Values translate_scan(Call& call) {
  if (call.opset() < 9) fail(Fault::unsupported, "it has the form of opset 8");
  Builder& outer = call.builder();
  const GraphProto& graph = call.graph("body");
  const Values operands = call.inputs();
  const int64_t sequences = call.integer("num_scan_inputs");
  if (sequences < 1 || sequences > call.input_count())
    fail(Fault::invalid, "it scans {} of its inputs", sequences);
  const int carried = call.input_count() - static_cast<int>(sequences), made = call.output_count() - carried;
  expect_counts(graph, operands.size(), std::max(call.output_count(), carried));
  const auto for_each = [&](Name name, int64_t count) {
    const Integers values = call.integers(name).value_or(Integers(count));
    if (std::ssize(values) != count)
      fail(Fault::invalid, "its {} has {} values, not {}", name, values.size(), count);
    return values;
  };
  const Integers input_axes = for_each("scan_input_axes", sequences),
                 reads_back = for_each("scan_input_directions", sequences);
  const Integers output_axes = for_each("scan_output_axes", made),
                 writes_back = for_each("scan_output_directions", made);
  const auto in_order = [](const Value& steps, int64_t is_reversed) {
    return is_reversed != 0 ? slice(steps, 0, steps.shape[0] - 1, steps.shape[0], -1) : steps;
  };

  Builder builder;
  Scope scope = call.scope().nested(graph, builder);
  std::vector<TensorId> inputs;
  int64_t steps = 0;
  for (int i = 0; i < call.input_count(); ++i) {
    Value value = operands[i];
    if (value.empty()) fail(Fault::unsupported, "its input {} is empty", i);
    if (i >= carried) {
      value = in_order(moved(value, resolve_axis(input_axes[i - carried], value.rank()), 0),
                       reads_back[i - carried]);
      steps = value.shape[0];
    }
    inputs.push_back(numbers_of(value));
    const Shape part(value.shape.begin() + (i >= carried ? 1 : 0), value.shape.end());
    scope.define(graph.inputs[i].name,
                 builder.add_input({std::string(graph.inputs[i].name), value.type, part}));
  }
  Captures(call).pass_to(scope);
  Captures(call).append_to(inputs);
  const Values results = scope.run();
  Values outputs(results.begin(), results.begin() + carried);
  std::vector<Tensor> stacked;
  for (int i = 0; i < call.output_count(); ++i) {
    if (!call.wants(i)) continue;
    outputs.push_back(results[i]);
    stacked.push_back({.type = results[i].type, .shape = results[i].shape});
    stacked.back().shape.insert(stacked.back().shape.begin(), steps);
  }
  const ScanLoop op{finished(builder, outputs), steps, carried, static_cast<int>(sequences)};
  const std::vector<TensorId> ids = outer.emit(op, inputs, stacked);
  Values wanted(call.output_count());
  for (int i = 0, next = 0; i < call.output_count(); ++i) {
    if (!call.wants(i)) continue;
    const Value all = outer.value_of(ids[next++]);
    wanted[i] = i < carried ? squeezed(slice(all, 0, steps - 1, 1), {0})
                            : moved(in_order(all, writes_back[i - carried]), 0,
                                    resolve_axis(output_axes[i - carried], all.rank()));
  }
  return wanted;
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
