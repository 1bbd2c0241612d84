#include "planner/storages.h"

#include <algorithm>
#include <map>

#include "planner/allocate.h"

namespace snugc {
namespace {

struct Tenant {
  int64_t bytes = 0;
  Range tasks;  // in running order
  std::vector<int> buffers;
};

std::vector<Tenant> tenants_of(const Program& program, const Plan& plan) {
  std::vector<int64_t> task_at = {0};
  for (int64_t index = 0; index < std::ssize(plan.cascades); ++index)
    task_at.insert(task_at.end(), plan.cascades[index].steps.size(), index);
  std::map<std::pair<ValueId, Buffer::Kind>, Tenant> by_value;
  for (int index = 0; index < std::ssize(plan.buffers); ++index) {
    const Buffer& buffer = plan.buffers[index];
    Tenant& tenant = by_value[{buffer.value, buffer.kind}];
    tenant.bytes =
        buffer.kind == Buffer::Kind::rows ? program.values[buffer.value].size_bytes() : buffer.bytes;
    tenant.tasks = hull(tenant.tasks, {task_at.at(buffer.times.first), task_at.at(buffer.times.end - 1) + 1});
    tenant.buffers.push_back(index);
  }
  std::vector<Tenant> tenants;
  tenants.reserve(by_value.size());
  for (auto& entry : by_value) tenants.push_back(std::move(entry.second));
  return tenants;
}

struct Room {
  int64_t offset_bytes = 0;
  std::vector<Range> stays;
};

}  // namespace

Plan allocate_in_storages(const Program& program, Plan plan) {
  std::vector<Tenant> tenants = tenants_of(program, plan);
  std::ranges::stable_sort(tenants, {}, [](const Tenant& tenant) { return -tenant.bytes; });
  const Packing packing = packing_of(program, plan);
  alloc::Solution solution{std::vector<int64_t>(packing.groups.size())};
  std::vector<Room> rooms;
  for (const Tenant& tenant : tenants) {
    auto room = std::ranges::find_if(rooms, [&](const Room& other) {
      return std::ranges::all_of(other.stays,
                                 [&](Range stay) { return intersection(stay, tenant.tasks).empty(); });
    });
    if (room == rooms.end()) {
      room = rooms.insert(rooms.end(), {solution.height_bytes});
      solution.height_bytes += round_up(tenant.bytes, word_bytes);
    }
    room->stays.push_back(tenant.tasks);
    for (const int index : tenant.buffers) {
      const Buffer& buffer = plan.buffers[index];
      const Value& value = program.values[buffer.value];
      const bool is_band = buffer.kind == Buffer::Kind::rows && !value.contiguous;
      solution.offsets_bytes[packing.places[index].group] =
          room->offset_bytes + (is_band ? buffer.rows.first * value.row_bytes : 0);
    }
  }
  return allocate(program, std::move(plan), solution);
}

}  // namespace snugc
