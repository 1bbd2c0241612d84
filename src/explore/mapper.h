// The search for a layer's best mapping: its unrolling, and LOMA's order of its temporal loops.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "explore/cost.h"

namespace snugc::estimate {

struct SearchOptions {
  Objective objective = Objective::latency;
  bool as_zigzag = false;
  int most_permuted = 6;  // ZigZag's lpf_limit
  size_t searched_unrollings = 3;
};

// Lower is better. The second breaks ties.
std::pair<double, double> score_of(Objective objective, double energy_pj, double latency_cycles);

struct Mapping {
  Totals totals;
  std::vector<SpatialLoop> spatial;
  std::vector<Factor> order;  // innermost first
  Cuts cuts{};
  ByPosition<LevelCost> levels{};
};

// Null if no mapping fits.
std::shared_ptr<const Mapping> best_mapping(const Hardware& hardware, const Nest& nest, const Site& site,
                                            const SearchOptions& options);

// Solves each distinct request once.
class Mapper {
 public:
  using Request = std::pair<Nest, Site>;

  Mapper(const Hardware& hardware, SearchOptions options, int threads,
         std::function<void(int64_t, int64_t)> progress)
      : hardware_(hardware), options_(options), threads_(threads), progress_(std::move(progress)) {}

  std::vector<std::shared_ptr<const Mapping>> solve(const std::vector<Request>& requests);

 private:
  const Hardware& hardware_;
  SearchOptions options_;
  int threads_;
  std::function<void(int64_t, int64_t)> progress_;
  std::map<Request, std::shared_ptr<const Mapping>> known_;
};

}  // namespace snugc::estimate
