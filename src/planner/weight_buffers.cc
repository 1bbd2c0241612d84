#include "planner/weight_buffers.h"

#include <algorithm>

#include "plan/traffic.h"

namespace snugc {
namespace {

// A smaller gain is not worth an entry in the table of copies.
constexpr int64_t least_gain_cycles = 100;

}  // namespace

WeightBuffers::WeightBuffers(const Program& program, const Plan& plan) : program_(program), work_until_(2) {
  IdVector<TaskId, Range> times(program.tasks.size());
  IdVector<TaskId, int64_t> saved(program.tasks.size());
  const MemorySpec &near = plan.memories[arena_memory].spec, &slow = plan.memories[constant_memory].spec;
  std::vector<TaskId> order;
  int64_t now = 1;
  for (const Step* step : all_steps(plan)) {
    if (times[step->task].empty()) order.push_back(step->task);
    if (const Kernel* kernel = kernel_of(program, plan, step->task))
      saved[step->task] +=
          saved_cycles(slow, near, weights_access(program.tasks[step->task], *kernel, step->weights));
    times[step->task] = hull(times[step->task], {now, now + 1});
    work_until_.push_back(work_until_.back() + (plan.has_dma ? step->cycles : 0));
    ++now;
  }
  int64_t earliest_time = 1;
  for (const TaskId task : order) {
    const Kernel* kernel = kernel_of(program, plan, task);
    if (!kernel || kernel->weights.empty()) continue;
    const int64_t bytes = kernel->weights.size_bytes();
    // Buffers are aligned for the copy engine, and so take whole multiples.
    Wish wish{task, round_up(bytes, std::max(near.alignment_bytes, needed_weights_alignment_bytes(*kernel))),
              times[task], copy_cycles(slow, near, bytes, plan.has_dma)};
    wish.unhidden_gain_cycles =
        buffering_gain_cycles(slow, near, bytes, saved[task], plan.has_dma) - least_gain_cycles;
    wish.earliest_time = earliest_time;
    wish.gain_cycles = wish.unhidden_gain_cycles + hidden_cycles(wish, earliest_time);
    if (wish.gain_cycles <= 0) continue;
    wishes_.push_back(wish);
    earliest_time = wish.times.first;
  }
}

int64_t WeightBuffers::hidden_cycles(const Wish& wish, int64_t start_time) const {
  return std::min(wish.copy_cycles, work_until_[wish.times.first] - work_until_[start_time]);
}

int64_t WeightBuffers::early_start(const Wish& wish, int64_t from_time,
                                   const std::vector<int64_t>& room_bytes) const {
  const int64_t most_cycles = hidden_cycles(wish, wish.earliest_time);
  int64_t time = from_time;
  while (hidden_cycles(wish, time) < most_cycles && room_bytes[time - 1] >= wish.bytes) --time;
  return time;
}

void WeightBuffers::grant_if_it_fits(size_t index, std::vector<int64_t>& room_bytes) {
  Wish& wish = wishes_[index];
  if (*std::min_element(room_bytes.begin() + wish.times.first, room_bytes.begin() + wish.times.end) <
      wish.bytes)
    return;
  const int64_t start_time =
      wish.only_overlaps() ? early_start(wish, wish.times.first, room_bytes) : wish.times.first;
  if (wish.unhidden_gain_cycles + hidden_cycles(wish, start_time) <= 0) return;
  wish.start_time = start_time;
  for (int64_t time = start_time; time < wish.times.end; ++time) room_bytes[time] -= wish.bytes;
}

void WeightBuffers::commit(Plan& plan, std::vector<int64_t>& room_bytes) {
  int64_t free_time = 1;
  for (Wish& wish : wishes_) {
    if (wish.start_time == 0) continue;
    wish.earliest_time = std::exchange(free_time, wish.times.first);
    const int64_t start_time = early_start(wish, wish.start_time, room_bytes);
    for (int64_t time = start_time; time < wish.start_time; ++time) room_bytes[time] -= wish.bytes;
    plan.bindings[wish.task].value().copy = static_cast<int>(plan.copies.size());
    plan.copies.push_back({wish.task, start_time - 1, wish.times.first - 1});
    plan.buffers.push_back({Buffer::Kind::weights,
                            program_.tasks[wish.task].output,
                            {},
                            wish.bytes,
                            {start_time, wish.times.end}});
  }
}

}  // namespace snugc
