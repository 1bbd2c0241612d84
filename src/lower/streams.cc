#include "lower/streams.h"

#include <algorithm>

#include "base/error.h"
#include "ops/ends.h"
#include "ops/rows.h"

namespace snugc {
namespace {

constexpr Work callback_work{20};  // without what the callback does

Operand same_rows(const Program& program, ValueId id) {
  return {id, program.values[id].row_bytes, [](Range same) { return same; }};
}

// An output that has its channels first leaves as such an input arrives: a row is one line of each channel.
// The whole transpose is then left unread.
std::optional<ValueId> lines_of_planes(Builder::Shared& shared, TensorId output) {
  const Graph& graph = shared.graph;
  std::optional<NodeId> id = writer_of(graph, output);
  while (id && std::holds_alternative<Reshape>(graph.nodes[*id].op))
    id = writer_of(graph, graph.nodes[*id].inputs[0]);
  if (!id) return std::nullopt;
  const Node& node = graph.nodes[*id];
  const auto* transpose = std::get_if<Transpose>(&node.op);
  if (!transpose || (transpose->order != std::vector{0, 3, 1, 2} && transpose->order != std::vector{0, 2, 1}))
    return std::nullopt;
  const Shape &shape = graph.input(node).shape, &port = graph.tensors[output].shape;
  const int64_t rows = shape[1], planes = shape.back(), width = element_count(shape) / (rows * planes);
  Program& program = shared.program;
  const ValueId source = shared.value_of(node.inputs[0]);
  if (shape[0] != 1 || rows == 1 || program.values[source].rows != rows ||
      program.values[source].planes > 1 || shared.planar_inputs.contains(node.inputs[0]) ||
      port.size() <= planar_row_axis || port[0] != 1 || port[1] != planes)
    return std::nullopt;
  if (width == 1) return source;

  const int64_t element = element_bytes(graph.input(node).type), row_bytes = width * planes * element;
  Loop across = {planes, {element, width * element}}, along = {width, {planes * element, element}};
  if (planes > width) std::swap(across, along);
  const ValueId lines =
      program.values.add({.name = graph.tensors[output].name, .rows = rows, .row_bytes = row_bytes});
  shared.add_task({.name = node.name,
                   .nodes = {*id},
                   .inputs = {same_rows(program, source)},
                   .output = lines,
                   .kernels = shared.lookup.ask_backends(StridedLayer{
                       0, {{rows, {row_bytes, row_bytes}}}, {across}, along, element, row_bytes})});
  return lines;
}

std::optional<Port> send(Builder::Shared& shared, TensorId tensor) {
  Program& program = shared.program;
  const std::optional<ValueId> lines = lines_of_planes(shared, tensor);
  const ValueId source = lines ? *lines : shared.value_of(tensor);
  const int64_t rows = program.values[source].rows;
  if (rows == 1) return std::nullopt;
  const Tensor& output = shared.graph.tensors[tensor];
  const ValueId receipt =
      program.values.add({.name = output.name + " (sent)", .row_bytes = 1, .contiguous = true});
  shared.add_task(
      {.name = output.name,
       .inputs = {same_rows(program, source)},
       .output = receipt,
       .fold = rows,
       .sends_output = true,
       .kernels = {{.name = "write_row", .source = calling_convention(), .work = [](CallShape call) {
                      return call.rows * callback_work;
                    }}}});
  return Port{tensor, receipt, lines ? planar_row_axis : first_long_axis(output.shape)};
}

}  // namespace

void send_outputs(Builder::Shared& shared, const Node& node, SentOutputs& sent) {
  for (size_t index = 0; index < sent.size(); ++index) {
    const TensorId tensor = shared.graph.outputs[index];
    if (std::ranges::count(node.outputs, tensor) > 0 && shared.values[tensor])
      sent[index] = send(shared, tensor);
  }
}

std::optional<Pace> pace_of(const Builder::Shared& shared, const Target& target,
                            const LowerOptions& options) {
  if (!options.line_rate_hz) return std::nullopt;
  if (!target.clock_hz)
    fail(Fault::invalid, "--line-rate needs the CPU's clock: --clock 64MHz, or a chip as the --target");
  const std::vector<Port>& inputs = shared.program.inputs;
  auto port = std::ranges::find_if(inputs, [](const Port& each) { return each.row_axis.has_value(); });
  for (const Node& node : shared.graph.nodes) {
    if (std::holds_alternative<ConvertImage>(node.op))
      port = std::ranges::find(inputs, node.inputs[0], &Port::tensor);
  }
  if (port == inputs.end() || !port->row_axis)
    fail(Fault::invalid, "--line-rate needs an input that has rows to stream");
  return Pace{port->value, *target.clock_hz / *options.line_rate_hz, options.headroom_percent,
              options.headroom_percent};
}

}  // namespace snugc
