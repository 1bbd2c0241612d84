// If a placement fits, so does one in which no item can move to a lower free offset. The search builds
// those from the bottom up. Every item that is not yet placed has a lowest offset that it could still
// take. At each node, one of the lowest items either takes that offset or is postponed, and must then
// rest on something else.
//
// A branch ends when the lowest waiting block of a section, with all its waiting bytes stacked on it,
// passes the height; or when nothing can fill the hole that a postponed item left. Items that no longer
// meet in time are solved apart. Sections that overflow take blame, and later attempts start there.
#include "alloc/exact.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

namespace snugc::alloc {
namespace {

constexpr int64_t dead_ends_per_attempt = 50;

// 1 1 2 1 1 2 4 1 1 2 ...: mostly short attempts, and yet some of every length.
int64_t luby(uint64_t index) {
  while (!std::has_single_bit(index + 1)) index -= std::bit_floor(index) - 1;
  return static_cast<int64_t>((index + 1) / 2);
}

class Attempt {
 public:
  Attempt(const Problem& problem, int64_t height_bytes, std::vector<double> priority, int64_t dead_ends,
          std::vector<double>& blame, Effort& effort)
      : problem_(problem),
        height_bytes_(height_bytes),
        priority_(std::move(priority)),
        dead_ends_left_(dead_ends),
        blame_(blame),
        effort_(effort),
        states_(problem.items.size()),
        sections_(problem.load_bytes.size() + 1),
        floor_bytes_(problem.load_bytes.size()) {}

  bool search() {
    std::vector<int> items;
    for (int index = 0; index < problem_.item_count(); ++index) {
      const Item& item = problem_.items[index];
      if (item.fixed_offset_bytes || item.first_block == item.end_block) {
        states_[index].lowest_bytes = item.fixed_offset_bytes.value_or(0);
        place(index);
      } else {
        items.push_back(index);
      }
    }
    std::ranges::stable_sort(items, {}, [&](int item) { return problem_.items[item].first_section; });
    return solve_apart(items);
  }

  bool gave_up() const { return dead_ends_left_ < 0 || effort_.exhausted(); }

  Offsets offsets() const {
    Offsets offsets;
    for (const State& state : states_) offsets.push_back(state.lowest_bytes);
    return offsets;
  }

 private:
  struct State {
    int64_t lowest_bytes = 0;        // once placed, its offset
    int64_t hole_bytes = unbounded;  // an offset that it declined, and that is still free
    bool placed = false;
  };

  struct Section {
    int64_t waiting_bytes = 0;
    int candidates = 0;
  };

  // Items that meet in time, by birth. Some may have been placed since.
  struct Cluster {
    std::span<const int> items;
    Range sections;
  };

  State& change(int item) {
    trail_.emplace_back(item, states_[item]);
    return states_[item];
  }

  void undo(size_t trail_size) {
    for (; trail_.size() > trail_size; trail_.pop_back()) states_[trail_.back().first] = trail_.back().second;
  }

  void raise(int item, int64_t offset_bytes) {
    change(item).lowest_bytes = round_up(offset_bytes, problem_.items[item].alignment_bytes);
  }

  // Visits each block that lives beside one of the item's, with the other item and the bounds between
  // which the item's offset, less the other's, makes them collide.
  template <typename Visit>
  void for_each_clash(int item, Visit visit) {
    for (const Block& own : problem_.blocks_of(item)) {
      for (const Block& block : problem_.blocks) {
        if (block.first_section < own.end_section && own.first_section < block.end_section &&
            block.item != item) {
          const int64_t apart = block.offset_bytes - own.offset_bytes;
          visit(block.item, apart - own.size_bytes, apart + block.size_bytes);
        }
      }
      effort_.spend(std::ssize(problem_.blocks) / 4);
    }
  }

  void place(int item) {
    change(item).placed = true;
    const int64_t offset = states_[item].lowest_bytes;
    for_each_clash(item, [&](int other, int64_t below, int64_t above) {
      if (states_[other].placed) return;
      const auto collides = [&](int64_t at) { return below < offset - at && offset - at < above; };
      if (collides(states_[other].hole_bytes)) change(other).hole_bytes = unbounded;
      if (collides(states_[other].lowest_bytes)) raise(other, offset - below);
    });
  }

