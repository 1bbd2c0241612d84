#include "plan/traffic.h"

#include <algorithm>
#include <utility>

#include "ethos/npu.h"

namespace snugc {
namespace {

// The calls that start a copy and wait for it.
constexpr int64_t hook_cycles = 60;
constexpr int64_t memcpy_bytes_per_cycle = 2;

// In a cache that holds code too.
constexpr int64_t kernel_code_bytes = 1200;

// Of reads that go round and round. Each set that has a line too many loses every line before its next use.
double miss_share(const timing::CacheSpec& cache, CacheLoad load) {
  const auto bytes =
      static_cast<double>(load.weights_bytes + (cache.is_shared ? load.tasks * kernel_code_bytes : 0));
  const double excess = 1 - static_cast<double>(cache.data_bytes) / std::max(bytes, 1.0);
  return std::clamp(excess * static_cast<double>(cache.ways + 1), 0.0, 1.0);
}

}  // namespace

int64_t Access::cycles_in(const MemorySpec& spec) const {
  if (is_priced) return 0;
  if (kind == Buffer::Kind::weights && spec.cache) {
    // With no cache for data, every load waits.
    const int64_t miss_bytes = spec.cache->data_bytes > 0 ? spec.cache->block_bytes : word_bytes;
    return reads.missed_bytes * spec.cache->miss_cycles / miss_bytes + reads.bus_cycles;
  }
  return writes ? spec.write_cycles(bytes) : spec.read_cycles(bytes);
}

CachedReads cached_reads(const MemorySpec& constants, const Kernel& kernel, const Work& work,
                         CacheLoad cascade, bool is_first_call) {
  if (!constants.cache) return {};
  const int64_t all_bytes = kernel.weights.size_bytes(),
                read_bytes = work.weight_bytes > 0 ? work.weight_bytes : all_bytes;
  const int64_t first_bytes = std::min(all_bytes, read_bytes);
  const double missed_bytes =
      static_cast<double>(first_bytes) * (is_first_call ? 1 : miss_share(*constants.cache, cascade)) +
      static_cast<double>(read_bytes - first_bytes) * miss_share(*constants.cache, {all_bytes, 1});
  return {static_cast<int64_t>(missed_bytes), work.bus_cycles};
}

Access weights_access(const Task& task, const Kernel& kernel, CachedReads reads) {
  return {.kind = Buffer::Kind::weights,
          .value = task.output,
          .bytes = kernel.weights.size_bytes(),
          .reads = reads};
}

std::vector<Access> accesses_of(const Program& program, const Task& task, const Kernel* kernel, Range rows,
                                CachedReads reads) {
  using Kind = Buffer::Kind;
  std::vector<Access> accesses;
  accesses.reserve(task.inputs.size() + 7);
  for (int index = 0; index < std::ssize(task.inputs); ++index) {
    const Operand& input = task.inputs[index];
    accesses.push_back({Kind::rows, input.value,
                        input.reach(rows).size() * input.row_bytes * program.values[input.value].planes,
                        false, index});
  }
  const auto update = [&](Kind kind, int64_t bytes, bool is_read) {
    if (bytes > 0) accesses.push_back({kind, task.output, bytes, true});
    if (bytes > 0 && is_read) accesses.push_back({kind, task.output, bytes});
  };
  update(Kind::rows, ceil_div(rows.size(), task.fold) * program.values[task.output].row_bytes,
         rows.first % task.fold != 0);
  if (kernel) {
    update(Kind::scratch, kernel->scratch_bytes, true);
    update(Kind::state, task.state_bytes, true);
    accesses.push_back(weights_access(task, *kernel, reads));
  }
  for (Access& access : accesses) access.is_priced = kernel && kernel->routine;
  return accesses;
}

std::vector<Access> accesses_of(const Program& program, const Plan& plan, const Step& step) {
  return accesses_of(program, program.tasks[step.task], kernel_of(program, plan, step.task), step.rows,
                     step.weights);
}

MemoryId memory_of(const Plan& plan, const Step& step, const Access& access) {
  const Binding& binding = plan.bindings[step.task].value();
  if (access.kind == Buffer::Kind::rows) return plan.storage[access.value].value().memory;
  if (access.kind == Buffer::Kind::weights) return binding.copy ? arena_memory : constant_memory;
  return binding.work_memory;
}

int64_t step_cycles(const Program& program, const Plan& plan, const Step& step) {
  int64_t cycles = step.cycles;
  for (const Access& access : accesses_of(program, plan, step))
    cycles += access.cycles_in(plan.memories[memory_of(plan, step, access)].spec);
  return cycles;
}

int64_t copy_cycles(const MemorySpec& from, const MemorySpec& to, int64_t bytes, bool has_dma) {
  const int64_t read = from.read_cycles(bytes), write = to.write_cycles(bytes);
  return has_dma ? std::max(read, write) : read + write + bytes / memcpy_bytes_per_cycle;
}

int64_t saved_cycles(const MemorySpec& from, const MemorySpec& to, const Access& weights) {
  return weights.cycles_in(from) - weights.cycles_in(to);
}

int64_t buffering_gain_cycles(const MemorySpec& from, const MemorySpec& to, int64_t bytes,
                              int64_t saved_cycles, bool has_dma) {
  return saved_cycles - copy_cycles(from, to, bytes, has_dma) - hook_cycles;
}

Traffic traffic_of(const Program& program, const Plan& plan) {
  Traffic traffic{IdVector<MemoryId, MemoryTraffic>(plan.memories.size()),
                  IdVector<TaskId, int64_t>(program.tasks.size())};
  MemoryTraffic& constants = traffic.memories[constant_memory];
  auto copy = plan.copies.begin();
  int64_t index = 0;
  int64_t copy_left_cycles = 0;
  bool was_on_npu = true;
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
    const bool is_on_npu = program.tasks[step->task].runs_on_npu();
    int64_t cycles = step->cycles, busy_cycles = is_on_npu ? step->weights.bus_cycles : 0;
    // As in a cascade's estimate, the call that the CPU has just waited for counts with its step.
    if (program.npu && std::exchange(was_on_npu, is_on_npu) && !is_on_npu && index > 0)
      cycles += program.npu->call_cycles;
    for (const Access& access : accesses_of(program, plan, *step)) {
      const MemoryId id = memory_of(plan, *step, access);
      MemoryTraffic& memory = traffic.memories[id];
      const int64_t wait_cycles = access.cycles_in(plan.memories[id].spec);
      (access.writes ? memory.written_bytes : memory.read_bytes) += access.bytes;
      memory.cycles += wait_cycles;
      cycles += wait_cycles;
      if (id == constant_memory) busy_cycles += wait_cycles;
    }
    traffic.task_cycles[step->task] += cycles;
    if (plan.has_dma) copy_left_cycles = std::max<int64_t>(copy_left_cycles - (cycles - busy_cycles), 0);
    ++index;
  }
  return traffic;
}

}  // namespace snugc
