// Each section has a floor, below which everything is settled. A valley is a run of sections with one
// floor and higher ones on both sides:
//
//   ####                 ###
//   ####  aaaaa bbbbbbbb ###      a and b: the row of items chosen for this valley
//   ########################
//
// Space that a valley's row leaves uncovered is lost, and the loss matters most in sections whose floor
// and waiting bytes are already close to the height. So the row is the set of waiting items that covers
// the most of that pressure, which is weighted interval scheduling. A valley that nothing fits rises to
// its lower wall.
#include "alloc/skyline.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "alloc/first_fit.h"
#include "alloc/mirror.h"
#include "alloc/occupancy.h"

namespace snugc::alloc {
namespace {

// A series ends after this many attempts without a gain.
constexpr int patience_attempts = 15;
// Anchored blocks are listed in each section of their lives.
constexpr int64_t most_anchored_entries = 8'000'000;

struct Shape {
  double filled = 0;  // the share of its bounding box that an item's blocks fill
  double centre = 0;  // of the blocks, from 0 at the bottom to 1 at the top
};

Shape shape_of(const Problem& problem, int index) {
  const Item& item = problem.items[index];
  const auto extent = static_cast<double>(item.extent_bytes);
  double area = 0;
  double moment = 0;
  for (const Block& block : problem.blocks_of(index)) {
    const double part = static_cast<double>(block.size_bytes) * (block.end_section - block.first_section);
    area += part;
    moment += part * (static_cast<double>(block.offset_bytes) + static_cast<double>(block.size_bytes) / 2);
  }
  return {area / extent / (item.end_section - item.first_section), moment / area / extent};
}

// A large group that grows or shrinks belongs at an edge, and a floor cannot describe the space under it.
bool needs_anchor(const Problem& problem, int index) {
  if (problem.items[index].fixed_offset_bytes || problem.blocks_of(index).empty()) return true;
  return problem.is_large_group(index) && shape_of(problem, index).filled < 0.9;
}

class Builder {
 public:
  Builder(const Problem& problem, const SkylineSearch::Style& style, const std::vector<int>& loose,
          int64_t height_bytes, Effort& effort)
      : problem_(problem),
        style_(style),
        effort_(effort),
        per_height_(1 / static_cast<double>(height_bytes)),
        offsets_(problem.items.size()),
        floor_bytes_(problem.load_bytes.size()),
        waiting_bytes_(problem.load_bytes),
        overhead_(problem.load_bytes.size()),
        first_waiting_(problem.load_bytes.size() + 1),
        pressure_before_(problem.load_bytes.size() + 1),
        rows_(problem.load_bytes.size() + 1) {
    for (const int index : loose) {
      const Item& item = problem.items[index];
      waiting_.push_back({index, item.end_section, style.item_weights[index]});
      ++first_waiting_[item.first_section + 1];
    }
    for (int section = 0; section < problem.section_count(); ++section) {
      end_waiting_.push_back(first_waiting_[section + 1] += first_waiting_[section]);
    }
    effort_.spend(int64_t{2} * (problem.item_count() + problem.section_count()));
  }

  // An input that dies from its low end hangs from the target, so that what it frees joins the free space.
  void anchor(const std::vector<int>& items, int64_t target_bytes) {
    if (items.empty()) return;
    Occupancy occupancy(problem_);
    for (const int index : items) {
      const Item& item = problem_.items[index];
      int64_t from = item.fixed_offset_bytes.value_or(0);
      const bool free = !item.fixed_offset_bytes && !problem_.blocks_of(index).empty();
      if (style_.hangs_groups && free && shape_of(problem_, index).centre > 0.5) {
        from = target_bytes = std::max<int64_t>(item.highest_offset_bytes(target_bytes), 0);
      }
      offsets_[index] = occupancy.place(index, from);
      for (const Block& block : problem_.blocks_of(index)) {
        const int64_t address = offsets_[index] + block.offset_bytes;
        for (int section = block.first_section; section < block.end_section; ++section) {
          overhead_[section].push_back({address, address + block.size_bytes});
        }
        effort_.spend(30 + 3 * (block.end_section - block.first_section));
        if (effort_.exhausted()) return;
      }
    }
    for (int section = 0; section < problem_.section_count(); ++section) {
      std::ranges::sort(overhead_[section], std::greater(), &Range::first);
      raise_floor(section, 0);
    }
  }

