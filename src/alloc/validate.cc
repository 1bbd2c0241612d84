#include <algorithm>
#include <limits>
#include <map>

#include "alloc/alloc.h"
#include "base/text.h"

namespace snugc::alloc {
namespace {

struct Tenant {
  size_t group = 0;
  int64_t end_time = std::numeric_limits<int64_t>::min();
};

struct Placed {
  Piece piece;  // at its absolute offset
  size_t group = 0;
};

}  // namespace

// Replays the births in order, remembering for each address who holds it and until when.
std::optional<Collision> find_collision(const std::vector<Group>& groups,
                                        const std::vector<int64_t>& offsets_bytes) {
  std::vector<Placed> placed;
  for (size_t group = 0; group < groups.size(); ++group) {
    for (Piece piece : groups[group].pieces) {
      piece.offset_bytes += offsets_bytes[group];
      if (piece.first_time < piece.end_time) placed.push_back({piece, group});
    }
  }
  std::ranges::stable_sort(placed, {}, [](const Placed& p) { return p.piece.first_time; });
  std::map<int64_t, Tenant> tenants = {{0, {}}};
  const auto boundary = [&](int64_t address) {
    return tenants.emplace(address, std::prev(tenants.upper_bound(address))->second).first;
  };
  for (const auto& [piece, group] : placed) {
    const auto first = boundary(piece.offset_bytes);
    const auto last = boundary(piece.offset_bytes + piece.size_bytes);
    for (auto run = first; run != last;) {
      Tenant& tenant = run->second;
      if (tenant.group != group && tenant.end_time > piece.first_time) {
        return Collision{tenant.group, group, run->first, piece.first_time};
      }
      tenant = {group, std::max(tenant.end_time, piece.end_time)};
      const bool continues = run != first && std::prev(run)->second.end_time == tenant.end_time;
      run = continues ? tenants.erase(run) : std::next(run);
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_fault(const std::vector<Group>& groups, const Solution& solution) {
  if (solution.offsets_bytes.size() != groups.size()) {
    return fmt::format("{} offsets for {} groups", solution.offsets_bytes.size(), groups.size());
  }
  for (size_t index = 0; index < groups.size(); ++index) {
    const Group& group = groups[index];
    const int64_t offset = solution.offsets_bytes[index];
    if (offset < 0) return fmt::format("group {} has the negative offset {}", index, offset);
    if (offset % group.alignment_bytes != 0) {
      return fmt::format("group {} at {} is not aligned to {}", index, offset, group.alignment_bytes);
    }
    if (group.fixed_offset_bytes.value_or(offset) != offset) {
      return fmt::format("group {} has left its fixed offset for {}", index, offset);
    }
    for (const Piece& piece : group.pieces) {
      if (offset + piece.offset_bytes + piece.size_bytes > solution.height_bytes) {
        return fmt::format("group {} ends above the height of {}", index, solution.height_bytes);
      }
    }
  }
  const std::optional<Collision> collision = find_collision(groups, solution.offsets_bytes);
  if (!collision) return std::nullopt;
  return fmt::format("groups {} and {} both hold byte {} at time {}", collision->earlier_group,
                     collision->later_group, collision->address, collision->time);
}

}  // namespace snugc::alloc
