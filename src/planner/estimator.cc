#include "planner/estimator.h"

namespace snugc {
namespace {

// Of everything that a cascade's run depends on.
uint64_t fingerprint(const Problem& problem, const Design& design, const Chain& chain, Range positions) {
  uint64_t hash = 0;
  const auto mix = [&](int slot) {
    const Choice& choice = design[slot];
    const uint64_t kept = chain.last_reader[slot] >= positions.end ? 1 : 0;
    hash += (uint64_t(slot) << 48 ^ uint64_t(choice.maker) << 40 ^ uint64_t(choice.kernel) << 32 ^
             uint64_t(choice.band_rows) << 1 ^ kept) +
            1;
    hash *= 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
    hash *= 0xbf58476d1ce4e5b9;
    hash ^= hash >> 32;
  };
  for (int64_t at = positions.first; at < positions.end; ++at) {
    mix(chain.slots[at]);
    for (const int input : problem.maker(design, chain.slots[at]).inputs) {
      if (input < chain.slots[positions.first] || problem.section.slots[input].makers.empty()) mix(input);
    }
  }
  return hash;
}

}  // namespace

CascadeEstimate Estimator::cascade(const Design& design, const Chain& chain, Range positions) {
  const auto [entry, is_new] = costs_.try_emplace(fingerprint(problem_, design, chain, positions));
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
