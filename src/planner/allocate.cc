#include "planner/allocate.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "ethos/npu.h"
#include "planner/constants.h"

namespace snugc {

void write_offsets(const Program& program, Plan& plan, MemoryId memory, const Packing& packing,
                   const alloc::Solution& solution) {
  std::vector<Step*> step_at = {nullptr};
  for (Cascade& cascade : plan.cascades) {
    for (Step& step : cascade.steps) step_at.push_back(&step);
  }
  for (size_t index = 0; index < plan.buffers.size(); ++index) {
    const Buffer& buffer = plan.buffers[index];
    if (buffer.memory != memory) continue;
    const int64_t group_offset_bytes = solution.offsets_bytes[packing.places[index].group];
    const int64_t offset_bytes = group_offset_bytes + packing.places[index].offset_bytes;
    const auto user = [&]() -> Binding& {
      return plan.bindings[step_at[buffer.times.end - 1]->task].value();
    };
    switch (buffer.kind) {
      case Buffer::Kind::scratch: step_at[buffer.times.first]->scratch_offset_bytes = offset_bytes; break;
      case Buffer::Kind::state: user().state_offset_bytes = offset_bytes; break;
      case Buffer::Kind::weights: plan.copies[user().copy.value()].offset_bytes = offset_bytes; break;
      case Buffer::Kind::rows: {
        Storage& storage = plan.storage[buffer.value].value();
        const Value& value = program.values[buffer.value];
        const int64_t band = storage.banding.band_of(buffer.rows.first);
        const int64_t earlier_rows = buffer.rows.first - storage.banding.rows_of(band).first;
        storage.band_offsets_bytes[band] =
            value.contiguous ? group_offset_bytes : offset_bytes - earlier_rows * value.row_bytes;
      }
    }
  }
  Memory& filled = plan.memories[memory];
  // The NPU may read on to the end of a burst.
  filled.bytes = round_up(solution.height_bytes, program.npu ? ethos::alignment_bytes : 1);
  for (const alloc::Group& group : packing.groups) {
    if (group.alignment_bytes > filled.spec.alignment_bytes)
      filled.alignment_bytes = std::max(filled.alignment_bytes, group.alignment_bytes);
  }
}

Packing packing_of(const Program& program, const Plan& plan, MemoryId memory) {
  Packing packing{.places = std::vector<Packing::Place>(plan.buffers.size())};
  const auto new_group = [&](int64_t alignment_bytes) {
    packing.groups.push_back({.alignment_bytes = alignment_bytes});
    return static_cast<int>(packing.groups.size()) - 1;
  };
  // In order of birth, so that a buffer comes after the one that it overwrites.
  std::vector<int> order(plan.buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return plan.buffers[index].times.first; });

  const IdVector<ValueId, Alignment> alignments = alignments_of(program, plan);
  IdVector<ValueId, int64_t> copy_alignments(program.values.size(),
                                             plan.memories[memory].spec.alignment_bytes);
  for (const Copy& copy : plan.copies) {
    int64_t& bytes = copy_alignments[program.tasks[copy.task].output];
    bytes = std::max(bytes, needed_weights_alignment_bytes(*kernel_of(program, plan, copy.task)));
  }
  IdVector<ValueId, int> whole_groups(program.values.size(), -1);
  std::map<std::pair<ValueId, int64_t>, int> band_groups;
  for (const int index : order) {
    const Buffer& buffer = plan.buffers[index];
    if (buffer.memory != memory) continue;
    const Value& value = program.values[buffer.value];
    Packing::Place& place = packing.places[index];
    int64_t planes = 1;
    const Alignment& alignment = alignments[buffer.value];
    if (buffer.kind != Buffer::Kind::rows) {
      place = {new_group(buffer.kind == Buffer::Kind::weights   ? copy_alignments[buffer.value]
                         : buffer.kind == Buffer::Kind::scratch ? alignment.scratch_bytes
                                                                : alignment.state_bytes)};
    } else if (buffer.overwrites) {
      place = packing.places[*buffer.overwrites];
    } else if (!value.contiguous && program.npu) {
      const Storage& storage = plan.storage[buffer.value].value();
      const Banding& banding = storage.banding;
      const int64_t band = banding.band_of(buffer.rows.first);
      const auto [group, is_new] = band_groups.try_emplace({buffer.value, storage.is_ring ? 0 : band});
      if (is_new) group->second = new_group(alignment.row_bytes);
      // In a ring, the first band ends where the others do.
      const int64_t first_row =
          storage.is_ring ? band * banding.band_rows - banding.skew_rows : banding.rows_of(band).first;
      place = {group->second, (buffer.rows.first - first_row) * value.row_bytes};
    } else if (!value.contiguous) {
      place = {new_group(alignment.row_bytes)};
    } else {
      // Both ends of a state are one group, and so have one offset.
      int& group = whole_groups[value.state ? program.states[*value.state].before : buffer.value];
      if (group < 0) group = new_group(alignment.row_bytes);
      planes = value.planes;
      place = {group, buffer.rows.first * value.row_bytes / planes};
    }
    if (int64_t& bytes = packing.groups[place.group].alignment_bytes; buffer.kind == Buffer::Kind::rows)
      bytes = std::max(bytes, alignment.row_bytes);
    for (int64_t plane = 0; plane < planes && !buffer.times.empty(); ++plane) {
      packing.groups[place.group].pieces.push_back({buffer.times.first, buffer.times.end,
                                                    place.offset_bytes + plane * value.size_bytes() / planes,
                                                    buffer.bytes / planes});
    }
  }
  return packing;
}

alloc::Solution solve(const Packing& packing) {
  constexpr int64_t goal_per_mille = 1005;
  return alloc::solve(packing.groups,
                      {.goal_bytes = alloc::peak_load_bytes(packing.groups) * goal_per_mille / 1000,
                       .effort_steps = std::min<int64_t>(std::ssize(packing.places) * 100'000, 50'000'000)});
}

Plan allocate(const Program& program, Plan plan, const std::optional<alloc::Solution>& known) {
  for (const ValueId id : program.values.ids()) {
    if (!plan.storage[id]) continue;
    Storage& storage = plan.storage[id].value();
    if (program.values[id].contiguous) storage.banding = {storage.banding.rows, storage.banding.rows};
    storage.band_offsets_bytes.resize(storage.banding.count());
  }
  for (const MemoryId memory : writable_memories(plan)) {
    const Packing packing = packing_of(program, plan, memory);
    write_offsets(program, plan, memory, packing, known && memory == arena_memory ? *known : solve(packing));
  }
  place_constants(program, plan);
  return plan;
}

}  // namespace snugc
