#include "explore/finalists.h"

namespace snugc::estimate {

void Finalists::offer(const CostModel& model, const Totals& totals) {
  if (!would_take({totals.energy_pj, totals.latency_cycles()})) return;
  best_ = std::min(best_, score_in(totals));
  std::erase_if(kept_, [&](const Mapping& other) {
    return !is_close(other.totals.latency_cycles()) ||
           (other.totals.energy_pj >= totals.energy_pj && score_in(other.totals) > score_in(totals));
  });
  kept_.push_back(model.mapping(totals));
}

const Mapping* Finalists::winner() const {
  double least_pj = INFINITY;
  for (const Mapping& mapping : kept_) least_pj = std::min(least_pj, mapping.totals.energy_pj);
  const auto best = std::ranges::min_element(kept_, {}, [&](const Mapping& mapping) {
    return std::pair(mapping.totals.energy_pj > wasteful_ratio * least_pj, score_in(mapping.totals));
  });
  return best == kept_.end() ? nullptr : &*best;
}

}  // namespace snugc::estimate
