#include "program/program.h"

#include "base/text.h"

namespace snugc {
namespace {

// Shows what a row in the middle reads, since the ends are special.
void print_task(std::string& text, const Program& program, const Task& task) {
  const int64_t row = program.rows_of(task) / 2 / task.granule_rows * task.granule_rows;
  const Range rows = {row, std::min(row + task.granule_rows, program.rows_of(task))};
  append(text, "  by {}", printable(task.name));
  if (task.fold > 1) append(text, ", accumulating {} rows", task.fold);
  if (task.state_bytes > 0) append(text, ", with {} bytes of state", task.state_bytes);
  if (!task.inputs.empty()) append(text, "; rows {}:{} read", rows.first, rows.end);
  for (const Operand& input : task.inputs) {
    const Range read = rows_read(input, program.values[input.value], rows);
    append(text, " v{}[{}]", index_of(input.value),
           read.empty() ? "" : fmt::format("{}:{}", read.first, read.end));
  }
  text += '\n';
  for (const Kernel& kernel : task.kernels) {
    append(text, "    {}: scratch {}, weights {} = {}\n", kernel.name, kernel.scratch_bytes,
           kernel.weights.size_bytes(), kernel.weights.description());
  }
}

}  // namespace

std::string to_text(const Program& program) {
  std::string text;
  for (const ValueId id : program.values.ids()) {
    const Value& value = program.values[id];
    append(text, "v{} \"{}\": {} rows of {} bytes", index_of(id), printable(value.name), value.rows,
           value.row_bytes);
    if (value.planes > 1) append(text, " in {} planes", value.planes);
    text += value.constant ? ", constant\n" : value.contiguous ? ", contiguous\n" : "\n";
    for (const TaskId maker : value.makers) print_task(text, program, program.tasks[maker]);
  }
  for (const Port& port : program.inputs) append(text, "input v{}\n", index_of(port.value));
  for (const Port& port : program.outputs) append(text, "output v{}\n", index_of(port.value));
  for (const ProgramState& state : program.states)
    append(text, "state v{}, next v{}\n", index_of(state.before), index_of(state.after));
  return text;
}

}  // namespace snugc
