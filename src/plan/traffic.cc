#include "plan/traffic.h"

#include <algorithm>

namespace snugc {
namespace {

// The calls that start a copy and wait for it.
constexpr int64_t hook_cycles = 60;
constexpr int64_t memcpy_bytes_per_cycle = 2;

}  // namespace

std::vector<Access> accesses_of(const Program& program, const Plan& plan, const Step& step) {
  using Kind = Buffer::Kind;
  const Task& task = program.tasks[step.task];
  const Binding& binding = plan.bindings[step.task].value();
  std::vector<Access> accesses;
  accesses.reserve(task.inputs.size() + 5);
  for (const Operand& input : task.inputs) {
    accesses.push_back(
        {plan.storage[input.value].value().memory, Kind::rows, input.value,
         input.reach(step.rows).size() * input.row_bytes * program.values[input.value].planes});
  }
  const auto update = [&](MemoryId memory, Kind kind, int64_t bytes, bool reads) {
    if (bytes > 0) accesses.push_back({memory, kind, task.output, bytes, true});
    if (bytes > 0 && reads) accesses.push_back({memory, kind, task.output, bytes});
  };
  update(plan.storage[task.output].value().memory, Kind::rows,
         ceil_div(step.rows.size(), task.fold) * program.values[task.output].row_bytes,
         step.rows.first % task.fold != 0);
  if (const Kernel* kernel = kernel_of(program, plan, step.task)) {
    update(binding.work_memory, Kind::scratch, kernel->scratch_bytes, true);
    update(binding.work_memory, Kind::state, task.state_bytes, true);
    accesses.push_back({binding.copy ? arena_memory : constant_memory, Kind::weights, task.output,
                        kernel->weights.size_bytes()});
  }
  return accesses;
}

int64_t step_cycles(const Program& program, const Plan& plan, const Step& step) {
  int64_t cycles = step.cycles;
  for (const Access& access : accesses_of(program, plan, step))
    cycles += access.cycles_in(plan.memories[access.memory].spec);
  return cycles;
}

int64_t copy_cycles(const MemorySpec& from, const MemorySpec& to, int64_t bytes, bool has_dma) {
  const int64_t read = from.read_cycles(bytes), write = to.write_cycles(bytes);
  return has_dma ? std::max(read, write) : read + write + bytes / memcpy_bytes_per_cycle;
}

int64_t buffering_gain_cycles(const MemorySpec& from, const MemorySpec& to, int64_t bytes, int64_t steps,
                              bool has_dma) {
  return steps * (from.read_cycles(bytes) - to.read_cycles(bytes)) - copy_cycles(from, to, bytes, has_dma) -
         hook_cycles;
}

Traffic traffic_of(const Program& program, const Plan& plan) {
  Traffic traffic{IdVector<MemoryId, MemoryTraffic>(plan.memories.size()),
                  IdVector<TaskId, int64_t>(program.tasks.size())};
  MemoryTraffic& constants = traffic.memories[constant_memory];
  auto copy = plan.copies.begin();
  int64_t index = 0;
  int64_t copy_left_cycles = 0;
  for (const Step* step : all_steps(plan)) {
    for (; copy != plan.copies.end(); ++copy) {
      if (copy->start_step == index) {
        const int64_t bytes = kernel_of(program, plan, copy->task)->weights.size_bytes();
        constants.read_bytes += bytes;
        traffic.memories[arena_memory].written_bytes += bytes;
        copy_left_cycles = copy_cycles(plan.memories[constant_memory].spec, plan.memories[arena_memory].spec,
                                       bytes, plan.has_dma);
      }
      if (copy->wait_step != index) break;
      constants.cycles += copy_left_cycles;
      traffic.task_cycles[copy->task] += copy_left_cycles + hook_cycles;
    }
    int64_t cycles = step->cycles, busy_cycles = 0;
    for (const Access& access : accesses_of(program, plan, *step)) {
      MemoryTraffic& memory = traffic.memories[access.memory];
      const int64_t wait_cycles = access.cycles_in(plan.memories[access.memory].spec);
      (access.writes ? memory.written_bytes : memory.read_bytes) += access.bytes;
      memory.cycles += wait_cycles;
      cycles += wait_cycles;
      if (access.memory == constant_memory) busy_cycles += wait_cycles;
    }
    traffic.task_cycles[step->task] += cycles;
    if (plan.has_dma) copy_left_cycles = std::max<int64_t>(copy_left_cycles - (cycles - busy_cycles), 0);
    ++index;
  }
  return traffic;
}

}  // namespace snugc
