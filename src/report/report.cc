#include "report/report.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/text.h"
#include "emit/footprint.h"
#include "emit/parts.h"
#include "ethos/npu.h"
#include "ops/ops.h"
#include "ops/turns.h"
#include "plan/pace.h"
#include "plan/traffic.h"
#include "report/explain.h"
#include "report/table.h"

namespace snugc {
namespace {

std::vector<PortReport> port_reports(const Module& module, const std::vector<Port>& ports) {
  std::vector<PortReport> reports;
  reports.reserve(ports.size());
  for (const Port& port : ports) {
    reports.push_back(
        {module.graph.tensors[port.tensor], port.row_axis, port.row_axis ? module.program.rows_of(port) : 0});
  }
  return reports;
}

std::vector<MemoryReport> memory_reports(const Module& module) {
  const Plan& plan = module.plan;
  const Traffic traffic = traffic_of(module.program, plan);
  std::vector<MemoryId> ids = writable_memories(plan);
  ids.push_back(constant_memory);
  std::vector<MemoryReport> reports;
  for (const MemoryId id : ids) {
    const Memory& memory = plan.memories[id];
    const bool writable = id != constant_memory;
    reports.push_back({memory.name, writable, memory.bytes,
                       writable ? std::ranges::max(live_bytes(plan.buffers, id)) : memory.bytes,
                       id == state_memory(module.program, plan) ? persistent_bytes(module.program) : 0,
                       traffic.memories[id].read_bytes, traffic.memories[id].written_bytes,
                       traffic.memories[id].cycles, memory.spec.size_bytes});
  }
  return reports;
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

std::string why_not_npu(const Module& module, const Task& task, const Kernel& kernel) {
  if (!kernel.why_not_npu.empty()) return kernel.why_not_npu;
  const Program& program = module.program;
  const ValueId result = program.values[task.output].serves.value_or(task.output);
  if (program.tasks[program.values[result].makers.at(0)].runs_on_npu())
    return "the CPU folds it a row at a time, which takes less RAM";
  const Node& node = module.graph.nodes[task.nodes.back()];
  const DType from = module.graph.input(node).type, to = module.graph.output(node).type;
  return fmt::format("snugc has no NPU form of it for {}",
                     name_of(element_bytes(from) > element_bytes(to) ? from : to));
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
  report.runs_on_npu = task.runs_on_npu();
  if (module.program.npu && !task.runs_on_npu()) report.why_not_npu = why_not_npu(module, task, *kernel);
  report.scratch_bytes = std::max(report.scratch_bytes, kernel->scratch_bytes + task.state_bytes);
  report.constants_bytes += kernel->weights.size_bytes();
  const int64_t cycles = module.plan.bindings[id].value().cycles;
  report.cycles += cycles;
  // A portable driver may have a tuned loop.
  const auto is_c = [](const Source* source) { return source->assembly.empty(); };
  if (kernel->advice.empty() || !std::ranges::all_of(with_all_needs({kernel->source}), is_c)) return;
  report.fallback_cycles += cycles;
  report.advice = kernel->advice;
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

void add_cascade_bytes(const Module& module, MemoryId memory, std::vector<CascadeReport>& reports) {
  std::vector<int64_t> live = live_bytes(module.plan.buffers, memory);
  live.resize(std::max(live.size(), all_steps(module.plan).size() + 1));
  IdVector<ValueId, std::vector<const Buffer*>> buffers(module.program.values.size());
  for (const Buffer& buffer : module.plan.buffers) {
    if (buffer.memory == memory) buffers[buffer.value].push_back(&buffer);
  }
  Range times = {1, 1};
  for (size_t index = 0; index < reports.size(); ++index) {
    const Cascade& cascade = module.plan.cascades[index];
    times = {times.end, times.end + std::ssize(cascade.steps)};
    const int64_t peak_time =
        std::max_element(live.begin() + times.first, live.begin() + times.end) - live.begin();
    std::set<ValueId> touched;
    for (const TaskId task : cascade.tasks) {
      touched.insert(module.program.tasks[task].output);
      for (const Operand& input : module.program.tasks[task].inputs) touched.insert(input.value);
    }
    int64_t own_bytes = 0;
    for (const ValueId value : touched) {
      for (const Buffer* buffer : buffers[value])
        own_bytes += buffer->times.contains(peak_time) ? buffer->bytes : 0;
    }
    reports[index].own_bytes.push_back(own_bytes);
    reports[index].non_local_bytes.push_back(live[peak_time] - own_bytes);
  }
}

std::vector<CascadeReport> cascade_reports(const Module& module,
                                           const std::vector<OperatorReport>& operators) {
  std::vector<CascadeReport> reports;
  for (const Cascade& cascade : module.plan.cascades) {
    CascadeReport report{.steps = std::ssize(cascade.steps),
                         .ends_because = explain_cascade_end(module, reports.size())};
    for (const TaskId task : cascade.tasks) report.cycles += module.plan.bindings[task].value().cycles;
    reports.push_back(std::move(report));
  }
  for (const MemoryId memory : writable_memories(module.plan)) add_cascade_bytes(module, memory, reports);
  for (int index = 0; index < std::ssize(operators); ++index) {
    if (operators[index].cascade) reports[operators[index].cascade.value()].operators.push_back(index);
  }
  return reports;
}

// The one that overflows, or else the nearest that is used.
MemoryId memory_to_explain(const Plan& plan) {
  const std::vector<MemoryId> memories = writable_memories(plan);
  for (const MemoryId id : memories) {
    if (overflows(plan.memories[id])) return id;
  }
  const auto used = std::ranges::find_if(memories, [&](MemoryId id) { return plan.memories[id].bytes > 0; });
  return used == memories.end() ? arena_memory : *used;
}

// A plan for the least RAM reads slow constants again for each band.
std::optional<std::string> idle_memory_note(const Report& report) {
  const MemoryReport &nearest = report.memories.front(), &constants = report.memories.back();
  const int64_t idle_bytes = nearest.size_bytes.value_or(0) - nearest.bytes;
  if (idle_bytes < nearest.bytes || constants.read_bytes <= constants.bytes) return std::nullopt;
  const double share = static_cast<double>(constants.wait_cycles) /
                       static_cast<double>(report.estimated_cycles) *
                       (1 - static_cast<double>(constants.bytes) / static_cast<double>(constants.read_bytes));
  if (share < 0.08) return std::nullopt;
  return fmt::format(
      "{:.0f}% of the time goes in reading {} again, while {} bytes of {} are idle. --optimize speed uses "
      "them.",
      100 * share, constants.name, with_commas(idle_bytes), nearest.name);
}

// Operators of one type count together, since a model repeats its blocks.
void add_fallback_notes(Report& report) {
  constexpr int64_t least_noted_cycles = 1000;  // below that, the time is mostly the call's
  std::map<std::pair<std::string, std::string_view>, std::vector<int>> kinds;
  for (int index = 0; index < std::ssize(report.operators); ++index) {
    const OperatorReport& op = report.operators[index];
    if (op.fallback_cycles > 0) kinds[{op.type, op.advice}].push_back(index);
  }
  for (auto& [kind, numbers] : kinds) {
    const auto cycles_of = [&](int number) { return report.operators[number].fallback_cycles; };
    const int64_t cycles =
        std::transform_reduce(numbers.begin(), numbers.end(), int64_t{0}, std::plus(), cycles_of);
    if (10 * cycles <= report.estimated_cycles || cycles < least_noted_cycles) continue;
    const int worst = std::ranges::max(numbers, {}, cycles_of);
    report.notes.push_back(fmt::format(
        "{}% of the time goes in {} on a general kernel (operator {}, '{}'{}). {}.",
        100 * cycles / report.estimated_cycles, kind.first, worst, shortened(report.operators[worst].name),
        numbers.size() > 1 ? fmt::format(", and {} more", numbers.size() - 1) : "", kind.second));
  }
}

void add_npu(const Module& module, Report& report) {
  const Plan& plan = module.plan;
  NpuReport npu{module.program.npu->name, module.program.npu->memory_mode, std::ssize(plan.payloads)};
  for (const Payload& payload : plan.payloads) {
    npu.command_bytes += payload.bytes.size();
    npu.has_untried_tiles |= payload.has_untried_tiles;
  }
  std::set<int64_t> counted;
  for (const TaskId id : running_tasks(plan)) {
    if (!module.program.tasks[id].runs_on_npu()) continue;
    const int64_t bytes = kernel_of(module.program, plan, id)->weights.size_bytes();
    if (bytes > 0 && counted.insert(plan.bindings[id].value().weights_offset_bytes).second)
      npu.weight_bytes += bytes;
  }
  report.notes.push_back(fmt::format("The {} is simulated, never run on hardware.", npu.name));
  if (npu.has_untried_tiles)
    report.notes.emplace_back(
        "The plan lays rows in two tiles in a way that Vela never does. --disable free-tiles does without, "
        "in more RAM.");
  report.npu = std::move(npu);
}

PaceReport pace_report(const Module& module, const Pace& pace) {
  PaceReport report{.input = static_cast<int>(paced_input(module)),
                    .line_rate_hz = module.target.clock_hz.value() / pace.row_cycles,
                    .headroom_percent = pace.headroom_percent,
                    .latency_cycles = latency_cycles(module.program, module.plan)};
  std::vector<Buffer> buffers = module.plan.buffers;
  std::erase_if(buffers, [&](const Buffer& buffer) { return buffer.value != pace.value; });
  for (const Buffer& buffer : buffers) report.used_rows += buffer.rows.size();
  report.fifo_bytes = std::ranges::max(live_bytes(buffers, buffers.at(0).memory));
  return report;
}

}  // namespace

std::vector<std::pair<std::string, int64_t>> Report::cycles_by_type() const {
  std::map<std::string, int64_t> totals;
  for (const OperatorReport& op : operators) {
    if (op.cycles > 0) totals[op.type] += op.cycles;
  }
  std::vector<std::pair<std::string, int64_t>> ranked(totals.begin(), totals.end());
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return -entry.second; });
  return ranked;
}

int64_t Report::ram_bytes() const {
  int64_t bytes = 0;
  for (const MemoryReport& memory : memories) bytes += memory.writable ? memory.bytes : 0;
  return bytes;
}

Report make_report(const Module& module, const Graph& imported, int64_t layerwise_bytes) {
  Report report{.name = module.name,
                .target = module.target.name,
                .clock_hz = module.target.clock_hz,
                .inputs = port_reports(module, module.program.inputs),
                .outputs = port_reports(module, module.program.outputs),
                .memories = memory_reports(module),
                .copies = std::ssize(module.plan.copies),
                .footprint = footprint_of(module),
                .layerwise_bytes = layerwise_bytes,
                .executed_macs = executed_macs(module.program, module.plan),
                .estimated_cycles = total_cycles(module.plan),
                .operators = operator_reports(module, imported),
                .peak = explain_peak(module, memory_to_explain(module.plan))};
  report.flash_bytes = flash_bytes(module, report.footprint);
  report.window = imported.window;
  report.notes = imported.notes;
  if (has_uncounted_loop(imported))
    report.notes.emplace_back(
        "How often a loop turns is not known in advance. Work and time count one turn of it.");
  if (module.program.pace) report.pace = pace_report(module, *module.program.pace);
  std::ranges::move(advice_on_float_ports(module, memory_to_explain(module.plan)),
                    std::back_inserter(report.notes));
  add_fallback_notes(report);
  if (module.program.npu) add_npu(module, report);
  if (const std::optional<std::string> note = idle_memory_note(report)) report.notes.push_back(*note);
  for (const Copy& copy : module.plan.copies)
    report.copied_bytes += kernel_of(module.program, module.plan, copy.task)->weights.size_bytes();
  report.cascades = cascade_reports(module, report.operators);
  for (const OperatorReport& op : report.operators) report.macs += op.macs;
  for (const PlacedConstant& constant : module.plan.constants) {
    int64_t end_bytes = 0;
    const auto add_native = [&](int64_t until_bytes) {
      if (until_bytes > end_bytes)
        report.constants.push_back(
            {constant.name, constant.offset_bytes + end_bytes, until_bytes - end_bytes});
    };
    for (const WeightPart& part : constant.parts) {
      add_native(part.offset_bytes);
      report.constants.push_back(
          {part.name, constant.offset_bytes + part.offset_bytes, part.bytes, part.layout, part.shape});
      end_bytes = part.offset_bytes + part.bytes;
    }
    add_native(constant.content.size_bytes());
  }
  return report;
}

}  // namespace snugc
