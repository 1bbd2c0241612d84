// The schedule as constant data, so that flash does not grow with unrolled calls.
#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "emit/parts.h"

namespace snugc {
namespace {

struct StepTypes {
  UnsignedType task, row, offset;

  // The fields are declared widest first, so that only the end has padding.
  int64_t bytes() const {
    return round_up(task.bytes + 2 * row.bytes + offset.bytes,
                    std::max({task.bytes, row.bytes, offset.bytes}));
  }
};

StepTypes step_types(const Module& module) {
  const std::vector<TaskId> tasks = cpu_tasks(module.program, module.plan);
  int64_t most_rows = std::ssize(module.plan.payloads);
  for (const TaskId task : tasks)
    most_rows = std::max(most_rows, module.program.rows_of(module.program.tasks[task]));
  return {unsigned_type_for(std::ssize(tasks)), unsigned_type_for(most_rows), offset_type(module)};
}

// A view of a value as a snug_rows.
std::string rows_initializer(const Module& module, ValueId id, int64_t row_bytes) {
  const Storage& storage = module.plan.storage[id].value();
  Fields fields;
  if (storage.banding.count() == 1) {
    // Only a table that is read as one row can be larger.
    fields = {{"start", storage.band_offsets_bytes[0]},
              {"row_bytes", row_bytes <= UINT32_MAX ? row_bytes : 0}};
  } else {
    const int64_t ratio = module.program.values[id].row_bytes / row_bytes;
    fields = {{"bands", fmt::format("bands{}", index_of(id))},
              {"row_bytes", row_bytes},
              {"band_rows", storage.banding.band_rows * ratio}};
    if (storage.banding.skew_rows > 0) fields.push_back({"skew_rows", storage.banding.skew_rows * ratio});
  }
  if (storage.memory != arena_memory) fields.push_back({"memory", index_of(storage.memory)});
  return initializer(fields);
}

std::string band_table(const Module& module, ValueId id) {
  const Storage& storage = module.plan.storage[id].value();
  if (storage.banding.count() == 1) return "";
  std::vector<std::string> offsets;
  offsets.reserve(storage.band_offsets_bytes.size());
  for (const int64_t offset : storage.band_offsets_bytes) offsets.push_back(std::to_string(offset));
  return fmt::format("static const snug_offset bands{}[] = {{\n{}}};\n", index_of(id), wrapped(offsets));
}

// What the NPU makes and the CPU reads.
std::set<ValueId> handed_over(const Module& module) {
  std::set<ValueId> values;
  for (const TaskId id : cpu_tasks(module.program, module.plan)) {
    for (const Operand& input : module.program.tasks[id].inputs) {
      for (const TaskId maker : module.program.values[input.value].makers) {
        if (module.plan.bindings[maker] && module.program.tasks[maker].runs_on_npu())
          values.insert(input.value);
      }
    }
  }
  return values;
}

std::string task_tables(const Module& module, TaskId id, size_t number) {
  const Task& task = module.program.tasks[id];
  const Kernel* kernel = kernel_of(module.program, module.plan, id);
  std::string code = band_table(module, task.output);
  if (kernel) {
    append(code, "static const snug_rows inputs{}[] = {{\n", number);
    for (const Operand& input : task.inputs)
      append(code, "    {},\n", rows_initializer(module, input.value, input.row_bytes));
    append(code, "}};\nstatic const {}_params params{} = {{\n{}}};\n", kernel->function, number,
           wrapped(initializers(kernel->parameters)));
  }
  return fmt::format("\n/* Task {}: \"{}\", {} */\n{}", number, comment_text(task.name),
                     kernel ? kernel->name : "streamed in", with_prefix(code, module.name));
}

bool names_memories(const Module& module) {
  return writable_memories(module.plan).size() > 1 || copies_by_cpu(module);
}

std::string task_list(const Module& module, const std::vector<TaskId>& tasks) {
  const Plan& plan = module.plan;
  std::string code = fmt::format(R"(
static const struct task {{
  const snug_rows *inputs;
  snug_rows output;
  uint32_t fold; /* this many of the task's rows go into each row of its output */
  size_t weights, state;
{}}} tasks[] = {{
)",
                                 names_memories(module) ? "  uint8_t weights_memory, work_memory;\n" : "");
  for (size_t number = 0; number < tasks.size(); ++number) {
    const Task& task = module.program.tasks[tasks[number]];
    const Binding& binding = plan.bindings[tasks[number]].value();
    const std::string memories =
        fmt::format(", {}, {}", index_of(binding.copy ? arena_memory : constant_memory),
                    index_of(work_memory(module, tasks[number])));
    append(code, "    {{{}, {}, {}, {}, {}{}}},\n",
           task.receives_input() ? "NULL" : fmt::format("inputs{}", number),
           rows_initializer(module, task.output, module.program.values[task.output].row_bytes), task.fold,
           binding.copy ? plan.copies[*binding.copy].offset_bytes : binding.weights_offset_bytes,
           binding.state_offset_bytes, names_memories(module) ? memories : "");
  }
  return code + "};\n";
}

std::string copy_list(const Module& module) {
  const Plan& plan = module.plan;
  if (!copies_by_cpu(module)) return "";
  std::vector<std::string> entries;
  entries.reserve(plan.copies.size());
  for (const Copy& copy : plan.copies) {
    entries.push_back(fmt::format("{{{}, {}, {}, {}, {}}}", copy.start_step, copy.wait_step,
                                  plan.bindings[copy.task].value().weights_offset_bytes, copy.offset_bytes,
                                  kernel_of(module.program, plan, copy.task)->weights.size_bytes()));
  }
  return fmt::format(R"(
/* Weights that are brought near. Each copy is started, and waited for, just before these steps. */
static const struct copy {{
  uint32_t start_step, wait_step;
  size_t source, destination, bytes;
}} copies[] = {{
{}}};
)",
                     wrapped(entries));
}

std::string step_list(const Module& module, const std::vector<TaskId>& tasks) {
  IdVector<TaskId, int> numbers(module.program.tasks.size());
  for (int number = 0; number < std::ssize(tasks); ++number) numbers[tasks[number]] = number;

  const StepTypes types = step_types(module);
  std::array<std::pair<UnsignedType, const char*>, 4> fields = {
      {{types.task, "task"}, {types.row, "first_row"}, {types.row, "row_count"}, {types.offset, "scratch"}}};
  std::array<int, 4> order = {0, 1, 2, 3};
  std::ranges::stable_sort(order, {}, [&](int field) { return -fields[field].first.bytes; });

  std::string code = "\nstatic const struct step {\n";
  for (const int field : order) append(code, "  {} {};\n", fields[field].first.name, fields[field].second);
  code += "} steps[] = {\n";
  const std::vector<Payload>& payloads = module.plan.payloads;
  int64_t step_index = 0, payload = 0;
  for (size_t index = 0; index < module.plan.cascades.size(); ++index) {
    std::vector<std::string> entries;
    for (const Step& step : module.plan.cascades[index].steps) {
      std::array<int64_t, 4> values = {numbers[step.task], step.rows.first, step.rows.size(),
                                       step.scratch_offset_bytes};
      const bool starts_payload =
          payload < std::ssize(payloads) && payloads[payload].steps.first == step_index;
      ++step_index;
      if (starts_payload) values = {std::ssize(tasks), payload++, 0, 0};
      if (!starts_payload && module.program.tasks[step.task].runs_on_npu()) continue;
      entries.push_back(fmt::format("{{{}, {}, {}, {}}}", values[order[0]], values[order[1]],
                                    values[order[2]], values[order[3]]));
    }
    if (!entries.empty()) append(code, "    /* cascade {} */\n{}", index, wrapped(entries));
  }
  return code + "};\n";
}

// Of the objects that a parameter points to.
int64_t pointee_bytes(const Parameter& parameter, const std::function<int64_t(const std::string&)>& size_of) {
  const auto* items = std::get_if<Parameter::List>(&parameter.value);
  int64_t bytes = parameter.pointee.empty()
                      ? 0
                      : round_up((items ? std::ssize(*items) : 1) * size_of(parameter.pointee), word_bytes);
  if (items) {
    for (const Parameter& item : *items) bytes += pointee_bytes(item, size_of);
  } else if (const auto* fields = std::get_if<Fields>(&parameter.value)) {
    for (const Field& field : *fields) bytes += pointee_bytes(field.value, size_of);
  }
  return bytes;
}

}  // namespace

UnsignedType offset_type(const Module& module) {
  int64_t most_bytes = 0;
  for (const MemoryId id : writable_memories(module.plan))
    most_bytes = std::max(most_bytes, module.plan.memories[id].bytes);
  return unsigned_type_for(most_bytes);
}

std::string schedule_tables(const Module& module) {
  if (module.plan.cascades.empty()) return "";
  const std::vector<TaskId> tasks = cpu_tasks(module.program, module.plan);
  std::string text;
  for (const ValueId id : handed_over(module)) text += with_prefix(band_table(module, id), module.name);
  for (size_t number = 0; number < tasks.size(); ++number) text += task_tables(module, tasks[number], number);
  return text + with_prefix((tasks.empty() ? "" : task_list(module, tasks)) + payload_list(module) +
                                step_list(module, tasks) + copy_list(module),
                            module.name);
}

int64_t step_count(const Module& module) {
  int64_t count = std::ssize(all_steps(module.plan));
  for (const Payload& payload : module.plan.payloads) count -= payload.steps.size() - 1;
  return count;
}

int64_t schedule_bytes(const Module& module, const std::function<int64_t(const std::string&)>& size_of) {
  const Plan& plan = module.plan;
  const int64_t address_bytes = size_of("size_t"), rows_bytes = size_of("snug_rows");
  const int64_t task_bytes = rows_bytes + address_bytes * (names_memories(module) ? 5 : 4);
  const StepTypes types = step_types(module);
  const auto bands_bytes = [&](ValueId id) {
    const int64_t bands = plan.storage[id].value().banding.count();
    return bands > 1 ? round_up(bands * types.offset.bytes, address_bytes) : 0;
  };
  int64_t bytes =
      (copies_by_cpu(module) ? std::ssize(plan.copies) * (2 * word_bytes + 3 * address_bytes) : 0) +
      std::ssize(plan.payloads) * 2 * word_bytes +
      round_up(step_count(module) * types.bytes(), address_bytes);
  for (const ValueId id : handed_over(module)) bytes += bands_bytes(id);
  for (const TaskId id : cpu_tasks(module.program, plan)) {
    const Task& task = module.program.tasks[id];
    bytes += task_bytes + bands_bytes(task.output);
    if (const Kernel* kernel = kernel_of(module.program, plan, id)) {
      bytes += std::ssize(task.inputs) * rows_bytes +
               round_up(size_of(kernel->function + "_params"), address_bytes);
      for (const Field& field : kernel->parameters) bytes += pointee_bytes(field.value, size_of);
    }
  }
  return bytes;
}

}  // namespace snugc
