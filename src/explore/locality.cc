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
constexpr size_t zigzag_unrollings = 3;
constexpr size_t own_unrollings = 64;

// Less room is not tried once it has come out this much worse, so many times in a row, unless that is cheap.
constexpr double hopeless_ratio = 1.1;
constexpr int most_hopeless = 2;
constexpr int most_balancings = 3;
// The best arrangements are improved, and the best of those mapped in full, as many as have so many layers.
constexpr size_t most_improved_layers = 200;
constexpr size_t most_remapped_layers = 100;
// Each change is priced on the whole network, so long ones get fewer.
constexpr size_t most_repriced_layers = 100'000;

class Arranger {
 public:
  Arranger(const Network& network, const ExploreOptions& options)
      : network_(network),
        objective_(options.objective),
        mapper_(network.hardware,
                {options.objective, network.as_zigzag,
                 options.lpf_limit.value_or(network.as_zigzag ? zigzag_permuted : own_permuted),
                 network.as_zigzag ? zigzag_unrollings : own_unrollings},
                options.threads, options.progress),
        oracle_(
            network.hardware,
            {options.objective, network.as_zigzag, quick_permuted, network.as_zigzag ? 1 : own_unrollings},
            options.threads, {}) {}

  Outcome best(Locality locality) {
    Outcome best = priced(plain_arrangement(network_.workload), mapper_);
    if (best.cost.misfit) {
      fail(Fault::does_not_fit, "no order of the loops of '{}' fits the memories and the mapping",
           printable(network_.workload.layers[*best.cost.misfit].name));
    }
    best = balanced(std::move(best));
    for (const Locality kind : {Locality::layers, Locality::cascades}) {
      if (kind > locality) break;
      repriced_layers_ = 0;
      std::vector<Outcome> outcomes = proposals(kind == Locality::cascades);
      if (kind == Locality::layers) outcomes.push_back(drawn_in(priced(best.arrangement, oracle_)));
      keep_best(outcomes, most_improved_layers);
      repriced_layers_ = 0;
      for (Outcome& outcome : outcomes) outcome = thinned_out(std::move(outcome));
      keep_best(outcomes, most_remapped_layers);
      for (Outcome& quick : outcomes) {
        if (score(quick.cost).first > hopeless_ratio * score(outcomes[0].cost).first) break;
        Outcome outcome = balanced(repaired(std::move(quick.arrangement), mapper_));
        if (is_better(outcome.cost, best.cost)) best = std::move(outcome);
      }
    }
    return best;
  }

 private:
  Outcome priced(Arrangement arrangement, Mapper& mapper) const {
    NetworkCost cost = cost_of(network_, arrangement, mapper);
    return {std::move(arrangement), std::move(cost)};
  }

  Score score(const NetworkCost& cost) const {
    return cost.misfit ? Score{INFINITY, INFINITY}
                       : score_of(objective_, {cost.energy_pj, cost.latency_cycles});
  }
  bool is_better(const NetworkCost& a, const NetworkCost& b) const { return score(a) < score(b); }

  std::vector<Outcome> proposals(bool cascades) {
    std::vector<Outcome> outcomes;
    double least = INFINITY;
    int hopeless = 0;
    propose(network_, objective_, cascades, oracle_, [&](Arrangement proposal) {
      const double own =
          score(outcomes.emplace_back(drawn_in(repaired(std::move(proposal), oracle_))).cost).first;
      least = std::min(least, own);
      hopeless = own > hopeless_ratio * least ? hopeless + 1 : 0;
      const size_t layers = outcomes.size() * network_.workload.layers.size();
      return layers < (hopeless < most_hopeless ? most_repriced_layers : most_improved_layers);
    });
    return outcomes;
  }

  // One of each score, and at least one.
  void keep_best(std::vector<Outcome>& outcomes, size_t most_layers) const {
    const auto score_in = [&](const Outcome& outcome) { return score(outcome.cost); };
    std::ranges::stable_sort(outcomes, {}, score_in);
    const auto distinct = std::ranges::unique(outcomes, {}, score_in).begin() - outcomes.begin();
    outcomes.resize(
        std::min<size_t>(distinct, std::max<size_t>(most_layers / network_.workload.layers.size(), 1)));
  }

  // The least product for each layer is not the least for the network. There a cycle is worth the network's
  // energy for each cycle, and mapping at that price never raises the product.
  Outcome balanced(Outcome outcome) const {
    if (objective_ != Objective::edp || network_.as_zigzag || outcome.cost.misfit) return outcome;
    for (int round = 0; round < most_balancings; ++round) {
      Mapper mapper = mapper_.at_price(outcome.cost.energy_pj / outcome.cost.latency_cycles);
      NetworkCost cost = cost_of(network_, outcome.arrangement, mapper);
      if (!is_better(cost, outcome.cost)) break;
      outcome.cost = std::move(cost);
    }
    return outcome;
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

  // Keeps a change of one home if the network is the better for it.
  void try_home(Outcome& best, std::vector<int> Arrangement::*homes, size_t index, int home) {
    if ((best.arrangement.*homes)[index] == home || repriced_layers_ >= most_repriced_layers) return;
    repriced_layers_ += network_.workload.layers.size();
    Arrangement changed = best.arrangement;
    (changed.*homes)[index] = home;
    Outcome outcome = priced(std::move(changed), oracle_);
    if (is_better(outcome.cost, best.cost)) best = std::move(outcome);
  }

  // The planner frees a tensor band by band, and knows no home for weights. So more may fit on the chip.
  Outcome drawn_in(Outcome best) {
    const std::vector<Layer>& layers = network_.workload.layers;
    std::vector<int> near_memories = tensor_memories(network_.hardware);
    near_memories.pop_back();
    for (const Layer& layer : layers) {
      if (network_.workload.tensors[layer.output].is_output) continue;
      for (const int memory : near_memories) {
        if (best.arrangement.homes[layer.output] == outermost)
          try_home(best, &Arrangement::homes, layer.output, memory);
      }
    }
    for (size_t index = 0; index < layers.size() && !best.cost.misfit; ++index) {
      // Loading them for one use gains nothing over the mapper's own staging.
      const std::vector<Bands>& bands = best.cost.layers[index].bands;
      if (!network_.as_zigzag && bands.size() <= 1 && (bands.empty() || bands[0].count == 1)) continue;
      for (const int memory : weight_memories(layers[index]))
        try_home(best, &Arrangement::weight_homes, index, memory);
    }
    return best;
  }

  // The planner prices a far byte the same in every layer. Here the mapper has the last word on each tensor.
  Outcome thinned_out(Outcome best) {
    for (size_t index = 0; index < network_.workload.tensors.size() && objective_ != Objective::energy;
         ++index)
      try_home(best, &Arrangement::homes, index, outermost);
    return best;
  }

  const Network& network_;
  Objective objective_;
  Mapper mapper_;
  Mapper oracle_;  // a quick one, for comparing arrangements
  size_t repriced_layers_ = 0;
};

}  // namespace

Outcome arrange(const Network& network, const ExploreOptions& options) {
  return Arranger(network, options).best(options.locality);
}

}  // namespace snugc::estimate
