#include "planner/grow.h"

#include <algorithm>
#include <optional>

namespace snugc {
namespace {

using Move = Growth::Move;

// A smaller share of a task's time is within the error of the cost model, and is not worth memory.
constexpr int64_t least_gain_divisor = 250;

std::vector<Move> moves_from(const Problem& problem, const Design& design, bool kernels_only) {
  std::vector<Move> moves;
  for (const int slot : chain_of(problem, design).slots) {
    const Slot& described = problem.section.slots[slot];
    const Choice& now = design[slot];
    const Task& task = problem.task(design, slot);
    if (task.receives_input()) continue;
    for (int maker = 0; maker < std::ssize(described.makers); ++maker) {
      const Task& other = problem.program.tasks[described.makers[maker].task];
      if (maker != now.maker && (now.maker == 0 || (other.recomputes && !task.recomputes))) continue;
      const int64_t band_rows =
          maker == now.maker ? now.band_rows : allowed_band_rows(problem, slot, maker, 1);
      if (described.shared && band_rows != now.band_rows) continue;
      for (int kernel = maker == now.maker ? now.kernel + 1 : 0; kernel < std::ssize(other.kernels);
           ++kernel) {
        moves.push_back({slot, maker, kernel, band_rows});
        const int64_t best_rows = allowed_band_rows(problem, slot, maker, other.kernels[kernel].best_rows);
        if (best_rows > band_rows && !kernels_only && !described.shared)
          moves.push_back({slot, maker, kernel, best_rows});
      }
    }
    if (kernels_only || described.shared) continue;
    const int64_t taller = allowed_band_rows(problem, slot, now.maker, 2 * now.band_rows);
    if (taller > now.band_rows) moves.push_back({slot, now.maker, now.kernel, taller});
    // Half of a kernel's tile of four rows is no faster than single rows.
    const int64_t tile_rows = allowed_band_rows(problem, slot, now.maker, 4);
    if (tile_rows > taller) moves.push_back({slot, now.maker, now.kernel, tile_rows});
    if (task.inputs.empty()) continue;
    const int input = problem.maker(design, slot).inputs[0];
    const Slot& source = problem.section.slots[input];
    if (!source.makers.empty() && !source.shared && design[input].band_rows < taller) {
      moves.push_back({slot, now.maker, now.kernel, taller, true});
    }
  }
  return moves;
}

Design after_move(const Problem& problem, Design design, const Move& move) {
  design[move.slot] = {move.maker, move.kernel, move.band_rows, design[move.slot].starts_cascade};
  if (!move.with_input) return design;
  const int input = problem.maker(design, move.slot).inputs[0];
  if (!problem.section.slots[input].makers.empty()) {
    design[input].band_rows = allowed_band_rows(problem, input, design[input].maker,
                                                std::max(design[input].band_rows, move.band_rows));
  }
  return design;
}

// The sum, over tasks, of how far their peaks are above a level.
int64_t bytes_above(const Estimate& estimate, int64_t level_bytes) {
  int64_t total = 0;
  for (const CascadeEstimate& cascade : estimate.cascades) {
    if (cascade.peak_bytes() <= level_bytes) continue;
    for (const int64_t peak_bytes : cascade.cost->member_peaks_bytes) {
      total += std::max<int64_t>(peak_bytes + cascade.beside_bytes - level_bytes, 0);
    }
  }
  return total;
}

int64_t task_cycles(const Problem& problem, const Design& design, int slot) {
  const Task& task = problem.task(design, slot);
  const int64_t rows = problem.program.rows_of(task);
  return problem.program.cycles_of(task.kernels[design[slot].kernel], {rows, rows});
}

struct Grower {
  Estimator& estimator;
  Growth& growth;
  int64_t cap_bytes;
  Estimate current = estimator.estimate(growth.design);

  // Cycles saved per byte, if the move is worth making and fits.
  std::optional<double> rate_of(const Move& move) {
    const auto refused = growth.needed_bytes.find(move);
    if (refused != growth.needed_bytes.end() && refused->second > cap_bytes) {
      growth.finished = false;
      return std::nullopt;
    }
    const Estimate after = estimator.estimate(after_move(estimator.problem(), growth.design, move));
    const int64_t gain = current.cycles - after.cycles;
    if (gain <= task_cycles(estimator.problem(), growth.design, move.slot) / least_gain_divisor ||
        after.macs > current.macs + current.macs / 1000) {
      return std::nullopt;
    }
    if (after.peak_bytes > std::max(cap_bytes, current.peak_bytes) ||
        bytes_above(after, cap_bytes) > bytes_above(current, cap_bytes)) {
      growth.needed_bytes[move] = after.cascade_of(move.slot)->peak_bytes();
      growth.finished = false;
      return std::nullopt;
    }
    const int64_t added_bytes = bytes_above(after, 0) - bytes_above(current, 0);
    return static_cast<double>(gain) / static_cast<double>(std::max<int64_t>(added_bytes, 1));
  }

  bool improve(bool kernels_only) {
    growth.finished = true;
    std::vector<std::pair<double, Move>> offers;
    for (const Move& move : moves_from(estimator.problem(), growth.design, kernels_only)) {
      if (const std::optional<double> rate = rate_of(move)) offers.emplace_back(-*rate, move);
    }
    std::ranges::sort(offers);
    // Only the better half is bought at once: what it opens up may beat the rest.
    offers.resize((offers.size() + 1) / 2);
    const Design offered_on = growth.design;
    for (const auto& [rate, move] : offers) {
      const bool still_made = chain_of(estimator.problem(), growth.design).last_reader[move.slot] >= 0;
      if (!still_made || growth.design[move.slot] != offered_on[move.slot] || !rate_of(move)) continue;
      growth.design = after_move(estimator.problem(), std::move(growth.design), move);
      current = estimator.estimate(growth.design);
    }
    return !offers.empty();
  }
};

}  // namespace

Growth grow(Estimator& estimator, Growth growth, int64_t cap_bytes, bool kernels_only) {
  Grower grower{estimator, growth, cap_bytes};
  while (grower.improve(kernels_only)) {
  }
  return growth;
}

}  // namespace snugc
