#include "planner/shrink.h"

#include <algorithm>
#include <optional>

#include "planner/cuts.h"

namespace snugc {
namespace {

// How far a design is from the cap. The mean term rewards lowering one of two equal peaks.
double excess(const Estimate& estimate, int64_t cap_bytes) {
  double total = 0;
  for (const CascadeEstimate& cascade : estimate.cascades) {
    const int64_t room_bytes = cap_bytes - cascade.beside_bytes;
    if (cascade.cost->peak_bytes <= room_bytes) continue;
    int64_t sum_bytes = 0;
    for (const int64_t peak_bytes : cascade.cost->member_peaks_bytes) {
      sum_bytes += std::max<int64_t>(peak_bytes - room_bytes, 0);
    }
    total +=
        static_cast<double>(cascade.cost->peak_bytes - room_bytes) +
        static_cast<double>(sum_bytes) / static_cast<double>(4 * cascade.cost->member_peaks_bytes.size());
  }
  return total;
}

// Whether a change to this slot can reach a cascade that is over the cap, or what that hands on.
bool is_near_excess(const Estimate& estimate, int slot, int64_t cap_bytes) {
  const auto own = estimate.cascade_of(slot);
  return own->peak_bytes() > cap_bytes ||
         (own != estimate.cascades.begin() && std::prev(own)->peak_bytes() > cap_bytes);
}

class Shrinker {
 public:
  Shrinker(Estimator& estimator, int64_t cap_bytes, bool recomputes)
      : estimator_(estimator),
        problem_(estimator.problem()),
        cap_bytes_(cap_bytes),
        recomputes_(recomputes),
        plain_macs_(estimator.estimate(plain_design(problem_, 1)).macs) {}

  // Each step improves on the last, so the search cannot go round in circles.
  Design run(Design design) {
    while (!fits(design)) {
      std::optional<Design> next = best_swap(design, false);
      if (!next && recomputes_) next = best_swap(design, true);
      if (!next) next = best_extension(design);
      if (!next) break;
      design = cut_into_cascades(estimator_, *next);
      if (standing(design) > standing(*next)) design = std::move(*next);
    }
    return design;
  }

  Design press(Design design) {
    while (std::optional<Design> next = best_swap(design, false)) design = std::move(*next);
    return design;
  }

 private:
  bool fits(const Design& design) { return estimator_.estimate(design).peak_bytes <= cap_bytes_; }

  std::pair<int64_t, double> standing(const Design& design) {
    const Estimate estimate = estimator_.estimate(design);
    return {estimate.peak_bytes, excess(estimate, cap_bytes_)};
  }

  // With `recuts`, only makers that bring in new values are tried, each with cascades cut afresh.
  std::optional<Design> best_swap(const Design& design, bool recuts) {
    const Estimate before = estimator_.estimate(design);
    const double excess_before = excess(before, cap_bytes_);
    std::optional<Design> best;
    double best_rate = 0;
    for (const int slot : chain_of(problem_, design).slots) {
      if (!is_near_excess(before, slot, cap_bytes_)) continue;
      for (const Choice& choice : alternatives(design, slot, recuts)) {
        Design trial = design;
        trial[slot] = choice;
        if (recuts) trial = cut_into_cascades(estimator_, std::move(trial));
        const Estimate after = estimator_.estimate(trial);
        if (after.peak_bytes > before.peak_bytes || (!recomputes_ && after.macs > plain_macs_)) continue;
        const double gain = excess_before - excess(after, cap_bytes_);
        const auto price =
            static_cast<double>(std::max(after.cycles - before.cycles, before.cycles / 2000) + 1);
        if (gain >= 1 && gain / price > best_rate) {
          best_rate = gain / price;
          best = std::move(trial);
        }
      }
    }
    return best;
  }

  std::vector<Choice> alternatives(const Design& design, int slot, bool only_with_new_values) const {
    const Slot& described = problem_.section.slots[slot];
    std::vector<Choice> choices;
    for (int maker = 0; maker < std::ssize(described.makers); ++maker) {
      const Task& task = problem_.program.tasks[described.makers[maker].task];
      const int64_t band_rows = allowed_band_rows(problem_, slot, maker, 1);
      const bool has_new_values = std::ranges::any_of(described.makers[maker].inputs, [&](int input) {
        return problem_.value(input).serves == described.value;
      });
      if ((task.recomputes && !recomputes_) || (only_with_new_values && !has_new_values) ||
          (described.shared && band_rows != design[slot].band_rows)) {
        continue;
      }
      for (int kernel = 0; kernel < (only_with_new_values ? 1 : std::ssize(task.kernels)); ++kernel) {
        const Choice choice{maker, kernel, band_rows, design[slot].starts_cascade};
        if (choice != design[slot]) choices.push_back(choice);
      }
    }
    return choices;
  }

  // When what the highest cascade hands on is the trouble, it must run on to a smaller tensor. That
  // is worse at first, and pays only once the layers that it takes in are made lean too.
  std::optional<Design> best_extension(const Design& design) {
    constexpr int most_tries = 2;
    const Estimate before = estimator_.estimate(design);
    const Chain chain = chain_of(problem_, design);
    const auto highest = std::ranges::max_element(before.cascades, {}, &CascadeEstimate::peak_bytes);
    const int64_t old_end = chain.cascades[highest - before.cascades.begin()].end;
    Design extended = design;
    int64_t handed_bytes = chain.crossing_bytes[old_end];
    for (int64_t end = old_end + 1, tries = 0; end <= chain.size() && tries < most_tries; ++end) {
      for (int slot = chain.slots[end - 2] + 1; slot <= chain.slots[end - 1]; ++slot)
        extended[slot].starts_cascade = false;
      if (chain.crossing_bytes[end] > handed_bytes * 3 / 4) continue;
      handed_bytes = chain.crossing_bytes[end];
      ++tries;
      Design trial = extended;
      if (end < chain.size()) trial[chain.slots[end]].starts_cascade = true;
      for (std::optional<Design> next; !fits(trial) && (next = best_swap(trial, false));)
        trial = std::move(*next);
      if (estimator_.estimate(trial).peak_bytes < before.peak_bytes) return trial;
    }
    return std::nullopt;
  }

  Estimator& estimator_;
  const Problem& problem_;
  int64_t cap_bytes_;
  bool recomputes_;
  int64_t plain_macs_;
};

}  // namespace

Design shrink(Estimator& estimator, Design design, int64_t cap_bytes, bool recomputes) {
  return Shrinker(estimator, cap_bytes, recomputes).run(std::move(design));
}

Design press(Estimator& estimator, Design design, int64_t cap_bytes) {
  return Shrinker(estimator, cap_bytes, true).press(std::move(design));
}

}  // namespace snugc
