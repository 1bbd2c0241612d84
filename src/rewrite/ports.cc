#include "rewrite/ports.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "ops/elements.h"
#include "ops/rewrite.h"
#include "rewrite/camera.h"
#include "rewrite/editor.h"

namespace snugc {
namespace {

Tensor stored_like(Tensor tensor, const Tensor& integers) {
  tensor.type = integers.type;
  tensor.quantization = integers.quantization;
  return tensor;
}

// The same real values in `type`, if its integers can hold them in the same steps.
std::optional<Tensor> restored_as(Tensor tensor, DType type) {
  if (domain_of(tensor) != Domain::quantized || tensor.quantization.scales.size() != 1 ||
      element_bytes(tensor.type) != element_bytes(type))
    return std::nullopt;
  tensor.quantization.zero_point += limits_of(type).min - limits_of(tensor.type).min;
  tensor.type = type;
  tensor.constant.reset();
  return tensor;
}

// These two return whether the port then has the type.
bool retype_input(Graph& graph, size_t index, DType type) {
  const TensorId input = graph.inputs[index];
  if (graph.tensors[input].type == type) return true;
  if (const std::optional<PortConversion> conversion = input_conversion(graph, input);
      conversion && restored_as(graph.tensors[conversion->integers], type))
    drop_conversion(graph, input, *conversion);
  const std::optional<Tensor> port = restored_as(graph.tensors[input], type);
  if (port && graph.tensors[input].type != type) put_before_input(graph, index, *port, Convert{});
  return port.has_value();
}

// The moves are made anew, since others may read what the old ones make.
bool retype_output(Graph& graph, size_t index, DType type) {
  const Tensor output = graph.tensors[graph.outputs[index]];
  if (output.type == type) return true;
  std::optional<PortConversion> conversion = output_conversion(graph, graph.outputs[index]);
  if (!conversion || !restored_as(graph.tensors[conversion->integers], type))
    conversion = {.integers = graph.outputs[index]};
  const std::optional<Tensor> integers = restored_as(graph.tensors[conversion->integers], type);
  if (!integers) return false;

  TensorId last = conversion->integers;
  const auto add = [&](std::string name, Operator op, const Tensor& like) {
    const TensorId made = graph.tensors.add(stored_like(like, *integers));
    graph.nodes.add({std::move(name), std::move(op), {std::exchange(last, made)}, {made}});
  };
  if (graph.tensors[last].type != type) add(output.name, Convert{}, *integers);
  for (const NodeId id : conversion->moves)
    add(graph.nodes[id].name, graph.nodes[id].op, graph.output(graph.nodes[id]));
  if (last == conversion->integers) add(output.name, Reshape{}, output);
  graph.tensors[last] = stored_like(output, *integers);
  graph.outputs[index] = last;
  return true;
}

using Retype = bool (*)(Graph&, size_t, DType);

void retype_ports(Graph& graph, const std::vector<TensorId>& ports, std::string_view side, DType type,
                  Retype retype, std::optional<size_t> of_camera = {}) {
  bool has_any = of_camera.has_value();
  std::vector<std::string> floats;
  for (size_t index = 0; index < ports.size(); ++index) {
    if (index == of_camera) continue;
    has_any = retype(graph, index, type) || has_any;
    const Tensor& port = graph.tensors[ports[index]];
    if (port.type == DType::float32) floats.push_back(fmt::format("'{}'", printable(port.port_name())));
  }
  const std::string cause =
      fmt::format("the model does not convert {} directly {} {}-bit integers with one scale",
                  has_any ? join(floats, ", ") : fmt::format("any {}", side), side == "input" ? "to" : "from",
                  8 * element_bytes(type));
  if (!has_any)
    fail(Fault::invalid, "--{}-type {} needs a quantised {}, but {}", side, name_of(type), side, cause);
  if (!floats.empty()) graph.notes.push_back(fmt::format("Some {}s stay float32: {}.", side, cause));
}

}  // namespace

void drop_conversion(Graph& graph, TensorId input, const PortConversion& conversion) {
  std::set<TensorId> moved = {input};
  for (const NodeId id : conversion.moves) moved.insert(graph.nodes[id].outputs[0]);
  for (const TensorId id : moved)
    graph.tensors[id] = stored_like(graph.tensors[id], graph.tensors[conversion.integers]);
  Editor::apply(graph, [&](Editor& editor, const Node& node) {
    // A conversion that read a dropped one's result reads `moved` by now, and must stay.
    const bool is_dropped = std::holds_alternative<Convert>(node.op) && moved.contains(node.inputs[0]) &&
                            graph.output(node).type == graph.input(node).type &&
                            graph.output(node).quantization == graph.input(node).quantization;
    if (is_dropped) editor.bypass(node, node.inputs[0]);
    return is_dropped;
  });
}

void put_before_input(Graph& graph, size_t index, Tensor port, Operator op,
                      const std::vector<TensorId>& constants) {
  const TensorId old = graph.inputs[index];
  port.name = graph.tensors[old].name;
  port.signature_name = graph.tensors[old].signature_name;
  Node first{port.name, std::move(op), constants, {old}};
  first.inputs.insert(first.inputs.begin(), graph.inputs[index] = graph.tensors.add(std::move(port)));
  check_node(graph, first);
  IdVector<NodeId, Node> later = std::exchange(graph.nodes, {});
  graph.nodes.add(std::move(first));
  for (Node& node : later) graph.nodes.add(std::move(node));
}

// simplify() cancels this transpose against the model's own.
void put_channels_last(Graph& graph, size_t index) {
  Tensor port = graph.tensors[graph.inputs[index]];
  std::rotate(port.shape.begin() + 1, port.shape.begin() + 2, port.shape.end());
  put_before_input(graph, index, port,
                   Transpose{port.shape.size() == 4 ? std::vector{0, 3, 1, 2} : std::vector{0, 2, 1}});
}

Graph with_ports(Graph graph, const PortOptions& options) {
  if (!options.has_image() && !options.image.detail_flag.empty())
    fail(Fault::invalid, "{} needs --image", options.image.detail_flag);
  if (!options.changes_ports()) return graph;
  const std::optional<size_t> of_camera =
      options.has_image() ? std::optional(add_camera(graph, options.image)) : std::nullopt;
  if (options.has_channels_last) {
    const auto has_channels = [&](TensorId id) { return graph.tensors[id].shape.size() > 2; };
    if (std::ranges::none_of(graph.inputs, has_channels))
      fail(Fault::invalid, "--input-layout needs an input that is an image or a signal");
    for (size_t index = 0; index < graph.inputs.size(); ++index) {
      if (index != of_camera && has_channels_first(graph, graph.inputs[index]))
        put_channels_last(graph, index);
    }
  }
  if (options.input_type)
    retype_ports(graph, graph.inputs, "input", *options.input_type, retype_input, of_camera);
  if (options.output_type) retype_ports(graph, graph.outputs, "output", *options.output_type, retype_output);
  drop_unused_nodes(graph);
  for (const NodeId id : graph.nodes.ids()) graph.nodes[id].origins = {id};
  return graph;
}

}  // namespace snugc
