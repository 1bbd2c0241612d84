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
    for (const int64_t peak_bytes : cascade.cost->member_peaks_bytes)
      sum_bytes += std::max<int64_t>(peak_bytes - room_bytes, 0);
    total +=
        static_cast<double>(cascade.cost->peak_bytes - room_bytes) +
        static_cast<double>(sum_bytes) / static_cast<double>(4 * cascade.cost->member_peaks_bytes.size());
  }
  return total;
}

// Whether a change to this slot can reach a cascade that is over the cap, or its input.
bool is_near_excess(const Estimate& estimate, int slot, int64_t cap_bytes) {
  const auto own =
      std::ranges::find_if(estimate.cascades, [&](const auto& cascade) { return slot < cascade.slots.end; });
  if (own == estimate.cascades.end()) return false;
  return own->peak_bytes() > cap_bytes ||
         (own != estimate.cascades.begin() && std::prev(own)->peak_bytes() > cap_bytes);
}

struct Shrinker {
  Estimator& estimator;
  int64_t cap_bytes;
  bool recomputes;

  // With `recuts`, only makers that bring in new values are tried, each with cascades cut afresh.
  std::optional<Design> best_swap(const Design& design, bool recuts) const {
    const Problem& problem = estimator.problem();
    const Estimate before = estimator.estimate(design);
    const double excess_before = excess(before, cap_bytes);
    const int64_t plain_macs = estimator.estimate(plain_design(problem, 1)).macs;
    std::optional<Design> best;
    double best_rate = 0;
    for (const int slot : chain_of(problem, design).slots) {
      if (!is_near_excess(before, slot, cap_bytes)) continue;
      for (const Choice& choice : alternatives(design, slot, recuts)) {
        Design trial = design;
        trial[slot] = choice;
        if (recuts) trial = cut_into_cascades(estimator, std::move(trial));
        const Estimate after = estimator.estimate(trial);
        if (after.peak_bytes > before.peak_bytes || (!recomputes && after.macs > plain_macs)) continue;
        const double gain = excess_before - excess(after, cap_bytes);
        const double price =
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
    const Problem& problem = estimator.problem();
    const Slot& described = problem.section.slots[slot];
    std::vector<Choice> choices;
    for (int maker = 0; maker < std::ssize(described.makers); ++maker) {
      const Task& task = problem.program.tasks[described.makers[maker].task];
      const int64_t band_rows = allowed_band_rows(problem, slot, maker, 1);
      const bool has_new_values = std::ranges::any_of(described.makers[maker].inputs, [&](int input) {
        return problem.value(input).serves == described.value;
      });
      if ((task.recomputes && !recomputes) || (only_with_new_values && !has_new_values) ||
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
};

}  // namespace

Design shrink(Estimator& estimator, Design design, int64_t cap_bytes, bool recomputes) {
  const Shrinker shrinker{estimator, cap_bytes, recomputes};
  const auto fits = [&] { return estimator.estimate(design).peak_bytes <= cap_bytes; };
  while (!fits()) {
    std::optional<Design> next = shrinker.best_swap(design, false);
    if (!next && recomputes) next = shrinker.best_swap(design, true);
    if (!next) break;
    // New cuts must be strictly better, or the search could go round in circles.
    design = cut_into_cascades(estimator, *next);
    const Estimate recut = estimator.estimate(design);
    const Estimate kept = estimator.estimate(*next);
    if (std::pair(recut.peak_bytes, excess(recut, cap_bytes)) >
        std::pair(kept.peak_bytes, excess(kept, cap_bytes))) {
      design = std::move(*next);
    }
  }
  return design;
}

}  // namespace snugc
