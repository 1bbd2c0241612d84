#include "explore/locality.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "explore/proposals.h"

namespace snugc::estimate {
namespace {

constexpr int zigzag_permuted = 6;
constexpr int own_permuted = 7;
constexpr int quick_permuted = 5;
// A whole network comes to about this in the planner's units, which are whole numbers.
constexpr double planner_total = 1e11;
// Each change is priced on the whole network, so long ones get fewer.
constexpr size_t most_repriced_layers = 100'000;

class Arranger {
 public:
  Arranger(const Network& network, const ExploreOptions& options)
      : network_(network),
        objective_(options.objective),
        mapper_(network.hardware,
                {options.objective, network.as_zigzag,
                 options.lpf_limit.value_or(network.as_zigzag ? zigzag_permuted : own_permuted)},
                options.threads, options.progress),
        oracle_(network.hardware, {options.objective, network.as_zigzag, quick_permuted, 1}, options.threads,
                {}) {}

  Outcome best(Locality locality) {
    Outcome best = priced(plain_arrangement(network_.workload), mapper_);
    if (best.cost.misfit) {
      fail(Fault::does_not_fit, "no order of the loops of '{}' fits the memories and the mapping",
           printable(network_.workload.layers[*best.cost.misfit].name));
    }
    const Exchange exchange = {
        objective_ == Objective::latency ? 0.01 * planner_total / std::max(best.cost.energy_pj, 1.0)
                                         : planner_total / std::max(best.cost.energy_pj, 1.0),
        (objective_ == Objective::energy ? 0.01 : 1) * planner_total / best.cost.latency_cycles};
    for (const Locality kind : {Locality::layers, Locality::cascades}) {
      if (kind > locality) break;
      std::optional<Outcome> chosen;
      std::vector<Arrangement> proposals =
          proposals_for(network_, exchange, kind == Locality::cascades, oracle_);
      if (kind == Locality::layers) proposals.push_back(best.arrangement);
      for (Arrangement& proposal : proposals) {
        Outcome outcome = repaired(std::move(proposal), oracle_);
        if (!chosen || is_better(outcome.cost, chosen->cost)) chosen = std::move(outcome);
      }
      if (!chosen) continue;
      Outcome outcome = repaired(improved(std::move(*chosen)).arrangement, mapper_);
      if (is_better(outcome.cost, best.cost)) best = std::move(outcome);
    }
    return best;
  }

 private:
  Outcome priced(Arrangement arrangement, Mapper& mapper) const {
    NetworkCost cost = cost_of(network_, arrangement, mapper);
    return {std::move(arrangement), std::move(cost)};
  }

  bool is_better(const NetworkCost& a, const NetworkCost& b) const {
    return !a.misfit && (b.misfit || score_of(objective_, a.energy_pj, a.latency_cycles) <
                                         score_of(objective_, b.energy_pj, b.latency_cycles));
  }

  // While a layer does not fit, the largest tensor that is on the chip during it leaves.
  Outcome repaired(Arrangement arrangement, Mapper& mapper) const {
    while (true) {
      Outcome outcome = priced(arrangement, mapper);
      if (!outcome.cost.misfit) return outcome;
      const int64_t step =
          std::ranges::find(arrangement.steps, *outcome.cost.misfit, &Arrangement::Step::layer) -
          arrangement.steps.begin();
      const Range cascade =
          *std::ranges::find_if(arrangement.cascades, [&](Range steps) { return steps.contains(step); });
      const Arrangement::Stay* largest = nullptr;
      for (const Arrangement::Stay& stay : arrangement.stays) {
        if (arrangement.homes[stay.tensor] == outermost || intersection(stay.steps, cascade).empty())
          continue;
        if (largest == nullptr || stay.bytes > largest->bytes) largest = &stay;
      }
      if (largest == nullptr) return outcome;
      arrangement.homes[largest->tensor] = outermost;
    }
  }

  // The memories that could hold a layer's weights whole.
  std::vector<int> weight_memories(const Layer& layer) const {
    std::vector<int> memories;
    for (size_t operand = 1; operand < layer.reads.size() && memories.empty(); ++operand) {
      if (layer.is_weights(operand))
        memories = network_.hardware.levels_of(layer.nest.operands[operand].link);
    }
    if (!memories.empty()) memories.pop_back();
    std::erase_if(memories, [&](int memory) {
      return network_.hardware.copies_of(memory) > 1 ||
             network_.hardware.memories[memory].size_bits < 8.0 * weight_bytes(layer) ||
             weight_bytes(layer) == 0;
    });
    return memories;
  }

  // The planner prices a far byte the same in every layer. Here the mapper has the last word on each tensor,
  // and on each layer's weights.
  Outcome improved(Outcome best) {
    const std::vector<Layer>& layers = network_.workload.layers;
    size_t attempts = most_repriced_layers / layers.size();
    const auto attempt = [&](std::vector<int> Arrangement::*homes, size_t index, int home) {
      if ((best.arrangement.*homes)[index] == home || attempts == 0) return;
      --attempts;
      Arrangement changed = best.arrangement;
      (changed.*homes)[index] = home;
      Outcome outcome = priced(std::move(changed), oracle_);
      if (is_better(outcome.cost, best.cost)) best = std::move(outcome);
    };
    for (size_t index = 0; index < layers.size() && !best.cost.misfit; ++index) {
      // Loading them for one use gains nothing over the mapper's own staging.
      const std::vector<Bands>& bands = best.cost.layers[index].bands;
      if (!network_.as_zigzag && bands.size() <= 1 && (bands.empty() || bands[0].count == 1)) continue;
      for (const int memory : weight_memories(layers[index]))
        attempt(&Arrangement::weight_homes, index, memory);
    }
    for (size_t index = 0; index < network_.workload.tensors.size() && objective_ != Objective::energy;
         ++index)
      attempt(&Arrangement::homes, index, outermost);
    return best;
  }

  const Network& network_;
  Objective objective_;
  Mapper mapper_;
  Mapper oracle_;  // a quick one, for comparing arrangements
};

}  // namespace

Outcome arrange(const Network& network, const ExploreOptions& options) {
  return Arranger(network, options).best(options.locality);
}

}  // namespace snugc::estimate
