// Guided local search. A colliding item moves to the offset where its weighted overlap is least. When
// no offset is better than its own, the pairs that it collides with gain weight, until one gives way.
// Pairs that live together for long start heavier, so short lives move around long ones.
#include "alloc/repair.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "alloc/occupancy.h"

namespace snugc::alloc {
namespace {

constexpr int64_t most_obstacles = 2'000'000;
constexpr int64_t steps_per_attempt = 200'000;
// For the deepest press; a shallow one gets a tenth of this.
constexpr double most_patience_steps = 15e6;

}  // namespace

// The obstacles of any one item must fit the total.
bool RepairSearch::suits(const Problem& problem) {
  std::vector<int64_t> born_before(problem.load_bytes.size() + 1);
  std::vector<int64_t> dead_by(problem.load_bytes.size() + 1);
  for (const Block& block : problem.blocks) {
    ++born_before[block.first_section + 1];
    ++dead_by[block.end_section];
  }
  std::partial_sum(born_before.begin(), born_before.end(), born_before.begin());
  std::partial_sum(dead_by.begin(), dead_by.end(), dead_by.begin());
  std::vector<int64_t> meetings(problem.items.size());
  for (const Block& block : problem.blocks) {
    meetings[block.item] += born_before[block.end_section] - dead_by[block.first_section];
  }
  return std::ranges::all_of(meetings, [](int64_t count) { return count <= most_obstacles; });
}

RepairSearch::RepairSearch(const Problem& problem)
    : problem_(problem),
      finder_(problem),
      suspected_(problem.items.size()),
      obstacles_(problem.items.size()) {}

void RepairSearch::attempt(Best& best, Effort& effort) {
  const int64_t start = effort.spent();
  if (patience_steps_ <= 0 || height_bytes_ >= best.height_bytes()) press(best, effort);
  while (!suspects_.empty() && !effort.exhausted() && effort.spent() < start + steps_per_attempt) {
    std::swap(suspects_[random_.below(std::ssize(suspects_))], suspects_.back());
    const int item = suspects_.back();
    suspects_.pop_back();
    suspected_[item] = false;
    if (obstacle_count_ > most_obstacles) forget_obstacles();
    settle(item, effort);
  }
  patience_steps_ -= effort.spent() - start;
  if (suspects_.empty()) best.offer(offsets_);
}

// Lets items fall, lowest first, which gathers the free space at the top. Large groups stay.
void RepairSearch::drop(Effort& effort) {
  const auto stays = [&](int item) {
    return problem_.items[item].fixed_offset_bytes || problem_.is_large_group(item);
  };
  std::vector<int> items(offsets_.size());
  std::iota(items.begin(), items.end(), 0);
  std::ranges::stable_sort(items, {}, [&](int item) { return stays(item) ? -1 : offsets_[item]; });
  Occupancy occupancy(problem_);
  for (const int item : items) offsets_[item] = occupancy.place(item, stays(item) ? offsets_[item] : 0);
  effort.spend(60 * std::ssize(problem_.blocks));
}

void RepairSearch::press(const Best& best, Effort& effort) {
  offsets_ = best.offsets();
  drop(effort);
  // A shallow press is quick, but only a deep one shakes a placement out of its pattern.
  const double depth = random_.fraction();
  height_bytes_ = best.target_bytes(1 - 0.7 * depth);
  patience_steps_ = static_cast<int64_t>(most_patience_steps * (0.1 + depth));
  touch_cost_bytes_ = static_cast<double>(height_bytes_) / 100;
  suspects_.clear();
  suspected_.assign(suspected_.size(), false);
  for (int item = 0; item < problem_.item_count(); ++item) {
    for (Obstacle& obstacle : obstacles_[item]) obstacle.weight = obstacle.first_weight;
    const int64_t highest = problem_.items[item].highest_offset_bytes(height_bytes_);
    if (offsets_[item] > highest) {
      offsets_[item] = highest;
      suspect(item);
    }
  }
  effort.spend(problem_.item_count() + obstacle_count_ / 4);
}

void RepairSearch::suspect(int item) {
  if (!suspected_[item]) suspects_.push_back(item);
  suspected_[item] = true;
}

void RepairSearch::settle(int item, Effort& effort) {
  const Move current{offsets_[item], refresh(item, effort)};
  if (current.cost == 0) return;
  const Move move = problem_.items[item].fixed_offset_bytes ? current : cheapest_move(item, current, effort);
  offsets_[item] = move.offset_bytes;
  if (move.cost == 0) return;

  const bool stuck = move.cost >= current.cost;
  if (stuck) suspect(item);
  for (Obstacle& obstacle : obstacles_[item]) {
    if (obstacle.below_bytes >= move.offset_bytes) break;
    if (obstacle.above_bytes <= move.offset_bytes) continue;
    suspect(obstacle.other);
    if (!stuck) continue;
    obstacle.weight += obstacle.first_weight;
    for (Obstacle& reverse : obstacles_of(obstacle.other, effort)) {
      if (reverse.other == item) reverse.weight = obstacle.weight;
    }
    effort.spend(std::ssize(obstacles_[obstacle.other]) / 8);
  }
}

std::vector<RepairSearch::Obstacle>& RepairSearch::obstacles_of(int index, Effort& effort) {
  std::vector<Obstacle>& obstacles = obstacles_[index];
  if (!obstacles.empty()) return obstacles;
  const Item& item = problem_.items[index];
  const std::vector<Clash> clashes = finder_.clashes_of(index, effort);
  obstacles.reserve(clashes.size());
  for (const Clash& clash : clashes) {
    const Item& other = problem_.items[clash.other];
    const int64_t at = offsets_[clash.other];
    const int shared =
        std::min(item.end_section, other.end_section) - std::max(item.first_section, other.first_section);
    const float weight = std::sqrt(static_cast<float>(shared));
    obstacles.push_back({at + clash.below_bytes, at + clash.above_bytes, at, clash.other,
                         static_cast<float>(std::min(item.extent_bytes, other.extent_bytes)), weight,
                         weight});
  }
  std::ranges::stable_sort(obstacles, {}, &Obstacle::below_bytes);
  obstacle_count_ += std::ssize(obstacles);
  effort.spend(6 * std::ssize(obstacles));
  return obstacles;
}

void RepairSearch::forget_obstacles() {
  obstacles_ = std::vector<std::vector<Obstacle>>(obstacles_.size());
  obstacle_count_ = 0;
}

double RepairSearch::cost_of(const Obstacle& obstacle, int64_t offset_bytes) const {
  const int64_t depth = std::min(offset_bytes - obstacle.below_bytes, obstacle.above_bytes - offset_bytes);
  if (depth <= 0) return 0;
  return obstacle.weight *
         (std::min<double>(static_cast<double>(depth), obstacle.depth_cap_bytes) + touch_cost_bytes_);
}

// Brings the item's obstacles up to date, and returns the cost of its offset. Few have moved since the
// last time, so insertion sorts them fastest.
double RepairSearch::refresh(int item, Effort& effort) {
  std::vector<Obstacle>& obstacles = obstacles_of(item, effort);
  double cost = 0;
  int64_t shifts = 0;
  for (auto next = obstacles.begin(); next != obstacles.end(); ++next) {
    const int64_t moved_bytes = offsets_[next->other] - next->other_offset_bytes;
    next->below_bytes += moved_bytes;
    next->above_bytes += moved_bytes;
    next->other_offset_bytes += moved_bytes;
    cost += cost_of(*next, offsets_[item]);
    if (next == obstacles.begin() || next[-1].below_bytes <= next->below_bytes) continue;
    const Obstacle obstacle = *next;
    auto slot = next;
    for (; slot != obstacles.begin() && slot[-1].below_bytes > obstacle.below_bytes; --slot) *slot = slot[-1];
    *slot = obstacle;
    shifts += next - slot;
  }
  effort.spend(10 + std::ssize(obstacles) / 2 + shifts / 5);
  return cost;
}

// The cost is least where the item touches an obstacle, the bottom or the top.
RepairSearch::Move RepairSearch::cheapest_move(int index, Move current, Effort& effort) {
  const Item& item = problem_.items[index];
  const std::vector<Obstacle>& obstacles = obstacles_[index];
  const auto count = std::ssize(obstacles);
  reach_bytes_.resize(obstacles.size());
  int64_t reach = -unbounded;
  for (int64_t i = 0; i < count; ++i) reach_bytes_[i] = reach = std::max(reach, obstacles[i].above_bytes);

  const int64_t highest = item.highest_offset_bytes(height_bytes_);
  Move best = current;
  int64_t ties = 0;
  int64_t visited = 0;
  // Sums outwards from a nearby obstacle, and stops as soon as the offset cannot win.
  const auto consider = [&](int64_t offset, int64_t near) {
    if (offset < 0 || offset > highest || offset == current.offset_bytes) return;
    double cost = 0;
    for (int64_t i = near; cost <= best.cost && i < count && obstacles[i].below_bytes < offset;
         ++i, ++visited) {
      cost += cost_of(obstacles[i], offset);
    }
    for (int64_t i = near - 1; cost <= best.cost && i >= 0 && reach_bytes_[i] > offset; --i, ++visited) {
      cost += cost_of(obstacles[i], offset);
    }
    if (cost < best.cost) ties = 0;
    if (cost <= best.cost && random_.below(++ties) == 0) best = {offset, cost};
  };
  const bool always_aligned = item.alignment_bytes == problem_.grain_bytes;
  const auto align_up = [&](int64_t offset) {
    return always_aligned ? offset : round_up(offset, item.alignment_bytes);
  };
  consider(0, 0);
  consider(highest, count);
  for (int64_t i = 0; i < count; ++i) {
    const Obstacle& obstacle = obstacles[i];
    if (i == 0 || obstacle.below_bytes != obstacles[i - 1].below_bytes)
      consider(-align_up(-obstacle.below_bytes), i);
    if (i == 0 || obstacle.above_bytes != obstacles[i - 1].above_bytes)
      consider(align_up(obstacle.above_bytes), i + 1);
  }
  effort.spend(count + visited / 3);
  return best;
}

}  // namespace snugc::alloc
