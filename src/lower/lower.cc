#include "lower/lower.h"

#include <algorithm>

#include "kernels/runtime.h"
#include "lower/builder.h"
#include "lower/movement.h"
#include "lower/rows.h"

namespace snugc {
namespace {

constexpr int planar_row_axis = 2;

KernelSet kernels_for(InstructionSet instructions) {
  switch (instructions) {
    case InstructionSet::dsp: return dsp_kernels();
    case InstructionSet::helium: return helium_kernels();
    case InstructionSet::portable: break;
  }
  return {};
}

Port lower_input(Builder::Shared& shared, TensorId tensor, const std::vector<NodeId>& readers, bool streams) {
  const Graph& graph = shared.graph;
  const Shape& shape = graph.tensors[tensor].shape;
  const bool planar =
      !readers.empty() && std::ranges::count(graph.outputs, tensor) == 0 &&
      std::ranges::all_of(readers, [&](NodeId id) { return interleaves_planes(graph, graph.nodes[id]); });
  if (planar) shared.planar_inputs.insert(tensor);

  Port port{tensor,
            shared.add_value(tensor, planar ? shape[planar_row_axis] : shared.preferred_rows[tensor])};
  Value& value = shared.program.values[port.value];
  if (streams && value.rows > 1 && !readers.empty()) {
    const auto first_long_axis = std::ranges::find_if(shape, [](int64_t extent) { return extent > 1; });
    port.row_axis = planar ? planar_row_axis : static_cast<int>(first_long_axis - shape.begin());
    if (planar) value.tensor.reset();
    shared.add_task({.name = value.name, .output = port.value});
  } else {
    value.contiguous = true;
    if (planar) value.planes = shape[1];
  }
  return port;
}

}  // namespace

Program lower(const Graph& graph, const Target& target, const LowerOptions& options) {
  Builder::Shared shared{.graph = graph,
                         .tuned = kernels_for(target.instructions),
                         .preferred_rows = preferred_rows(graph),
                         .values = IdVector<TensorId, std::optional<ValueId>>(graph.tensors.size())};
  Program& program = shared.program;
  program.calling_convention = runtime_source("common/call");
  const IdVector<TensorId, std::vector<NodeId>> readers = find_readers(graph);
  for (const TensorId tensor : graph.inputs) {
    program.inputs.push_back(lower_input(shared, tensor, readers[tensor], options.stream_inputs));
  }
  for (const NodeId id : graph.nodes.ids()) {
    Builder builder(shared, id);
    std::visit([&](const auto& op) { lower_op(builder, op); }, builder.node.op);
  }
  for (const TensorId tensor : graph.outputs) {
    program.outputs.push_back({tensor, shared.value_of(tensor)});
    program.values[program.outputs.back().value].contiguous = true;
  }
  return std::move(program);
}

}  // namespace snugc
