// The bytes that a plan moves, and the time that they take.
//
// A step waits once for each stretch that it touches: the rows of each input, its output, its scratch, its
// state and its weights. Where the target describes the cache in front of the weights, it waits instead for
// each miss, however often the kernel reads them. A copy engine works beside the CPU, except while the CPU
// itself reads the constants.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan.h"

namespace snugc {

struct Access {
  Buffer::Kind kind = Buffer::Kind::rows;
  ValueId value{};  // as in Buffer
  int64_t bytes = 0;
  bool writes = false;
  std::optional<int> input;  // which of the task's it reads
  CachedReads reads;         // of weights

  bool is_priced = false;  // an NPU's step has its waits in its own cycles

  // The one place where a wait gets its price.
  int64_t cycles_in(const MemorySpec& spec) const;
};

// The tasks of a cascade take turns, and so share the cache.
struct CacheLoad {
  int64_t weights_bytes = 0;
  int64_t tasks = 0;
};
CachedReads cached_reads(const MemorySpec& constants, const Kernel& kernel, const Work& work,
                         CacheLoad cascade, bool is_first_call);

// Of one call. `kernel` is null for a task that receives an input.
std::vector<Access> accesses_of(const Program& program, const Task& task, const Kernel* kernel, Range rows,
                                CachedReads reads);
// The last of those.
Access weights_access(const Task& task, const Kernel& kernel, CachedReads reads);

std::vector<Access> accesses_of(const Program& program, const Plan& plan, const Step& step);
MemoryId memory_of(const Plan& plan, const Step& step, const Access& access);

// With its waits for memory, but not for copies.
int64_t step_cycles(const Program& program, const Plan& plan, const Step& step);

int64_t copy_cycles(const MemorySpec& from, const MemorySpec& to, int64_t bytes, bool has_dma);
// What one step saves if its weights have been copied.
int64_t saved_cycles(const MemorySpec& from, const MemorySpec& to, const Access& weights);
// What a task gains by copying its weights just before its first step, if all its steps save so much.
int64_t buffering_gain_cycles(const MemorySpec& from, const MemorySpec& to, int64_t bytes,
                              int64_t saved_cycles, bool has_dma);

struct MemoryTraffic {
  int64_t read_bytes = 0;
  int64_t written_bytes = 0;
  int64_t cycles = 0;  // that the CPU waits for it
};

struct Traffic {
  IdVector<MemoryId, MemoryTraffic> memories;
  IdVector<TaskId, int64_t> task_cycles;  // instructions and waits
};

Traffic traffic_of(const Program& program, const Plan& plan);

}  // namespace snugc
