#include "instances.h"

#include <rapidcheck.h>

#include <array>

#include "alloc/search.h"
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
      piece.first_time = pick(-2, most_groups / 2 + 1);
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

std::vector<Group> row_cascade(int64_t rows) {
  constexpr std::array<int64_t, 5> row_bytes = {660, 1320, 412, 740, 96};
  constexpr int64_t period = row_bytes.size() + 1;
  std::vector<Group> groups(2, Group{.alignment_bytes = 4});
  for (int64_t row = 0; row < rows; ++row) {
    groups[0].pieces.push_back({0, (row + 1) * period + 1, row * 120, 120});
    int64_t step = row * period;
    for (const int64_t size_bytes : row_bytes) {
      const int64_t rows_kept = size_bytes > 1000 ? 0 : 2;
      groups.push_back(buffer(step, step + rows_kept * period + 2, size_bytes, 4));
      groups.push_back(buffer(step, step + 1, 32 + 48 * (step % period), 4));
      ++step;
    }
    groups[1].pieces.push_back({step, (rows + 3) * period, row * 8, 8});
  }
  return groups;
}

std::vector<Group> cut_square(int64_t side, int64_t most_bytes) {
  Random random;
  std::vector<int64_t> floor(side);
  std::vector<Group> groups;
  for (auto low = floor.begin(); *low < side; low = std::ranges::min_element(floor)) {
    const auto wall = std::find_if(low, floor.end(), [&](int64_t level) { return level != *low; });
    const int64_t life = std::min(wall - low, 1 + random.below(side / 2));
    const int64_t size_bytes = std::min(side - *low, 1 + random.below(most_bytes));
    groups.push_back(buffer(low - floor.begin(), low - floor.begin() + life, size_bytes));
    std::fill_n(low, life, *low + size_bytes);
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
