#include "instances.h"

#include <rapidcheck.h>

#include "base/integers.h"

namespace snugc::alloc {
namespace {

int64_t pick(int64_t first, int64_t end) { return *rc::gen::resize(100, rc::gen::inRange(first, end)); }

}  // namespace

Group buffer(int64_t first_time, int64_t end_time, int64_t size_bytes, int64_t alignment_bytes) {
  return {{{first_time, end_time, 0, size_bytes}}, alignment_bytes};
}

std::vector<Group> pick_groups(int most_groups) {
  const bool plain = pick(0, 3) == 0;
  const int64_t grain = plain ? 1 : pick(1, 3);
  std::vector<Group> groups(pick(0, most_groups + 1));
  for (Group& group : groups) {
    group.alignment_bytes = grain * (plain || pick(0, 3) > 0 ? 1 : pick(2, 5));
    group.pieces.resize(plain || pick(0, 3) > 0 ? 1 : pick(0, 4));
    for (Piece& piece : group.pieces) {
      piece.first_time = pick(-2, most_groups);
      piece.end_time = piece.first_time + pick(0, 7);
      piece.offset_bytes = group.pieces.size() > 1 ? grain * pick(0, 4) : 0;
      piece.size_bytes = pick(0, 6);
    }
    if (plain || pick(0, 8) > 0) continue;
    const int64_t offset = group.alignment_bytes * pick(0, 5);
    const bool free = std::ranges::none_of(groups, [&](const Group& other) {
      return other.fixed_offset_bytes && collide(group, offset, other, *other.fixed_offset_bytes);
    });
    if (free) group.fixed_offset_bytes = offset;
  }
  return groups;
}

bool collide(const Group& a, int64_t a_offset, const Group& b, int64_t b_offset) {
  const auto bytes = [](const Piece& piece, int64_t offset) {
    return Range{offset + piece.offset_bytes, offset + piece.offset_bytes + piece.size_bytes};
  };
  for (const Piece& p : a.pieces) {
    for (const Piece& q : b.pieces) {
      if (!intersection({p.first_time, p.end_time}, {q.first_time, q.end_time}).empty() &&
          !intersection(bytes(p, a_offset), bytes(q, b_offset)).empty()) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace snugc::alloc
