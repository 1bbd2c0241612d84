#include "planner/rings.h"

#include <algorithm>
#include <map>

#include "plan/periods.h"
#include "planner/allocate.h"

namespace snugc {
namespace {

// A byte of RAM is worth this many of flash: a model takes about so many times more of the one than of the
// other.
constexpr int64_t flash_bytes_for_ram = 16;
// Shorter tables are not worth another allocation, or the time to follow their periods.
constexpr int64_t least_table_bytes = 2048;
constexpr int64_t most_constants_for_table = 16;
constexpr int64_t least_ring_bands = 16;

Range times_of(const alloc::Group& group) {
  Range times;
  for (const alloc::Piece& piece : group.pieces) times = hull(times, {piece.first_time, piece.end_time});
  return times;
}

int64_t bytes_of(const alloc::Group& group) {
  int64_t bytes = 0;
  for (const alloc::Piece& piece : group.pieces) bytes = std::max(bytes, piece.size_bytes);
  return bytes;
}

// The fewest places that these can go round.
int64_t ring_size(const std::vector<alloc::Group>& groups, const std::vector<int>& members) {
  int64_t size = 1;
  for (int64_t index = 0; index < std::ssize(members); ++index) {
    const int64_t end_time = times_of(groups[members[index]]).end;
    while (index + size < std::ssize(members) && times_of(groups[members[index + size]]).first < end_time)
      ++size;
  }
  return size;
}

// Joins the groups of each list, which are in order of birth.
Packing in_rings(Packing packing, const std::vector<std::vector<int>>& lists) {
  std::vector<Packing::Place> moved(packing.groups.size(), {-1});
  std::vector<alloc::Group> groups;
  for (const std::vector<int>& members : lists) {
    alloc::Group ring;
    int64_t bytes = 0;
    for (const int member : members) {
      ring.alignment_bytes = std::max(ring.alignment_bytes, packing.groups[member].alignment_bytes);
      bytes = std::max(bytes, bytes_of(packing.groups[member]));
    }
    const int64_t size = ring_size(packing.groups, members);
    const bool goes_round = size < std::ssize(members);
    Range times;
    for (int64_t index = 0, offset_bytes = 0; index < std::ssize(members); ++index) {
      const alloc::Group& member = packing.groups[members[index]];
      if (index % size == 0) offset_bytes = 0;
      moved[members[index]] = {static_cast<int>(groups.size()), offset_bytes};
      times = hull(times, times_of(member));
      for (const alloc::Piece& piece : member.pieces)
        ring.pieces.push_back({piece.first_time, piece.end_time, offset_bytes, piece.size_bytes});
      offset_bytes += round_up(goes_round ? bytes : bytes_of(member), ring.alignment_bytes);
    }
    // The gaps in a busy ring are of no use to anything that must itself repeat.
    if (2 * size <= std::ssize(members))
      ring.pieces = {{times.first, times.end, 0, (size - 1) * round_up(bytes, ring.alignment_bytes) + bytes}};
    groups.push_back(std::move(ring));
  }
  for (size_t index = 0; index < moved.size(); ++index) {
    if (moved[index].group >= 0) continue;
    moved[index] = {static_cast<int>(groups.size())};
    groups.push_back(std::move(packing.groups[index]));
  }
  for (Packing::Place& place : packing.places) {
    if (!moved.empty())
      place = {moved[place.group].group, moved[place.group].offset_bytes + place.offset_bytes};
  }
  return {std::move(groups), std::move(packing.places)};
}

// The scratch of each long cascade, which is a ring of one place, and with `rings` the bands of each long
// value.
std::vector<std::vector<int>> repeating_groups(const Program& program, const Plan& plan, MemoryId memory,
                                               const Packing& packing, bool rings) {
  std::vector<int64_t> cascade_at = {0};
  for (const Cascade& cascade : plan.cascades)
    cascade_at.insert(cascade_at.end(), cascade.steps.size(), std::ssize(cascade_at));
  std::map<std::pair<Buffer::Kind, int64_t>, std::vector<int>> lists;
  for (size_t index = 0; index < plan.buffers.size(); ++index) {
    const Buffer& buffer = plan.buffers[index];
    if (buffer.memory != memory) continue;
    const int group = packing.places[index].group;
    if (buffer.kind == Buffer::Kind::scratch)
      lists[{buffer.kind, cascade_at[buffer.times.first]}].push_back(group);
    if (rings && buffer.kind == Buffer::Kind::rows && !buffer.overwrites &&
        !program.values[buffer.value].contiguous)
      lists[{buffer.kind, index_of(buffer.value)}].push_back(group);
  }
  std::vector<std::vector<int>> long_lists;
  for (auto& [key, members] : lists) {
    if (std::ssize(members) >= least_ring_bands) long_lists.push_back(std::move(members));
  }
  return long_lists;
}

Plan repeating(const Program& program, Plan plan, bool rings) {
  for (const MemoryId memory : writable_memories(plan)) {
    Packing packing = packing_of(program, plan, memory);
    const std::vector<std::vector<int>> lists = repeating_groups(program, plan, memory, packing, rings);
    if (lists.empty()) continue;
    packing = in_rings(std::move(packing), lists);
    write_offsets(program, plan, memory, packing, solve(packing));
  }
  return with_periods(program, std::move(plan));
}

int64_t ram_bytes(const Plan& plan) {
  int64_t bytes = 0;
  for (const MemoryId memory : writable_memories(plan)) bytes += plan.memories[memory].bytes;
  return bytes;
}

}  // namespace

Plan with_short_tables(const Program& program, Plan plan, const PlanOptions& options) {
  if (options.random_seed) return *options.random_seed % 2 == 0 ? plan : repeating(program, plan, true);
  const bool is_flash_short = options.flash_byte_cycles > 0;
  const int64_t table_bytes = row_table_bytes(program, plan);
  const bool is_long = table_bytes >= least_table_bytes &&
                       table_bytes * most_constants_for_table >= plan.memories[constant_memory].bytes;
  if (!is_long && !(is_flash_short && table_bytes >= least_table_bytes / 4)) return plan;

  const int64_t room_bytes = options.budget_bytes.value_or(INT64_MAX);
  const int64_t free_bytes =
      is_flash_short ? options.budget_bytes.value_or(options.ample_for_tables_bytes) : 0;
  const auto cost_bytes = [&](const Plan& each) {
    return row_table_bytes(program, each) + flash_bytes_for_ram * std::max(ram_bytes(each), free_bytes);
  };
  for (const bool rings : {true, false}) {
    // The code that follows rings must be paid for too.
    if (rings && table_bytes < least_table_bytes) continue;
    Plan shorter = repeating(program, plan, rings);
    const auto is_full = [&](MemoryId id) { return overflows(shorter.memories[id]); };
    if (cost_bytes(shorter) + table_bytes / 8 < cost_bytes(plan) &&
        shorter.memories[arena_memory].bytes <= room_bytes &&
        std::ranges::none_of(writable_memories(shorter), is_full))
      return shorter;
  }
  return plan;
}

}  // namespace snugc
