#include "report/report.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "ops/ops.h"
#include "report/explain.h"

namespace snugc {
namespace {

std::vector<PortReport> port_reports(const Module& module, const std::vector<Port>& ports) {
  std::vector<PortReport> reports;
  reports.reserve(ports.size());
  for (const Port& port : ports) {
    reports.push_back({module.graph.tensors[port.tensor], port.row_axis,
                       port.row_axis ? module.program.values[port.value].rows : 0});
  }
  return reports;
}

// Each band counts once for each step that touches it.
std::vector<MemoryReport> memory_reports(const Module& module) {
  const Program& program = module.program;
  const Plan& plan = module.plan;
  IdVector<MemoryId, MemoryReport> reports;
  for (const Memory& memory : plan.memories) {
    reports.add({memory.name, memory.kind == Memory::Kind::arena, memory.bytes, memory.bytes});
  }
  reports[arena_memory].live_peak_bytes = std::ranges::max(live_bytes(plan.buffers));
  reports[arena_memory].persistent_bytes = persistent_bytes(program);
  for (const Cascade& cascade : plan.cascades) {
    for (const Step& step : cascade.steps) {
      const Task& task = program.tasks[step.task];
      for (const Operand& input : task.inputs) {
        reports[plan.storage[input.value].value().memory].read_bytes +=
            input.reach(step.rows).size() * input.row_bytes * program.values[input.value].planes;
      }
      MemoryReport& written = reports[plan.storage[task.output].value().memory];
      const int64_t output_bytes =
          ceil_div(step.rows.size(), task.fold) * program.values[task.output].row_bytes;
      written.written_bytes += output_bytes;
      if (step.rows.first % task.fold != 0) written.read_bytes += output_bytes;
      if (const Kernel* kernel = kernel_of(program, plan, step.task)) {
        reports[constant_memory].read_bytes += kernel->weights.size_bytes();
      }
    }
  }
  return {reports[arena_memory], reports[constant_memory]};
}

OperatorReport describe_operator(const Graph& imported, const Node& node) {
  OperatorReport report{.name = node.name,
                        .type = type_name(imported, node),
                        .output_shape = imported.output(node).shape,
                        .kernel = "folded",
                        .macs = count_macs(imported, node)};
  std::set<TensorId> tensors(node.inputs.begin(), node.inputs.end());
  tensors.insert(node.outputs.begin(), node.outputs.end());
  for (const TensorId id : tensors)
    report.io_bytes += imported.tensors[id].constant ? 0 : imported.tensors[id].size_bytes();
  return report;
}

// A task's costs go to its principal operator, so that nothing is counted twice.
void add_task(const Module& module, TaskId id, int cascade, std::vector<OperatorReport>& operators) {
  const Task& task = module.program.tasks[id];
  const Kernel* kernel = kernel_of(module.program, module.plan, id);
  if (task.nodes.empty()) return;
  const int principal = principal_operator(module, task);
  for (const NodeId node : task.nodes) {
    for (const NodeId origin : module.graph.nodes[node].origins) {
      OperatorReport& report = operators[index_of(origin)];
      if (report.cascade) continue;
      report.cascade = cascade;
      report.kernel = index_of(origin) == principal ? kernel->name : fmt::format("fused into {}", principal);
    }
  }
  OperatorReport& report = operators[principal];
  report.scratch_bytes = std::max(report.scratch_bytes, kernel->scratch_bytes + task.state_bytes);
  report.constants_bytes += kernel->weights.size_bytes();
  report.cycles += module.plan.bindings[id].value().cycles;
}

std::vector<OperatorReport> operator_reports(const Module& module, const Graph& imported) {
  std::vector<OperatorReport> operators;
  for (const Node& node : imported.nodes) operators.push_back(describe_operator(imported, node));
  for (int index = 0; index < std::ssize(module.plan.cascades); ++index) {
    const Cascade& cascade = module.plan.cascades[index];
    for (const TaskId task : cascade.tasks) add_task(module, task, index, operators);
    for (const Step& step : cascade.steps) {
      if (module.program.tasks[step.task].nodes.empty()) continue;
      OperatorReport& report = operators[principal_operator(module, module.program.tasks[step.task])];
      report.band_rows = std::max(report.band_rows, step.rows.size());
    }
  }
  // What takes no step, such as a reshape, is listed with the operator before it.
  int cascade = 0;
  for (OperatorReport& report : operators) {
    cascade = report.cascade.value_or(cascade);
    if (!module.plan.cascades.empty()) report.cascade = cascade;
  }
  return operators;
}

std::vector<CascadeReport> cascade_reports(const Module& module,
                                           const std::vector<OperatorReport>& operators) {
  const std::vector<int64_t> live = live_bytes(module.plan.buffers);
  // Values that a cascade does not touch cannot change during it, so its peak and theirs coincide.
  IdVector<ValueId, std::vector<const Buffer*>> buffers(module.program.values.size());
  for (const Buffer& buffer : module.plan.buffers) buffers[buffer.value].push_back(&buffer);

  std::vector<CascadeReport> reports;
  Range times = {1, 1};
  for (const Cascade& cascade : module.plan.cascades) {
    times = {times.end, times.end + std::ssize(cascade.steps)};
    const auto live_at = [&](int64_t time) { return time < std::ssize(live) ? live[time] : 0; };
    int64_t peak_time = times.first;
    for (int64_t time = times.first; time < times.end; ++time) {
      if (live_at(time) > live_at(peak_time)) peak_time = time;
    }
    CascadeReport report{.steps = times.size(), .ends_because = explain_cascade_end(module, reports.size())};
    std::set<ValueId> touched;
    for (const TaskId task : cascade.tasks) {
      report.cycles += module.plan.bindings[task].value().cycles;
      touched.insert(module.program.tasks[task].output);
      for (const Operand& input : module.program.tasks[task].inputs) touched.insert(input.value);
    }
    for (const ValueId value : touched) {
      for (const Buffer* buffer : buffers[value])
        report.own_bytes += buffer->times.contains(peak_time) ? buffer->bytes : 0;
    }
    report.non_local_bytes = live_at(peak_time) - report.own_bytes;
    reports.push_back(std::move(report));
  }
  for (int index = 0; index < std::ssize(operators); ++index) {
    if (operators[index].cascade) reports[*operators[index].cascade].operators.push_back(index);
  }
  return reports;
}

}  // namespace

Report make_report(const Module& module, const Graph& imported, int64_t layerwise_bytes) {
  Report report{.name = module.name,
                .target = module.target.name,
                .inputs = port_reports(module, module.program.inputs),
                .outputs = port_reports(module, module.program.outputs),
                .memories = memory_reports(module),
                .table_bytes = table_bytes(module),
                .layerwise_bytes = layerwise_bytes,
                .executed_macs = executed_macs(module.program, module.plan),
                .estimated_cycles = total_cycles(module.plan),
                .operators = operator_reports(module, imported),
                .peak = explain_peak(module)};
  report.cascades = cascade_reports(module, report.operators);
  for (const OperatorReport& op : report.operators) report.macs += op.macs;
  for (const PlacedConstant& constant : module.plan.constants) {
    report.constants.push_back({constant.name, constant.offset_bytes, constant.content.size_bytes()});
  }
  return report;
}

}  // namespace snugc
