#include "lower/lower.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "lower/alternatives.h"
#include "lower/builder.h"
#include "lower/history.h"
#include "lower/movement.h"
#include "lower/npu.h"
#include "lower/rows.h"
#include "lower/sharers.h"
#include "lower/slices.h"
#include "lower/state.h"
#include "lower/streams.h"
#include "lower/strips.h"
#include "ops/ops.h"

namespace snugc {
namespace {

KernelLookup lookup_for(const Target& target, const LowerOptions& options) {
  // A caller's buffers are aligned to words only.
  return {backends_for(options.weight_layout, target.cpu->backends),
          prices_of(target),
          options.updatable,
          options.separate_outputs,
          false,
          target.npu,
          options.thrift};
}

Port lower_input(Builder::Shared& shared, TensorId tensor, const std::vector<NodeId>& readers, bool streams) {
  const Graph& graph = shared.graph;
  const Shape& shape = graph.tensors[tensor].shape;
  // In place, the rows of a signal would be single elements, too small to be worth reclaiming.
  const bool planar =
      (streams || shape.size() == 4) && !readers.empty() && !is_result(graph, tensor) &&
      std::ranges::all_of(readers, [&](NodeId id) { return interleaves_planes(graph, graph.nodes[id]); });
  if (planar) shared.planar_inputs.insert(tensor);

  Port port{tensor,
            shared.add_value(tensor, planar ? shape[planar_row_axis] : shared.preferred_rows[tensor])};
  Value& value = shared.program.values[port.value];
  if (streams && value.rows > 1 && !readers.empty()) {
    port.row_axis = planar ? planar_row_axis : first_long_axis(shape);
    if (planar) value.tensor.reset();
    shared.add_task({.name = value.name, .output = port.value});
  } else {
    value.contiguous = true;
    if (planar) value.planes = shape[1];
  }
  return port;
}

void lower_node(Builder::Shared& shared, NodeId id) {
  Builder builder(shared, id);
  std::visit([&](const auto& op) { lower_op(builder, op); }, builder.node.op);
}

void lower_on_cpu(Builder::Shared& shared, NodeId id) {
  const auto npu = std::exchange(shared.lookup.npu, nullptr);
  lower_node(shared, id);
  shared.lookup.npu = npu;
}

// The NPU could move floats, but the CPU makes and reads them.
void lower_beside_npu(Builder::Shared& shared, NodeId id, bool offers_fold) {
  const Node& node = shared.graph.nodes[id];
  if (element_bytes(shared.graph.output(node).type) > 2) return lower_on_cpu(shared, id);
  lower_node(shared, id);
  if (!offers_fold || !is_one_of<Pool, Mean>(node.op)) return;
  const Program& program = shared.program;
  const Value& output = program.values[shared.value_of(node.outputs[0])];
  const Task& task = program.tasks[output.makers[0]];
  if (task.runs_on_npu() && output.rows == 1 && program.values[task.inputs[0].value].rows > 1 &&
      (std::holds_alternative<Mean>(node.op) || shared.graph.output(node).shape[2] == 1))
    lower_on_cpu(shared, id);
}

Port lower_output(Builder::Shared& shared, TensorId tensor, bool separate) {
  const Program& program = shared.program;
  ValueId id = shared.value_of(tensor);
  const bool is_shared = program.values[id].constant ||
                         std::ranges::count(program.inputs, id, &Port::value) > 0 ||
                         std::ranges::count(program.outputs, id, &Port::value) > 0;
  if (separate && is_shared) id = shared.add_copy(id, tensor);
  shared.program.values[id].contiguous = true;
  return {tensor, id};
}

void offer_strips(Builder::Shared& shared, const StripedRegion& region) {
  Program& program = shared.program;
  const ValueId result = shared.value_of(region.result);
  if (program.values[result].rows != natural_rows(shared.graph.tensors[region.result].shape)) return;
  for (size_t index = 0; index < region.nodes.size(); ++index) {
    const int first_task = program.tasks.size();
    lower_node(shared, region.nodes[index]);
    for (int added = first_task; added < program.tasks.size(); ++added) {
      Task& task = program.tasks[TaskId{added}];
      task.nodes = {region.originals[index]};
      task.recomputes = region.recomputes;
      task.is_slice = !region.recomputes;
      if (task.output == result) continue;
      program.values[task.output].serves = result;
      program.values[task.output].tensor.reset();
    }
  }
}

// It comes last, since kernels that are made of others have already priced those.
void scale_cycles(Program& program, double scale) {
  const auto scaled = [scale](int64_t cycles) { return std::llround(static_cast<double>(cycles) * scale); };
  program.prices.instruction_cycles *= scale;
  program.prices.step_wait_cycles = scaled(program.prices.step_wait_cycles);
  for (Task& task : program.tasks) {
    if (task.runs_on_npu()) continue;
    for (Kernel& kernel : task.kernels) {
      kernel.work = [scaled, unscaled = std::move(kernel.work)](CallShape call) {
        Work work = unscaled(call);
        work.cycles = scaled(work.cycles);
        return work;
      };
    }
  }
}

}  // namespace

Program lower(const Graph& graph, const Target& target, const LowerOptions& options,
              const Functions& functions) {
  // A streamed row is gone before the second strip could read it.
  const bool stripes = options.recompute && options.column_tiles && !options.stream_inputs;
  Graph extended = graph;
  std::vector<StripedRegion> regions = stripes ? add_striped_regions(extended) : std::vector<StripedRegion>();
  std::ranges::move(add_sliced_layers(extended, graph.nodes.size(), options.weight_slice_bytes),
                    std::back_inserter(regions));

  Builder::Shared shared{.graph = extended,
                         .lookup = lookup_for(target, options),
                         .preferred_rows = preferred_rows(extended),
                         .values = IdVector<TensorId, std::optional<ValueId>>(extended.tensors.size()),
                         .functions = functions,
                         .sharers = options.updatable ? std::set<NodeId>() : find_sharers(graph)};
  Program& program = shared.program;
  program.calling_convention = calling_convention();
  program.prices = shared.lookup.prices;
  program.npu = target.npu;
  const IdVector<TensorId, std::vector<NodeId>> readers = find_readers(graph);
  for (const TensorId tensor : graph.inputs) {
    program.inputs.push_back(lower_input(shared, tensor, readers[tensor], options.stream_inputs));
    const auto is_custom = [&](NodeId id) { return std::holds_alternative<Custom>(graph.nodes[id].op); };
    if (target.npu && std::ranges::none_of(readers[tensor], is_custom))
      stage_input(shared, program.inputs.back(), options);
  }
  program.pace = pace_of(shared, target, options);
  open_states(shared);
  SentOutputs sent(graph.outputs.size());
  // An NPU has no kernels for histories, and moves states as it does anything else.
  const Histories histories(graph);
  if (target.npu) {
    for (const NodeId id : graph.nodes.ids()) {
      lower_beside_npu(shared, id, !options.cpu_is_tflm);
      if (options.stream_outputs) send_outputs(shared, graph.nodes[id], sent);
    }
  } else {
    for (const NodeId id : histories.order()) {
      if (!histories.lower(shared, id)) lower_node(shared, id);
      if (options.stream_outputs) send_outputs(shared, graph.nodes[id], sent);
    }
  }
  for (size_t index = 0; index < sent.size(); ++index) {
    const std::optional<Port>& port = sent[index];
    program.outputs.push_back(port ? *port
                                   : lower_output(shared, graph.outputs[index], options.separate_outputs));
  }
  if (!target.npu) histories.settle(shared);

  if (options.fuse) offer_fusions(shared, options.recompute);
  if (options.recompute) offer_remakes(shared);
  for (const StripedRegion& region : regions) offer_strips(shared, region);
  close_states(shared, options.separate_outputs);
  if (target.npu) tune_for_npu(program, options);
  if (target.cycle_scale != 1) scale_cycles(program, target.cycle_scale);
  return std::move(program);
}

}  // namespace snugc
