#include "plan/plan.h"

#include <numeric>

#include "base/text.h"
#include "ethos/npu.h"

namespace snugc {

const Kernel* kernel_of(const Program& program, const Plan& plan, TaskId task) {
  const Task& described = program.tasks[task];
  return described.receives_input() ? nullptr : &described.kernels.at(plan.bindings[task].value().kernel);
}

IdVector<ValueId, Alignment> alignments_of(const Program& program, const Plan& plan) {
  IdVector<ValueId, Alignment> alignments(program.values.size(), {.row_bytes = 1});
  const auto ask = [&](ValueId id, int64_t bytes) {
    const Value& value = program.values[id];
    if (value.contiguous || value.row_bytes % bytes == 0 || program.npu)
      alignments[id].row_bytes = std::max(alignments[id].row_bytes, bytes);
  };
  for (const ValueId id : program.values.ids()) ask(id, program.npu ? ethos::alignment_bytes : word_bytes);
  for (const TaskId id : program.tasks.ids()) {
    const Kernel* kernel = plan.bindings[id] ? kernel_of(program, plan, id) : nullptr;
    if (!kernel) continue;
    const Task& task = program.tasks[id];
    for (const Operand& input : task.inputs) ask(input.value, kernel->alignment.row_bytes);
    ask(task.output, kernel->alignment.row_bytes);
    alignments[task.output].scratch_bytes = kernel->alignment.scratch_bytes;
    alignments[task.output].state_bytes = kernel->alignment.state_bytes;
  }
  return alignments;
}

std::vector<TaskId> running_tasks(const Plan& plan) {
  std::vector<TaskId> tasks;
  for (const Cascade& cascade : plan.cascades)
    tasks.insert(tasks.end(), cascade.tasks.begin(), cascade.tasks.end());
  return tasks;
}

std::vector<TaskId> cpu_tasks(const Program& program, const Plan& plan) {
  std::vector<TaskId> tasks = running_tasks(plan);
  std::erase_if(tasks, [&](TaskId task) { return program.tasks[task].runs_on_npu(); });
  return tasks;
}

std::vector<MemoryId> writable_memories(const Plan& plan) {
  std::vector<MemoryId> memories;
  for (const MemoryId id : plan.memories.ids()) {
    if (plan.memories[id].kind == Memory::Kind::arena) memories.push_back(id);
  }
  return memories;
}

std::vector<const Step*> all_steps(const Plan& plan) {
  std::vector<const Step*> steps;
  for (const Cascade& cascade : plan.cascades) {
    for (const Step& step : cascade.steps) steps.push_back(&step);
  }
  return steps;
}

MemoryId state_memory(const Program& program, const Plan& plan) {
  return program.states.empty() ? arena_memory : plan.storage[program.states[0].before].value().memory;
}

Range state_span(const Program& program, const Plan& plan, const ProgramState& state) {
  const int64_t offset_bytes = plan.storage[state.before].value().band_offsets_bytes.at(0);
  return {offset_bytes, offset_bytes + program.values[state.before].size_bytes()};
}

int64_t persistent_bytes(const Program& program) {
  int64_t bytes = 0;
  for (const ProgramState& state : program.states) bytes += program.values[state.before].size_bytes();
  return bytes;
}

Constant constants_image(const Plan& plan) {
  std::vector<Constant> parts;
  int64_t end_bytes = 0;
  for (const PlacedConstant& constant : plan.constants) {
    parts.insert(parts.end(), {filled_constant(constant.offset_bytes - end_bytes), constant.content});
    end_bytes = constant.offset_bytes + constant.content.size_bytes();
  }
  parts.push_back(filled_constant(plan.memories[constant_memory].bytes - end_bytes));
  return joined_constant(std::move(parts));
}

int64_t total_cycles(const Plan& plan) {
  int64_t cycles = 0;
  for (const std::optional<Binding>& binding : plan.bindings) cycles += binding ? binding->cycles : 0;
  return cycles;
}

IdVector<TaskId, int64_t> rows_made(const Program& program, const Plan& plan) {
  IdVector<TaskId, int64_t> rows(program.tasks.size());
  for (const Cascade& cascade : plan.cascades) {
    for (const Step& step : cascade.steps) rows[step.task] += step.rows.size();
  }
  return rows;
}

int64_t executed_macs(const Program& program, const Plan& plan) {
  const IdVector<TaskId, int64_t> made = rows_made(program, plan);
  int64_t macs = 0;
  for (const TaskId id : program.tasks.ids()) {
    const int64_t rows = program.rows_of(program.tasks[id]);
    const int64_t all = program.tasks[id].macs;
    macs += made[id] == 0 ? 0 : all - all / rows * (rows - made[id]);
  }
  return macs;
}

std::vector<int64_t> live_bytes(const std::vector<Buffer>& buffers, MemoryId memory) {
  std::vector<int64_t> live(1);
  for (const Buffer& buffer : buffers) {
    if (buffer.times.end >= std::ssize(live)) live.resize(buffer.times.end + 1);
    if (buffer.memory != memory) continue;
    live[buffer.times.first] += buffer.bytes;
    live[buffer.times.end] -= buffer.bytes;
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  return live;
}

std::string schedule_text(const Program& program, const Plan& plan) {
  const std::vector<int64_t> live = live_bytes(plan.buffers);
  std::string text;
  size_t time = 0;
  for (size_t index = 0; index < plan.cascades.size(); ++index) {
    append(text, "cascade {}\n", index);
    for (const Step& step : plan.cascades[index].steps) {
      const Kernel* kernel = kernel_of(program, plan, step.task);
      ++time;
      append(text, "  {:5}: v{}[{}:{}] by {}; {} bytes live\n", time,
             index_of(program.tasks[step.task].output), step.rows.first, step.rows.end,
             kernel ? kernel->name : "read_row", time < live.size() ? live[time] : 0);
    }
  }
  return text;
}

std::string placement_text(const Program& program, const Plan& plan) {
  std::string text;
  for (const ValueId id : program.values.ids()) {
    if (!plan.storage[id]) continue;
    append(text, "v{} \"{}\" in {}\n", index_of(id), printable(program.values[id].name),
           plan.memories[plan.storage[id].value().memory].name);
  }
  for (const Copy& copy : plan.copies) {
    append(text, "weights of v{} copied to {}: started before step {}, awaited before step {}\n",
           index_of(program.tasks[copy.task].output), plan.memories[arena_memory].name, copy.start_step + 1,
           copy.wait_step + 1);
  }
  return text;
}

std::string allocation_text(const Program& program, const Plan& plan) {
  std::string text;
  for (const Memory& memory : plan.memories) append(text, "{}: {} bytes\n", memory.name, memory.bytes);
  for (const ValueId id : program.values.ids()) {
    if (!plan.storage[id]) continue;
    const Storage& storage = plan.storage[id].value();
    append(text, "v{} in {}:", index_of(id), plan.memories[storage.memory].name);
    for (int64_t band = 0; band < storage.banding.count(); ++band) {
      const Range rows = storage.banding.rows_of(band);
      append(text, " [{}:{}]@{}", rows.first, rows.end, storage.band_offsets_bytes[band]);
    }
    text += '\n';
  }
  for (const PlacedConstant& constant : plan.constants) {
    append(text, "constant \"{}\": {} bytes @{}\n", printable(constant.name), constant.content.size_bytes(),
           constant.offset_bytes);
  }
  return text;
}

}  // namespace snugc
