// The schedule as constant data, so that flash does not grow with unrolled calls.
#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "emit/byte_order.h"
#include "emit/parts.h"
#include "plan/pace.h"
#include "plan/periods.h"

namespace snugc {
namespace {

// Of the objects that a parameter points to.
int64_t pointee_bytes(const Parameter& parameter, const SizeOf& size_of) {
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

struct Column {
  const char* name;
  std::vector<int64_t> numbers;
  UnsignedType type;
};

// Writes the tables, and counts their bytes as it goes. Whatever has been written once is used again.
class Tables {
 public:
  Tables(const Module& module, const SizeOf& size_of)
      : module_(module),
        program_(module.program),
        plan_(module.plan),
        size_of_(size_of),
        address_bytes_(size_of("size_t")),
        tasks_(cpu_tasks(program_, plan_)) {
    if (plan_.cascades.empty()) return;
    for (const ValueId id : handed_over(module)) write_bands(id);
    write_tasks();
    write(payload_list(module), std::ssize(plan_.payloads) * 2 * word_bytes);
    write_steps();
    write_copies();
    if (program_.pace) write_openings();
  }

  std::string text;
  int64_t bytes = 0;

 private:
  void write(const std::string& code, int64_t more_bytes) {
    text += with_prefix(code, module_.name);
    bytes += round_up(more_bytes, address_bytes_);
  }

  void write_bands(ValueId id) {
    const Storage& storage = plan_.storage[id].value();
    std::vector<std::string> offsets(listed_bands(storage, program_.values[id].row_bytes));
    for (size_t band = 0; band < offsets.size(); ++band)
      offsets[band] = std::to_string(storage.band_offsets_bytes[band]);
    if (offsets.empty()) return;
    write(fmt::format("static const snug_offset bands{}[] = {{\n{}}};\n", index_of(id), wrapped(offsets)),
          std::ssize(offsets) * offset_type(module_).bytes);
  }

  // A view of a value as a snug_rows.
  std::string rows_initializer(ValueId id, int64_t row_bytes) const {
    const Storage& storage = plan_.storage[id].value();
    Fields fields;
    if (listed_bands(storage, program_.values[id].row_bytes) == 0) {
      // Only a table that is read as one row can be larger.
      const int64_t start = storage.band_offsets_bytes[0];
      fields = {{"start",
                 storage.memory == constant_memory ? constant_offset(module_, start) : std::to_string(start)},
                {"row_bytes", row_bytes <= UINT32_MAX ? row_bytes : 0}};
    } else {
      const int64_t ratio = program_.values[id].row_bytes / row_bytes;
      fields = {{"bands", fmt::format("bands{}", index_of(id))},
                {"row_bytes", row_bytes},
                {"band_rows", storage.banding.band_rows * ratio}};
      if (storage.banding.skew_rows > 0) fields.push_back({"skew_rows", storage.banding.skew_rows * ratio});
      if (storage.period_bands > 0) fields.push_back({"period", storage.period_bands});
    }
    if (storage.memory != arena_memory) fields.push_back({"memory", index_of(storage.memory)});
    return initializer(fields);
  }

  // These two give the address. A lone input is usually seen just as its maker sees it.
  std::string write_inputs(const Task& task, size_t number) {
    std::string views;
    for (const Operand& input : task.inputs)
      append(views, "    {},\n", rows_initializer(input.value, input.row_bytes));
    const auto [entry, is_new] = addresses_.try_emplace(views, fmt::format("inputs{}", number));
    if (is_new) {
      write(fmt::format("static const snug_rows {}[] = {{\n{}}};\n", entry->second, views),
            std::ssize(task.inputs) * size_of_("snug_rows"));
    }
    return entry->second;
  }

  std::string write_parameters(const Kernel& kernel, size_t number) {
    const std::string type = kernel.function + "_params", fields = wrapped(initializers(kernel.parameters));
    const auto [entry, is_new] = addresses_.try_emplace(type + fields, fmt::format("&params{}", number));
    if (is_new) {
      write(fmt::format("static const {} params{} = {{\n{}}};\n", type, number, fields),
            size_of_(type) + pointee_bytes(kernel.parameters, size_of_));
    }
    return entry->second;
  }

  void write_tasks() {
    if (tasks_.empty()) return;
    const bool names_memories = writable_memories(plan_).size() > 1 || copies_by_cpu(module_);
    std::string entries;
    int64_t most_fold = 1;
    for (size_t number = 0; number < tasks_.size(); ++number) {
      const Task& task = program_.tasks[tasks_[number]];
      const Binding& binding = plan_.bindings[tasks_[number]].value();
      const Kernel* kernel = kernel_of(program_, plan_, tasks_[number]);
      append(text, "\n/* Task {}: \"{}\", {} */\n", number, comment_text(task.name),
             kernel ? kernel->name : "streamed in");
      write_bands(task.output);
      const std::string inputs = kernel ? write_inputs(task, number) : "NULL";
      const std::string output = rows_initializer(task.output, program_.values[task.output].row_bytes);
      addresses_.try_emplace(fmt::format("    {},\n", output), fmt::format("&tasks[{}].output", number));
      append(entries, "    {{{}, {}, {}, {}, {}, {}",
             kernel && !task.sends_output ? write_parameters(*kernel, number) : "NULL", inputs, output,
             binding.copy ? std::to_string(plan_.copies[*binding.copy].offset_bytes)
                          : constant_offset(module_, binding.weights_offset_bytes),
             binding.state_offset_bytes, task.fold);
      if (names_memories) {
        append(entries, ", {}, {}", index_of(binding.copy ? arena_memory : constant_memory),
               index_of(work_memory(module_, tasks_[number])));
      }
      entries += "},\n";
      most_fold = std::max(most_fold, task.fold);
    }
    const UnsignedType fold = unsigned_type_for(most_fold);
    const int64_t small_bytes = round_up(offset_type(module_).bytes, fold.bytes) + fold.bytes;
    write(fmt::format(R"(
static const struct task {{
  const void *params;
  const snug_rows *inputs;
  snug_rows output;
  size_t weights;
  snug_offset state;
  {} fold; /* this many of the task's rows go into each row of its output */
{}}} tasks[{}] = {{
{}}};
)",
                      fold.name, names_memories ? "  uint8_t weights_memory, work_memory;\n" : "",
                      tasks_.size(), entries),
          std::ssize(tasks_) *
              round_up(3 * address_bytes_ + size_of_("snug_rows") + small_bytes + (names_memories ? 2 : 0),
                       address_bytes_));
  }

  // Each column has the narrowest type, and the widest come first, so that only the end has padding.
  void write_structs(const char* name, std::vector<Column> columns, std::map<size_t, std::string> headings) {
    // An NPU's plan that does not fit has no payloads, and so perhaps no steps.
    for (Column& column : columns)
      column.type = unsigned_type_for(column.numbers.empty() ? 0 : std::ranges::max(column.numbers));
    std::ranges::stable_sort(columns, {}, [](const Column& column) { return -column.type.bytes; });
    std::string code = fmt::format("static const struct {} {{\n", name);
    int64_t entry_bytes = 0;
    for (const Column& column : columns) {
      append(code, "  {} {};\n", column.type.name, column.name);
      entry_bytes += column.type.bytes;
    }
    append(code, "}} {}s[] = {{\n", name);
    const size_t count = columns[0].numbers.size();
    std::vector<std::string> entries, numbers(columns.size());
    for (size_t index = 0; index < count; ++index) {
      if (headings.contains(index)) append(code, "    /* {} */\n", headings[index]);
      std::ranges::transform(columns, numbers.begin(),
                             [&](const Column& column) { return std::to_string(column.numbers[index]); });
      entries.push_back(fmt::format("{{{}}}", join(numbers, ", ")));
      if (index + 1 == count || headings.contains(index + 1)) code += wrapped(std::exchange(entries, {}));
    }
    write(code + "};\n", static_cast<int64_t>(count) * round_up(entry_bytes, columns[0].type.bytes));
  }

  void write_steps() {
    IdVector<TaskId, int> numbers(program_.tasks.size());
    for (int number = 0; number < std::ssize(tasks_); ++number) numbers[tasks_[number]] = number;
    std::vector<Column> columns = {{"task"}, {"first_row"}, {"row_count"}, {"scratch"}, {"round_rows"}};
    const auto add = [&](const std::array<int64_t, 5>& entry) {
      for (size_t index = 0; index < entry.size(); ++index) columns[index].numbers.push_back(entry.at(index));
    };
    const std::vector<const Step*> steps = all_steps(plan_);
    const std::vector<Period> whole = {{{0, std::ssize(steps)}, std::ssize(steps)}};
    std::map<size_t, std::string> headings;
    int64_t cascade = 0, cascade_end = 0, payload = 0;
    for (const Period& period : plan_.periods.empty() ? whole : plan_.periods) {
      for (int64_t at = period.steps.first; at < period.steps.first + period.listed_steps; ++at) {
        for (; at >= cascade_end; cascade_end += std::ssize(plan_.cascades[cascade++].steps))
          headings[columns[0].numbers.size()] = fmt::format("cascade {}", cascade);
        const Step &step = *steps[at], &again = period.steps.contains(at + period.listed_steps)
                                                    ? *steps[at + period.listed_steps]
                                                    : step;
        if (payload < std::ssize(plan_.payloads) && plan_.payloads[payload].steps.first == at) {
          add({std::ssize(tasks_), payload++});
        } else if (!program_.tasks[step.task].runs_on_npu()) {
          add({numbers[step.task], step.rows.first, step.rows.size(), step.scratch_offset_bytes,
               again.rows.first - step.rows.first});
        }
      }
    }
    if (plan_.periods.empty()) columns.pop_back();
    text += "\n";
    write_structs("step", std::move(columns), std::move(headings));
    if (!plan_.periods.empty()) write_periods();
  }

  void write_periods() {
    Column first_step = {"first_step"}, first_entry = {"first_entry", {0}};
    for (const Period& period : plan_.periods) {
      first_step.numbers.push_back(period.steps.first);
      first_entry.numbers.push_back(first_entry.numbers.back() + period.listed_steps);
    }
    first_step.numbers.push_back(plan_.periods.back().steps.end);
    text +=
        "\n/* Until the next begins, each goes round its entries of steps[], with their rows moved on. */\n";
    write_structs("period", {first_step, first_entry}, {});
  }

  void write_openings() {
    std::vector<std::string> entries;
    for (const std::optional<int64_t> step : openings_of(program_, plan_).steps)
      entries.push_back(std::to_string(step.value_or(-1) + 1));
    const UnsignedType type = unsigned_type_for(step_count(module_));
    write(
        fmt::format(
            "\n/* The progress from which each band of the paced input may land; 0 if nothing reads it. */\n"
            "static const {} openings[] = {{\n{}}};\n",
            type.name, wrapped(entries)),
        std::ssize(entries) * type.bytes);
  }

  void write_copies() {
    if (!copies_by_cpu(module_)) return;
    std::vector<std::string> entries;
    entries.reserve(plan_.copies.size());
    for (const Copy& copy : plan_.copies) {
      entries.push_back(
          fmt::format("{{{}, {}, {}, {}, {}}}", copy.start_step, copy.wait_step,
                      constant_offset(module_, plan_.bindings[copy.task].value().weights_offset_bytes),
                      copy.offset_bytes, kernel_of(program_, plan_, copy.task)->weights.size_bytes()));
    }
    write(fmt::format(R"(
/* Weights that are brought near. Each copy is started, and waited for, just before these steps. */
static const struct copy {{
  uint32_t start_step, wait_step;
  size_t source, destination, bytes;
}} copies[] = {{
{}}};
)",
                      wrapped(entries)),
          std::ssize(entries) * (2 * word_bytes + 3 * address_bytes_));
  }

  const Module& module_;
  const Program& program_;
  const Plan& plan_;
  const SizeOf& size_of_;
  int64_t address_bytes_;
  std::vector<TaskId> tasks_;
  std::map<std::string, std::string> addresses_;  // by the text of what is there
};

}  // namespace

UnsignedType offset_type(const Module& module) {
  int64_t most_bytes = 0;
  for (const MemoryId id : writable_memories(module.plan))
    most_bytes = std::max(most_bytes, module.plan.memories[id].bytes);
  return unsigned_type_for(most_bytes);
}

bool has_band_periods(const Module& module) {
  return std::ranges::any_of(module.plan.storage, [](const std::optional<Storage>& storage) {
    return storage && storage->period_bands > 0;
  });
}

std::string schedule_tables(const Module& module) {
  return Tables(module, [](const std::string&) { return word_bytes; }).text;
}

int64_t schedule_bytes(const Module& module, const SizeOf& size_of) { return Tables(module, size_of).bytes; }

int64_t step_count(const Module& module) {
  int64_t count = std::ssize(all_steps(module.plan));
  for (const Payload& payload : module.plan.payloads) count -= payload.steps.size() - 1;
  return count;
}

}  // namespace snugc