  bool solve_apart(std::span<const int> items) {
    std::vector<Cluster> clusters;
    for (auto next = items.begin(); next != items.end(); ++next) {
      if (states_[*next].placed) continue;
      const Item& item = problem_.items[*next];
      if (clusters.empty() || clusters.back().sections.end <= item.first_section)
        clusters.push_back({{next, 1}});
      Cluster& cluster = clusters.back();
      cluster.items = {cluster.items.begin(), next + 1};
      cluster.sections = hull(cluster.sections, {item.first_section, item.end_section});
    }
    if (clusters.size() > 1) {
      // A dead end anywhere is cheaper to find now than after solving the other clusters.
      if (!std::ranges::all_of(clusters, [&](const Cluster& cluster) { return survey(cluster); }))
        return false;
      std::ranges::stable_sort(clusters, std::greater(), [&](const Cluster& cluster) {
        return *std::max_element(blame_.begin() + cluster.sections.first,
                                 blame_.begin() + cluster.sections.end);
      });
    }
    return std::ranges::all_of(clusters, [&](const Cluster& cluster) { return solve(cluster); });
  }

  bool solve(const Cluster& cluster) {
    while (!gave_up() && survey(cluster)) {
      const int item = choose(cluster);
      const int64_t offset = states_[item].lowest_bytes;
      int64_t free_from = offset;     // above the placed items that are in its way
      int64_t next_rest = unbounded;  // the least higher offset at which it could rest on something
      bool contested = false;
      bool out_of_order = false;
      for_each_clash(item, [&](int other, int64_t below, int64_t above) {
        const State& state = states_[other];
        const int64_t rest = state.lowest_bytes + above;
        const bool reaches = state.lowest_bytes + below < offset;
        if (!state.placed || rest > offset) next_rest = std::min(next_rest, std::max(rest, offset + 1));
        if (!state.placed) {
          contested |= reaches;
        } else if (rest == offset) {
          out_of_order |= goes_below_twin(item, other);
        } else if (reaches) {
          free_from = std::max(free_from, rest);
        }
      });
      if (free_from > offset) {
        raise(item, free_from);
        continue;
      }
      if (!out_of_order) {
        const size_t trail_size = trail_.size();
        place(item);
        if (solve_apart(cluster.items)) return true;
        undo(trail_size);
      }
      if (!contested) return false;
      raise(item, next_rest);
      states_[item].hole_bytes = std::min(states_[item].hole_bytes, offset);
    }
    return false;
  }

  // Two plain items with one lifetime can swap when they touch, so only one order needs trying.
  bool goes_below_twin(int item, int other) const {
    const auto padding = [&](int index) {
      const Item& twin = problem_.items[index];
      const Block& block = problem_.blocks[twin.first_block];
      const bool plain = twin.end_block == twin.first_block + 1 && block.offset_bytes == 0 &&
                         twin.alignment_bytes == problem_.grain_bytes && !twin.fixed_offset_bytes;
      return plain ? std::optional(block.size_bytes - twin.extent_bytes) : std::nullopt;
    };
    const Item& a = problem_.items[item];
    const Item& b = problem_.items[other];
    return a.first_section == b.first_section && a.end_section == b.end_section && padding(item) &&
           padding(item) == padding(other) &&
           std::pair(priority_[item], other) > std::pair(priority_[other], item);
  }

  // Sums up the cluster's sections. Returns false at a dead end.
  bool survey(const Cluster& cluster) {
    const auto [first, end] = cluster.sections;
    std::fill(floor_bytes_.begin() + first, floor_bytes_.begin() + end, unbounded);
    std::fill(sections_.begin() + first, sections_.begin() + end + 1, Section{});
    bool alive = true;
    int64_t cells = 0;
    level_bytes_ = unbounded;
    for (const int item : cluster.items) {
      const State& state = states_[item];
      if (state.placed) continue;
      alive &= state.lowest_bytes + problem_.items[item].extent_bytes <= height_bytes_;
      level_bytes_ = std::min(level_bytes_, state.lowest_bytes);
      for (const Block& block : problem_.blocks_of(item)) {
        const int64_t address = state.lowest_bytes + block.offset_bytes;
        for (int64_t& floor : floors_of(block)) floor = std::min(floor, address);
        sections_[block.first_section].waiting_bytes += block.size_bytes;
        sections_[block.end_section].waiting_bytes -= block.size_bytes;
        cells += block.end_section - block.first_section;
      }
    }
    effort_.spend(10 + std::ssize(cluster.items) + cells / 12 + (end - first) / 2);

    int64_t waiting_bytes = 0;
    for (int64_t section = first; section < end; ++section) {
      waiting_bytes += sections_[section].waiting_bytes;
      sections_[section].waiting_bytes = waiting_bytes;
      if (waiting_bytes > 0 && slack_bytes(section) < 0) {
        blame_[section] += 1;
        alive = false;
      }
    }
    alive = alive && std::ranges::none_of(cluster.items, [&](int item) { return leaves_a_hole(item); });
    if (!alive) --dead_ends_left_;
    return alive;
  }

