#include "planner/prefetch.h"

#include <algorithm>

#include "ethos/blocks.h"
#include "planner/allocate.h"
#include "planner/place.h"

namespace snugc {
namespace {

// A smaller gain is not worth the commands.
constexpr int64_t least_gain_cycles = 100;

struct Tenant {
  Range times;
  Range bytes;
  int group = -1;
};

class Prefetcher {
 public:
  Prefetcher(const Program& program, Plan& plan, const Packing& packing, const alloc::Solution& solution)
      : program_(program),
        plan_(plan),
        own_groups_(program.values.size(), -1),
        steps_of_(program.tasks.size()) {
    for (int group = 0; group < std::ssize(packing.groups); ++group) {
      for (const alloc::Piece& piece : packing.groups[group].pieces) {
        const int64_t start = solution.offsets_bytes[group] + piece.offset_bytes;
        tenants_.push_back({{piece.first_time, piece.end_time}, {start, start + piece.size_bytes}, group});
      }
    }
    std::ranges::stable_sort(tenants_, {}, [](const Tenant& tenant) { return tenant.bytes.first; });
    for (size_t index = 0; index < plan.buffers.size(); ++index) {
      if (plan.buffers[index].kind == Buffer::Kind::weights)
        own_groups_[plan.buffers[index].value] = packing.places[index].group;
    }
    for (Cascade& cascade : plan.cascades) {
      for (Step& step : cascade.steps) {
        steps_of_[step.task].push_back(std::ssize(steps_));
        steps_.push_back(&step);
      }
    }
  }

  void run(int64_t room_bytes) {
    plan_.copies.clear();
    std::erase_if(plan_.buffers, [](const Buffer& buffer) { return buffer.kind == Buffer::Kind::weights; });
    int64_t free_step = 0;  // the first at which a copy can start
    for (int64_t index = 0; index < std::ssize(steps_); ++index) {
      const TaskId task = steps_[index]->task;
      if (!program_.tasks[task].runs_on_npu()) {
        free_step = index + 1;
      } else if (steps_of_[task][0] == index && add_copy(task, free_step, room_bytes)) {
        free_step = index;
      }
    }
  }

 private:
  // The lowest, if there is one.
  std::optional<int64_t> gap_for(int64_t bytes, Range times, int own_group, int64_t room_bytes) const {
    int64_t offset_bytes = 0;
    for (const Tenant& tenant : tenants_) {
      if (tenant.bytes.first >= offset_bytes + bytes) break;
      if (!intersection(tenant.times, times).empty() && (own_group < 0 || tenant.group != own_group))
        offset_bytes = std::max(offset_bytes, round_up(tenant.bytes.end, ethos::alignment_bytes));
    }
    return offset_bytes + bytes <= room_bytes ? std::optional(offset_bytes) : std::nullopt;
  }

  // Step i runs at time i + 1.
  bool add_copy(TaskId task, int64_t free_step, int64_t room_bytes) {
    const Kernel& kernel = *kernel_of(program_, plan_, task);
    const int64_t bytes = kernel.weights.size_bytes(), first = steps_of_[task].front(),
                  end_time = steps_of_[task].back() + 2;
    if (bytes == 0) return false;
    const int own_group = own_groups_[program_.tasks[task].output];
    std::optional<int64_t> offset_bytes = gap_for(bytes, {first + 1, end_time}, own_group, room_bytes);
    if (!offset_bytes) return false;

    int64_t start = first,
            wait_cycles = ethos::transfer_cycles(program_.npu->constants, program_.npu->sram, bytes);
    for (; start > free_step && wait_cycles > 0; --start) {
      const std::optional<int64_t> earlier = gap_for(bytes, {start, end_time}, own_group, room_bytes);
      if (!earlier) break;
      offset_bytes = earlier;
      wait_cycles -= steps_[start - 1]->cycles - steps_[start - 1]->weights.bus_cycles;
    }
    const auto copied = [&](int64_t index) { return kernel.work({steps_[index]->rows.size(), 1, true}); };
    int64_t gain_cycles = -std::max<int64_t>(wait_cycles, 0);
    for (const int64_t index : steps_of_[task]) gain_cycles += steps_[index]->cycles - copied(index).cycles;
    if (own_group < 0 && gain_cycles < least_gain_cycles) return false;

    for (const int64_t index : steps_of_[task]) {
      steps_[index]->cycles = copied(index).cycles;
      steps_[index]->weights.bus_cycles = copied(index).bus_cycles;
    }
    const Tenant tenant = {{start + 1, end_time}, {*offset_bytes, *offset_bytes + bytes}};
    std::erase_if(tenants_, [&](const Tenant& other) { return own_group >= 0 && other.group == own_group; });
    tenants_.insert(std::ranges::upper_bound(tenants_, *offset_bytes, {},
                                             [](const Tenant& other) { return other.bytes.first; }),
                    tenant);
    plan_.bindings[task].value().copy = static_cast<int>(plan_.copies.size());
    plan_.copies.push_back({task, start, first, *offset_bytes});
    plan_.buffers.push_back({Buffer::Kind::weights, program_.tasks[task].output, {}, bytes, tenant.times});
    plan_.memories[arena_memory].bytes = std::max(plan_.memories[arena_memory].bytes, tenant.bytes.end);
    return true;
  }

  const Program& program_;
  Plan& plan_;
  std::vector<Tenant> tenants_;        // by address
  IdVector<ValueId, int> own_groups_;  // of the weights of its maker, if the search counted on a copy
  std::vector<Step*> steps_;
  IdVector<TaskId, std::vector<int64_t>> steps_of_;
};

}  // namespace

Plan allocate_with_prefetches(const Program& program, Plan plan, const alloc::Solution& solution,
                              int64_t room_bytes) {
  const Packing packing = packing_of(program, plan);
  plan = allocate(program, std::move(plan), solution);
  Prefetcher(program, plan, packing, solution).run(std::max(room_bytes, plan.memories[arena_memory].bytes));
  return with_waits(program, std::move(plan));
}

}  // namespace snugc