  std::optional<Offsets> build() {
    auto left = std::ssize(waiting_);
    const int count = problem_.section_count();
    for (int first = 0; left > 0 && !effort_.exhausted();) {
      const int64_t level = floor_bytes_[first];
      int end = first + 1;
      while (first > 0 && floor_bytes_[first - 1] == level) --first;
      while (end < count && floor_bytes_[end] == level) ++end;
      effort_.spend(2 + (end - first) / 16);
      const int64_t left_wall = first > 0 ? floor_bytes_[first - 1] : unbounded;
      const int64_t right_wall = end < count ? floor_bytes_[end] : unbounded;
      if (left_wall < level) {
        --first;
      } else if (right_wall < level) {
        first = end;
      } else {
        left -= fill_valley(first, end, std::min(left_wall, right_wall));
      }
    }
    if (effort_.exhausted()) return std::nullopt;
    return std::move(offsets_);
  }

 private:
  struct Waiting {
    int item = 0;
    int end_section = 0;
    double weight = 0;
  };

  // The best row from some section to the end of the valley.
  struct Row {
    double value = 0;
    int first_item = -1;  // in waiting_; -1 if the row leaves that section uncovered
  };

  int64_t ceiling_bytes(int section) const {
    return overhead_[section].empty() ? unbounded : overhead_[section].back().first;
  }

  void raise_floor(int section, int64_t address) {
    floor_bytes_[section] = std::max(floor_bytes_[section], address);
    for (auto& overhead = overhead_[section]; ceiling_bytes(section) <= floor_bytes_[section];
         overhead.pop_back()) {
      floor_bytes_[section] = std::max(floor_bytes_[section], overhead.back().end);
      waiting_bytes_[section] -= overhead.back().size();
    }
  }

  bool fits(int item, int64_t level, int64_t lowest_ceiling) {
    if (lowest_ceiling == unbounded) return true;
    const int64_t offset = round_up(level, problem_.items[item].alignment_bytes);
    if (offset + problem_.items[item].extent_bytes <= lowest_ceiling) return true;
    for (const Block& block : problem_.blocks_of(item)) {
      effort_.spend(1 + (block.end_section - block.first_section) / 16);
      for (int section = block.first_section; section < block.end_section; ++section) {
        if (offset + block.offset_bytes + block.size_bytes > ceiling_bytes(section)) return false;
      }
    }
    return true;
  }

  // Returns the number of items placed.
  int fill_valley(int first, int end, int64_t wall_bytes) {
    const int64_t level = floor_bytes_[first];
    int64_t lowest_ceiling = unbounded;
    pressure_before_[first] = 0;
    for (int section = first; section < end; ++section) {
      double fullness = static_cast<double>(level + waiting_bytes_[section]) * per_height_;
      for (int power = 0; power < style_.squarings; ++power) fullness *= fullness;
      pressure_before_[section + 1] = pressure_before_[section] + fullness * style_.section_weights[section];
      lowest_ceiling = std::min(lowest_ceiling, ceiling_bytes(section));
    }

    int64_t considered = 0;
    rows_[end] = {};
    for (int section = end - 1; section >= first; --section) {
      Row best{rows_[section + 1].value};
      for (int index = first_waiting_[section]; index < end_waiting_[section]; ++index) {
        const Waiting& waiting = waiting_[index];
        if (waiting.end_section > end) continue;
        double covered = pressure_before_[waiting.end_section] - pressure_before_[section];
        if (style_.favours_long_lives) covered *= std::sqrt(covered);
        const double value = covered * waiting.weight + rows_[waiting.end_section].value;
        if (value >= best.value && fits(waiting.item, level, lowest_ceiling)) best = {value, index};
      }
      considered += end_waiting_[section] - first_waiting_[section];
      rows_[section] = best;
    }
    effort_.spend(3 + (end - first) + considered / 2);

    int placed = 0;
    for (int section = first; section < end;) {
      if (rows_[section].first_item < 0) {
        ++section;
        continue;
      }
      Waiting& chosen = waiting_[rows_[section].first_item];
      place(chosen.item, level);
      ++placed;
      const int next = chosen.end_section;
      chosen = waiting_[--end_waiting_[section]];
      section = next;
    }
    if (placed > 0) return placed;
    for (int section = first; section < end; ++section)
      raise_floor(section, std::min(wall_bytes, lowest_ceiling));
    return 0;
  }

  void place(int item, int64_t level) {
    offsets_[item] = round_up(level, problem_.items[item].alignment_bytes);
    for (const Block& block : problem_.blocks_of(item)) {
      for (int section = block.first_section; section < block.end_section; ++section) {
        waiting_bytes_[section] -= block.size_bytes;
        raise_floor(section, offsets_[item] + block.offset_bytes + block.size_bytes);
      }
      effort_.spend(3 + (block.end_section - block.first_section) / 5);
    }
  }