  std::span<int64_t> floors_of(const Block& block) {
    return {floor_bytes_.begin() + block.first_section, floor_bytes_.begin() + block.end_section};
  }

  int64_t slack_bytes(int64_t section) const {
    return height_bytes_ + problem_.most_padding_bytes - floor_bytes_[section] -
           sections_[section].waiting_bytes;
  }

  bool leaves_a_hole(int item) {
    const State& state = states_[item];
    return !state.placed && state.hole_bytes != unbounded &&
           std::ranges::all_of(problem_.blocks_of(item), [&](const Block& block) {
             return std::ranges::min(floors_of(block)) >=
                    state.hole_bytes + block.offset_bytes + block.size_bytes;
           });
  }

  // Among the lowest items: in the section with the fewest choices for its blame, the one of most priority.
  int choose(const Cluster& cluster) {
    candidates_.clear();
    for (const int index : cluster.items) {
      if (states_[index].placed || states_[index].lowest_bytes != level_bytes_) continue;
      candidates_.push_back(index);
      ++sections_[problem_.items[index].first_section].candidates;
      --sections_[problem_.items[index].end_section].candidates;
    }
    int64_t tightest = 0;
    double least_freedom = std::numeric_limits<double>::infinity();
    int candidates = 0;
    for (int64_t section = cluster.sections.first; section < cluster.sections.end; ++section) {
      candidates += sections_[section].candidates;
      if (candidates == 0) continue;
      const double freedom = (candidates + (slack_bytes(section) > 0 ? 1 : 0)) / blame_[section];
      if (freedom < least_freedom) {
        least_freedom = freedom;
        tightest = section;
      }
    }
    return std::ranges::max(candidates_, {}, [&](int index) {
      const Item& item = problem_.items[index];
      return std::pair(item.first_section <= tightest && tightest < item.end_section, priority_[index]);
    });
  }

  const Problem& problem_;
  int64_t height_bytes_;
  std::vector<double> priority_;
  int64_t dead_ends_left_;
  std::vector<double>& blame_;
  Effort& effort_;
  std::vector<State> states_;
  std::vector<std::pair<int, State>> trail_;

  // From the last survey.
  std::vector<Section> sections_;
  std::vector<int64_t> floor_bytes_;  // per section: the lowest address that a waiting block could take
  int64_t level_bytes_ = 0;           // the lowest offset that a waiting item could take
  std::vector<int> candidates_;
};

}  // namespace

// The search recurses once for each item, and each node looks at every block.
bool ExactSearch::suits(const Problem& problem) { return problem.blocks.size() <= 4000; }

ExactSearch::ExactSearch(const Problem& problem) : problem_(problem), blame_(problem.load_bytes.size(), 1) {
  int64_t cells = 0;
  for (const Block& block : problem.blocks) cells += block.end_section - block.first_section;
  dive_steps_ = problem.item_count() * (std::ssize(problem.blocks) + cells / 24);
}

void ExactSearch::attempt(Best& best, Effort& effort) {
  std::vector<double> blame_before(blame_.size() + 1);
  std::partial_sum(blame_.begin(), blame_.end(), blame_before.begin() + 1);
  std::vector<double> priority;
  const int64_t kind = random_.below(4);
  for (const Item& item : problem_.items) {
    const double life = item.end_section - item.first_section;
    const double area = life * static_cast<double>(item.extent_bytes);
    const double blame = blame_before[item.end_section] - blame_before[item.first_section];
    priority.push_back((kind == 0 ? life : kind == 1 ? area : blame) * (1 + random_.fraction() / 2));
  }
  // Most attempts aim at the goal: a tight height prunes more, and can be easier than a loose one.
  const int64_t height_bytes = best.target_bytes(attempts_ % 4 != 1 ? 0 : 1 - random_.fraction() * 0.5);
  const int64_t dead_ends = dead_ends_per_attempt * luby(1 + attempts_++ / 2);

  Attempt attempt(problem_, height_bytes, std::move(priority), dead_ends, blame_, effort);
  if (attempt.search()) {
    best.offer(attempt.offsets());
  } else if (!attempt.gave_up()) {
    best.rule_out(height_bytes);
  }
  for (double& blame : blame_) blame = 1 + 0.9 * (blame - 1);
}

}  // namespace snugc::alloc
