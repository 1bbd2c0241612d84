#include "report/explain.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "ops/ends.h"
#include "ops/ops.h"
#include "report/table.h"

namespace snugc {
namespace {

std::string describe(const Module& module, const Task& task) {
  if (task.sends_output) return "write_row";
  if (task.nodes.empty()) return "the copy of an output or a state";
  return fmt::format("operator {} ({})", principal_operator(module, task),
                     type_name(module.graph, module.graph.nodes[task.nodes.back()]));
}

bool has_port(const std::vector<Port>& ports, ValueId value) {
  return std::ranges::find(ports, value, &Port::value) != ports.end();
}

// Whether the first row of the task already needs the last row of a value that has several.
bool needs_every_row(const Program& program, const Operand& operand) {
  const Value& value = program.values[operand.value];
  return !value.constant && value.rows > 1 && rows_read(operand, value, {0, 1}).end == value.rows;
}

std::vector<const Task*> readers_of(const Module& module, ValueId value) {
  std::vector<const Task*> readers;
  for (const TaskId id : running_tasks(module.plan)) {
    const Task& task = module.program.tasks[id];
    if (std::ranges::find(task.inputs, value, &Operand::value) != task.inputs.end()) readers.push_back(&task);
  }
  return readers;
}

const Task* reader_of_every_row(const Module& module, ValueId value) {
  for (const Task* task : readers_of(module, value)) {
    for (const Operand& input : task->inputs) {
      if (input.value == value && needs_every_row(module.program, input)) return task;
    }
  }
  return nullptr;
}

// Over the planes of an output.
bool spreads_rows(const Module& module, const Task& task) {
  return task.fold > 1 && std::holds_alternative<Transpose>(module.graph.nodes[task.nodes.at(0)].op);
}

std::optional<std::string> advice_on(const Module& module, ValueId id, const PeakPart& part) {
  const Value& value = module.program.values[id];
  const std::string subject =
      fmt::format("'{}' takes {} bytes", shortened(part.name), with_commas(part.bytes));
  if (module.program.is_paced(id))
    return fmt::format("{} as a FIFO. It shrinks with the line rate, and with a faster clock.", subject);
  if (part.role == "output" && module.program.tasks[value.makers[0]].sends_output) return std::nullopt;
  if (module.program.npu && (part.role == "input" || part.role == "output")) {
    if (value.rows == 1) return std::nullopt;
    if (part.role == "output")
      return fmt::format("The output {}. --stream-output hands it over row by row.", subject);
    return fmt::format("The input {}. --stream-input takes it row by row.", subject);
  }
  if (part.role == "input") {
    return fmt::format("The input {}. {}--external-io leaves it in a buffer of yours.", subject,
                       value.rows > 1 ? "--stream-input takes it row by row, and " : "");
  }
  if (part.role == "output") {
    const bool has_rows = value.rows > 1 || spreads_rows(module, module.program.tasks[value.makers[0]]);
    return fmt::format("The output {}. {}--external-io writes it to a buffer of yours.", subject,
                       has_rows ? "--stream-output hands it over row by row, and " : "");
  }
  if (part.role == "scratch" || part.role == "state" || part.role == "weights") return std::nullopt;
  if (const Task* reader = reader_of_every_row(module, id)) {
    return fmt::format(
        "{}, since {} needs its last row first. Do that on a smaller tensor, or outside the model.", subject,
        describe(module, *reader));
  }
  const std::vector<const Task*> readers = readers_of(module, id);
  if (readers.size() > 1) {
    return fmt::format(
        "{} while it waits for {}. A shorter skip connection, or fewer channels on it, would shrink it.",
        subject, describe(module, *readers.back()));
  }
  if (part.role == "rows" && !readers.empty()) {
    return fmt::format(
        "{} as the window of {}. It shrinks with the width, the channels and the kernel's height.", subject,
        describe(module, *readers[0]));
  }
  return std::nullopt;
}

std::string role_of(const Module& module, ValueId id, Buffer::Kind kind, int64_t rows) {
  if (kind == Buffer::Kind::weights) return "weights";
  if (kind != Buffer::Kind::rows) return kind == Buffer::Kind::scratch ? "scratch" : "state";
  if (module.program.values[id].state) return "state";
  if (module.program.values[id].makers.empty()) return "input";
  if (has_port(module.program.outputs, id)) return "output";
  return rows == module.program.values[id].rows ? "whole" : "rows";
}

const Step* step_at(const Plan& plan, int64_t time) {
  for (const Cascade& cascade : plan.cascades) {
    if (time >= 1 && time <= std::ssize(cascade.steps)) return &cascade.steps[time - 1];
    time -= std::ssize(cascade.steps);
  }
  return nullptr;
}

}  // namespace

PeakReport explain_peak(const Module& module, MemoryId memory) {
  const std::vector<int64_t> live = live_bytes(module.plan.buffers, memory);
  const int64_t time = std::ranges::max_element(live) - live.begin();
  PeakReport peak{.memory = module.plan.memories[memory].name, .bytes = live[time]};
  if (const Step* step = step_at(module.plan, time);
      step && !module.program.tasks[step->task].nodes.empty()) {
    peak.running_operator = principal_operator(module, module.program.tasks[step->task]);
  }

  std::map<std::pair<ValueId, Buffer::Kind>, PeakPart> by_value;
  for (const Buffer& buffer : module.plan.buffers) {
    if (buffer.memory != memory || !buffer.times.contains(time)) continue;
    PeakPart& part = by_value[{buffer.value, buffer.kind}];
    part.bytes += buffer.bytes;
    if (buffer.kind == Buffer::Kind::rows) part.rows += buffer.rows.size();
  }
  std::vector<std::pair<std::pair<ValueId, Buffer::Kind>, PeakPart>> parts(by_value.begin(), by_value.end());
  std::ranges::stable_sort(parts, {}, [](const auto& entry) { return -entry.second.bytes; });
  for (auto& [key, part] : parts) {
    part.name = module.program.values[key.first].name;
    part.all_rows = module.program.values[key.first].rows;
    part.role = role_of(module, key.first, key.second, part.rows);
    const bool matters = peak.advice.empty() || part.bytes * 5 >= peak.bytes;
    const std::optional<std::string> advice = matters ? advice_on(module, key.first, part) : std::nullopt;
    if (advice && std::ranges::count(peak.advice, *advice) == 0) peak.advice.push_back(*advice);
    peak.parts.push_back(std::move(part));
  }
  return peak;
}

std::vector<std::string> advice_on_float_ports(const Module& module, MemoryId memory) {
  const Graph& graph = module.graph;
  const std::vector<int64_t> live = live_bytes(module.plan.buffers, memory);
  const int64_t time = std::ranges::max_element(live) - live.begin();
  std::map<ValueId, int64_t> held_bytes;
  for (const Buffer& buffer : module.plan.buffers) {
    if (buffer.memory == memory && buffer.kind == Buffer::Kind::rows && buffer.times.contains(time))
      held_bytes[buffer.value] += buffer.bytes;
  }
  std::vector<std::string> advice;
  for (const bool is_input : {true, false}) {
    int64_t bytes = 0;
    std::string flags;
    for (const Port& port : is_input ? module.program.inputs : module.program.outputs) {
      if (held_bytes[port.value] == 0 || graph.tensors[port.tensor].type != DType::float32) continue;
      const auto conversion = (is_input ? input_conversion : output_conversion)(graph, port.tensor);
      if (!conversion) continue;
      bytes += held_bytes[port.value];
      flags = fmt::format("--{}-type {}{}", is_input ? "input" : "output",
                          name_of(graph.tensors[conversion->integers].type),
                          is_input && has_channels_first(graph, port.tensor) ? " --input-layout nhwc" : "");
    }
    if (bytes == 0 || 4 * bytes < live[time]) continue;
    advice.push_back(
        fmt::format("Float {}s take {}% of the peak. With {}, they are the model's own integers.",
                    is_input ? "input" : "output", 100 * bytes / live[time], flags));
  }
  return advice;
}

std::string explain_cascade_end(const Module& module, size_t cascade) {
  const Program& program = module.program;
  if (cascade + 1 == module.plan.cascades.size()) return "the model ends";
  if (!module.plan.has_cascades) return "cascades are switched off";
  const std::vector<TaskId>& tasks = module.plan.cascades[cascade].tasks;
  const ValueId result = program.tasks[tasks.back()].output;
  if (const Task* reader = reader_of_every_row(module, result)) {
    return fmt::format("{} needs the last row first", describe(module, *reader));
  }
  if (program.tasks[tasks.back()].sends_output) return "its output is handed over";
  if (program.values[result].rows == 1) {
    const auto fold = std::ranges::find_if(tasks, [&](TaskId id) { return program.tasks[id].fold > 1; });
    if (fold == tasks.end()) return "its result has no rows to pass on";
    return fmt::format("{} sums over every row", describe(module, program.tasks[*fold]));
  }
  return fmt::format("its {}-byte result is cheaper to hold than more row buffers",
                     with_commas(program.values[result].size_bytes()));
}

}  // namespace snugc
