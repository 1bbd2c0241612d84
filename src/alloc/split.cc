#include "alloc/split.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "alloc/first_fit.h"
#include "alloc/occupancy.h"

namespace snugc::alloc {
namespace {

constexpr int64_t most_crossing_items = 8;
constexpr int64_t least_part_items = 40;
constexpr size_t most_cuts = 63;

}  // namespace

std::vector<int> find_cuts(const Problem& problem) {
  // For the boundary before each section.
  const size_t boundaries = problem.load_bytes.size() + 1;
  std::vector<int64_t> crossing_items(boundaries);
  std::vector<int64_t> crossing_bytes(boundaries);
  std::vector<int64_t> born_before(boundaries);
  for (const Item& item : problem.items) {
    if (item.end_section == 0) continue;
    ++born_before[item.first_section + 1];
    ++crossing_items[item.first_section + 1];
    --crossing_items[item.end_section];
    crossing_bytes[item.first_section + 1] += item.extent_bytes;
    crossing_bytes[item.end_section] -= item.extent_bytes;
  }
  for (std::vector<int64_t>* changes : {&crossing_items, &crossing_bytes, &born_before}) {
    std::partial_sum(changes->begin(), changes->end(), changes->begin());
  }

  std::vector<int> candidates;
  for (int section = 1; section < problem.section_count(); ++section) {
    if (crossing_items[section] <= most_crossing_items &&
        crossing_bytes[section] <= problem.lower_bound_bytes / 2) {
      candidates.push_back(section);
    }
  }
  std::ranges::stable_sort(candidates, {}, [&](int section) { return crossing_bytes[section]; });
  std::set<int> edges = {0, problem.section_count()};
  for (const int section : candidates) {
    const auto after = edges.upper_bound(section);
    const int64_t smaller_side = std::min(born_before[*after] - born_before[section],
                                          born_before[section] - born_before[*std::prev(after)]);
    if (smaller_side >= least_part_items && edges.size() < most_cuts + 2) edges.insert(section);
  }
  if (edges.size() <= 2) return {};
  return {std::next(edges.begin()), std::prev(edges.end())};
}

SplitSearch::SplitSearch(const std::vector<Group>& groups, const Problem& problem,
                         const std::vector<int>& cuts)
    : groups_(groups), pins_bytes_(groups.size()), parts_(cuts.size() + 1) {
  const auto part_of = [&](int section) { return std::ranges::upper_bound(cuts, section) - cuts.begin(); };
  Occupancy occupancy(problem);
  for (const int index : sorted_items(problem, Order::longest_lived)) {
    const Item& item = problem.items[index];
    const auto first = part_of(item.first_section);
    const auto last = part_of(item.end_section - 1);
    if (first != last || item.fixed_offset_bytes) {
      pins_bytes_[index] = occupancy.place(index, item.fixed_offset_bytes.value_or(0));
    }
    for (auto part = first; part <= last; ++part) parts_[part].items.push_back(index);
  }
}

void SplitSearch::attempt(Best& best, Effort& effort) {
  const auto height_of = [](const Part& part) {
    return part.portfolio ? part.portfolio->best().height_bytes() : unbounded;
  };
  Part& highest = *std::ranges::max_element(parts_, {}, height_of);
  if (!highest.portfolio) {
    std::vector<Group> groups;
    for (const int item : highest.items)
      groups.emplace_back(groups_[item]).fixed_offset_bytes = pins_bytes_[item];
    highest.portfolio = std::make_shared<Portfolio>(make_problem(groups), best.goal_bytes());
    effort.spend(500 * std::ssize(highest.portfolio->problem().blocks));
  } else if (!highest.portfolio->finished()) {
    highest.portfolio->take_turn(effort);
  }
  if (height_of(*std::ranges::max_element(parts_, {}, height_of)) >= best.height_bytes()) return;

  Offsets offsets(groups_.size());
  for (const Part& part : parts_) {
    for (size_t index = 0; index < part.items.size(); ++index) {
      offsets[part.items[index]] = part.portfolio->best().offsets()[index];
    }
  }
  best.offer(offsets);
}

}  // namespace snugc::alloc
