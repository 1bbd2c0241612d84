// The search for a layer's best mapping: its unrolling, the order of its temporal loops, and its tiles.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "explore/finalists.h"

namespace snugc::estimate {

struct SearchOptions {
  Objective objective = Objective::latency;
  bool as_zigzag = false;
  int most_permuted = 6;  // ZigZag's lpf_limit
  size_t most_unrollings = 3;
  std::optional<double> pj_per_cycle;  // in place of the objective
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

  // One that weighs energy against cycles at this price.
  Mapper at_price(double pj_per_cycle) const {
    SearchOptions options = options_;
    options.pj_per_cycle = pj_per_cycle;
    return {hardware_, options, threads_, {}};
  }

  // Lower is better.
  Score score(const Mapping& mapping) const {
    return Finalists(options_.objective, options_.pj_per_cycle, false)
        .score({mapping.totals.energy_pj, mapping.totals.latency_cycles()});
  }

  std::vector<std::shared_ptr<const Mapping>> solve(const std::vector<Request>& requests);

 private:
  const Hardware& hardware_;
  SearchOptions options_;
  int threads_;
  std::function<void(int64_t, int64_t)> progress_;
  std::map<Request, std::shared_ptr<const Mapping>> known_;
};

}  // namespace snugc::estimate
