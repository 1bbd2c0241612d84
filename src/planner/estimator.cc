#include "planner/estimator.h"

namespace snugc {

CascadeEstimate Estimator::cascade(const Design& design, const Chain& chain, Range positions) {
  const auto [entry, is_new] = costs_->try_emplace(fingerprints_.of(problem_, design, chain, positions));
  if (is_new) {
    entry->second = cost_of(problem_, design, run_cascade(problem_, design, chain, positions),
                            static_cast<int>(positions.size()));
  }
  return {&entry->second,
          chain.crossing_bytes[positions.first] - entry->second.received_bytes,
          {chain.slots[positions.first], chain.slots[positions.end - 1] + 1}};
}

Estimate Estimator::estimate(const Design& design) {
  const Chain chain = chain_of(problem_, design);
  Estimate result;
  for (const Range positions : chain.cascades) {
    result.cascades.push_back(cascade(design, chain, positions));
    result.peak_bytes = std::max(result.peak_bytes, result.cascades.back().peak_bytes());
    result.cycles += result.cascades.back().cost->cycles;
  }
  for (const int slot : chain.slots) result.macs += problem_.task(design, slot).macs;
  return result;
}

}  // namespace snugc
