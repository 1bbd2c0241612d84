// Operators that run something else: a branch, a loop, or the user's function.
#include "base/text.h"
#include "ops/families.h"
#include "ops/interpreter.h"
#include "ops/scaling.h"

namespace snugc {

std::vector<const Graph*> subgraphs_of(const Operator& op) {
  if (const auto* branch = std::get_if<If>(&op))
    return {branch->then_branch.get(), branch->else_branch.get()};
  if (const auto* loop = std::get_if<While>(&op)) return {loop->condition.get(), loop->body.get()};
  if (const auto* scan = std::get_if<ScanLoop>(&op)) return {scan->body.get()};
  return {};
}

namespace ops {
namespace {

// Values pass as stored, so shapes may differ. A port has one of an operand's `parts`.
void expect_ports(const Graph& inner, std::span<const TensorId> ports, const Graph& outer,
                  std::span<const TensorId> operands, std::string_view role, int64_t parts = 1) {
  if (ports.size() != operands.size())
    fail(Fault::invalid, "its {} number {}, not {}", role, ports.size(), operands.size());
  for (size_t index = 0; index < ports.size(); ++index) {
    const Tensor &port = inner.tensors[ports[index]], &operand = outer.tensors[operands[index]];
    if (differ_in_steps(port, operand))
      fail(Fault::unsupported, "number {} of its {} changes its quantisation", index, role);
    if (port.type == operand.type && saturating_product(port.size_bytes(), parts) == operand.size_bytes())
      continue;
    fail(Fault::unsupported, "number {} of its {} is {} {}, not {} {}; shapes must not change", index, role,
         name_of(port.type), to_text(port.shape), name_of(operand.type), to_text(operand.shape));
  }
  if (!inner.states.empty()) fail(Fault::unsupported, "a graph within it has state of its own");
}

void expect_condition(const Tensor& tensor) {
  if (tensor.type != DType::boolean || element_count(tensor.shape) != 1)
    fail(Fault::invalid, "its condition is {} {}, not one boolean", name_of(tensor.type),
         to_text(tensor.shape));
}

std::vector<Bytes> copies_of(Inputs inputs) {
  std::vector<Bytes> values;
  for (const Bytes* input : inputs) values.push_back(*input);
  return values;
}

}  // namespace

void check(const If& op, const Graph& graph, const Node& node) {
  if (node.inputs.empty()) fail(Fault::invalid, "it has no condition");
  expect_condition(graph.input(node));
  for (const Graph* branch : subgraphs_of(op)) {
    expect_ports(*branch, branch->inputs, graph, std::span(node.inputs).subspan(1), "branch's inputs");
    expect_ports(*branch, branch->outputs, graph, node.outputs, "branch's outputs");
  }
}

std::vector<Bytes> compute(const If& op, const Graph&, const Node&, Inputs inputs) {
  return interpret(inputs[0]->front() != 0 ? *op.then_branch : *op.else_branch, copies_of(inputs.subspan(1)));
}

void check(const While& op, const Graph& graph, const Node& node) {
  if (node.outputs.size() > node.inputs.size()) fail(Fault::invalid, "it has more outputs than inputs");
  expect_ports(*op.condition, op.condition->inputs, graph, node.inputs, "condition's inputs");
  expect_ports(*op.body, op.body->inputs, graph, node.inputs, "body's inputs");
  expect_ports(*op.body, op.body->outputs, graph, node.outputs, "body's outputs");
  expect_ports(*op.body, op.body->outputs, graph, std::span(node.inputs).first(node.outputs.size()),
               "body's outputs");
  if (op.condition->outputs.size() != 1) fail(Fault::invalid, "its condition does not have one output");
  expect_condition(op.condition->tensors[op.condition->outputs[0]]);
}

std::vector<Bytes> compute(const While& op, const Graph&, const Node& node, Inputs inputs) {
  std::vector<Bytes> values = copies_of(inputs);
  while (interpret(*op.condition, values)[0].front() != 0)
    std::ranges::move(interpret(*op.body, values), values.begin());
  values.resize(node.outputs.size());
  return values;
}

void check(const ScanLoop& op, const Graph& graph, const Node& node) {
  const Graph& body = *op.body;
  const int varying = op.carried + op.sequences;
  if (op.steps < 1 || varying < 1 || varying > std::ssize(node.inputs) ||
      body.inputs.size() != node.inputs.size() || op.carried > std::ssize(body.outputs))
    fail(Fault::invalid, "its body does not suit its {} inputs and {} steps", node.inputs.size(), op.steps);
  const std::span ports(body.inputs), operands(node.inputs), results(body.outputs);
  expect_ports(body, ports.first(op.carried), graph, operands.first(op.carried), "body's inputs");
  expect_ports(body, ports.subspan(op.carried, op.sequences), graph,
               operands.subspan(op.carried, op.sequences), "body's sequences", op.steps);
  expect_ports(body, ports.subspan(varying), graph, operands.subspan(varying), "body's other inputs");
  expect_ports(body, results.first(op.carried), graph, operands.first(op.carried), "body's outputs");
  expect_ports(body, results.subspan(op.carried), graph, node.outputs, "body's other outputs", op.steps);
}

std::vector<Bytes> compute(const ScanLoop& op, const Graph&, const Node& node, Inputs inputs) {
  std::vector<Bytes> values = copies_of(inputs), outputs(node.outputs.size());
  for (int64_t step = 0; step < op.steps; ++step) {
    for (int index = op.carried; index < op.carried + op.sequences; ++index) {
      const int64_t part_bytes = std::ssize(*inputs[index]) / op.steps;
      const auto part = inputs[index]->begin() + step * part_bytes;
      values[index].assign(part, part + part_bytes);
    }
    std::vector<Bytes> results = interpret(*op.body, values);
    std::move(results.begin(), results.begin() + op.carried, values.begin());
    for (size_t index = 0; index < outputs.size(); ++index) {
      const Bytes& part = results[op.carried + index];
      outputs[index].insert(outputs[index].end(), part.begin(), part.end());
    }
  }
  return outputs;
}

void check(const Custom& op, const Graph&, const Node& node) {
  if (node.inputs.empty()) fail(Fault::unsupported, "it has no inputs");
  if (op.name.empty()) fail(Fault::invalid, "it has no name");
}

std::vector<Bytes> compute(const Custom& op, const Graph&, const Node&, Inputs) {
  fail(Fault::unsupported, "the interpreter cannot run the custom operator '{}'", printable(op.name));
}

}  // namespace ops
}  // namespace snugc