  const Problem& problem_;
  const SkylineSearch::Style& style_;
  Effort& effort_;
  double per_height_;
  Offsets offsets_;

  // Per section.
  std::vector<int64_t> floor_bytes_;
  std::vector<int64_t> waiting_bytes_;        // of all blocks that are not yet below the floor
  std::vector<std::vector<Range>> overhead_;  // anchored blocks above the floor, the lowest last
  std::vector<int> first_waiting_;            // the part of waiting_ that is born in the section
  std::vector<int> end_waiting_;
  std::vector<double> pressure_before_;
  std::vector<Row> rows_;

  std::vector<Waiting> waiting_;
};

}  // namespace

bool SkylineSearch::suits(const Problem& problem) {
  int64_t entries = 0;
  for (int item = 0; item < problem.item_count(); ++item) {
    if (!needs_anchor(problem, item)) continue;
    for (const Block& block : problem.blocks_of(item)) entries += block.end_section - block.first_section;
  }
  return entries <= most_anchored_entries;
}

SkylineSearch::SkylineSearch(const Problem& problem) : problem_(problem), mirror_(mirror_of(problem)) {
  for (const int item : sorted_items(problem, Order::largest)) {
    (needs_anchor(problem, item) ? anchored_ : loose_).push_back(item);
  }
  std::ranges::stable_sort(loose_, {}, [&](int item) { return problem.items[item].first_section; });
}

// The first series has the style that is most often best; later ones are drawn by chance.
void SkylineSearch::start_series() {
  if (series_++ > 0) {
    style_.favours_long_lives = random_.fraction() < 0.6;
    style_.favours_large_sizes = random_.fraction() < 0.5;
    style_.hangs_groups = random_.fraction() < 0.8;
    style_.mirrored = mirror_ && series_ % 2 == 0;
    style_.squarings = 2 + static_cast<int>(random_.below(3));
    style_.item_growth = random_.fraction() < 0.5 ? 0 : 0.4;
  }
  style_.section_weights.assign(problem_.load_bytes.size(), 1);
  style_.item_weights.clear();
  for (const Item& item : problem_.items) {
    const auto size = static_cast<double>(item.extent_bytes);
    style_.item_weights.push_back(style_.favours_large_sizes ? size : std::sqrt(size));
  }
  series_height_bytes_ = unbounded;
  patience_ = patience_attempts;
}

void SkylineSearch::attempt(Best& best, Effort& effort) {
  if (patience_ == 0) start_series();
  const Problem& problem = style_.mirrored && mirror_ ? *mirror_ : problem_;
  Builder builder(problem, style_, loose_, best.height_bytes(), effort);
  builder.anchor(anchored_,
                 best.target_bytes(series_height_bytes_ == unbounded ? 0 : 0.9 * random_.fraction()));
  const std::optional<Offsets> offsets = builder.build();
  if (!offsets) return;

  const int64_t height_bytes = best.offer(style_.mirrored ? turn_back(problem, *offsets) : *offsets);
  patience_ = height_bytes < series_height_bytes_ ? patience_attempts : patience_ - 1;
  series_height_bytes_ = std::min(series_height_bytes_, height_bytes);
  if (!best.good_enough()) learn(problem, *offsets, best.target_bytes(0.5));
}

// Sections and items that ended above the target weigh more from now on.
void SkylineSearch::learn(const Problem& problem, const Offsets& offsets, int64_t target_bytes) {
  std::vector<double> excess_bytes(problem.load_bytes.size());
  double most_excess_bytes = 1;
  for (int index = 0; index < problem.item_count(); ++index) {
    if (offsets[index] + problem.items[index].extent_bytes <= target_bytes) continue;
    style_.item_weights[index] *= 1 + style_.item_growth * random_.fraction();
    for (const Block& block : problem.blocks_of(index)) {
      const auto excess =
          static_cast<double>(offsets[index] + block.offset_bytes + block.size_bytes - target_bytes);
      most_excess_bytes = std::max(most_excess_bytes, excess);
      for (int section = block.first_section; section < block.end_section; ++section) {
        excess_bytes[section] = std::max(excess_bytes[section], excess);
      }
    }
  }
  for (int section = 0; section < problem.section_count(); ++section) {
    style_.section_weights[section] *= 1 + 0.5 * excess_bytes[section] / most_excess_bytes;
  }
}

}  // namespace snugc::alloc
