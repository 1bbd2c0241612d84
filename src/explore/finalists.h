// The mappings of a layer that may still be chosen. Mostly that is the one with the best score, or the first
// of equals.
//
// But cycles alone can be absurdly dear: a filter that is fetched again for every product, over a bus that
// would be idle, lets a layer of millions of cycles start eight sooner. So with `spares_energy`, those within
// a hair of the fastest are kept too, and one that takes many times the energy of another loses to it.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "explore/cost.h"

namespace snugc::estimate {

struct Estimate {
  double energy_pj = 0;
  double cycles = 0;
};

// Lower is better. The second breaks ties.
using Score = std::pair<double, double>;

inline Score score_of(Objective objective, Estimate estimate) {
  switch (objective) {
    case Objective::latency: return {estimate.cycles, estimate.energy_pj};
    case Objective::energy: return {estimate.energy_pj, estimate.cycles};
    case Objective::edp: break;
  }
  return {estimate.energy_pj * estimate.cycles, 0};
}

class Finalists {
 public:
  // With `pj_per_cycle`, the score is the energy and the cycles at that price.
  Finalists(Objective objective, std::optional<double> pj_per_cycle, bool spares_energy)
      : objective_(objective),
        pj_per_cycle_(pj_per_cycle),
        spares_energy_(spares_energy && objective == Objective::latency) {}

  Score score(Estimate estimate) const {
    return pj_per_cycle_ ? Score{estimate.energy_pj + *pj_per_cycle_ * estimate.cycles, 0}
                         : score_of(objective_, estimate);
  }

  // If not, it would take nothing with more of either figure.
  bool would_take(Estimate estimate) const {
    if (std::isinf(estimate.energy_pj)) return false;
    return score(estimate) < best_ ||
           (is_close(estimate.cycles) && std::ranges::none_of(kept_, [&](const Mapping& other) {
              return other.totals.energy_pj <= estimate.energy_pj &&
                     other.totals.latency_cycles() <= estimate.cycles;
            }));
  }
  // Whether it beats all so far on the objective itself.
  bool would_lead(Estimate estimate) const { return score(estimate).first < best_.first; }

  // The mapping that the model has just priced.
  void offer(const CostModel& model, const Totals& totals);
  // Null if there is none.
  const Mapping* winner() const;

 private:
  static constexpr double close_ratio = 1.001;  // of cycles
  static constexpr double wasteful_ratio = 10;  // of energies

  Score score_in(const Totals& totals) const { return score({totals.energy_pj, totals.latency_cycles()}); }
  bool is_close(double cycles) const { return spares_energy_ && cycles <= close_ratio * best_.first; }

  Objective objective_;
  std::optional<double> pj_per_cycle_;
  bool spares_energy_;
  Score best_ = {INFINITY, INFINITY};
  std::vector<Mapping> kept_;
};

}  // namespace snugc::estimate
