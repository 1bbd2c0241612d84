// Fits cascades, band heights and copies of weights to an NPU's SRAM, for the least time.
//
// An NPU fills and drains its pipeline for each step, and fetches all of a layer's weights again. So a short
// band costs it far more than it costs a CPU, and cuts, heights and copies must be chosen together. A
// shortest path through the places between tasks finds the cuts, with each cascade in the best of some even
// shapes. The cascades on the path are then refined task by task, and the path is sought again, until it has
// only refined ones.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "planner/estimator.h"

namespace snugc {

struct StripeLimit {
  int64_t cap_bytes = 0;    // on all that is alive in the cascade that makes the value
  double window_price = 0;  // in cycles, for the square of the bytes of it that a step touches
};
using StripeLimits = IdVector<ValueId, StripeLimit>;

class Striper {
 public:
  // Keeps the makers of `base`. Without `cascades`, each task runs alone on whole tensors.
  Striper(Estimator& estimator, Design base, bool cascades);

  // The least cap that within() can meet.
  int64_t least_peak_bytes();
  std::optional<Design> within(const StripeLimits& limits);

 private:
  using Choices = std::vector<Choice>;  // of a cascade's tasks
  struct Edge {
    Choices choices;
    int64_t peak_bytes = 0;
    int64_t cycles = 0;
    bool is_refined = false;
  };
  using Edges = std::map<std::pair<int64_t, int64_t>, Edge>;

  const Task& task_at(int64_t position) const;
  int64_t task_cycles(int64_t position, const Choice& choice) const;
  Choice settled(int64_t position, int64_t band_rows, bool copies_weights) const;
  Edge measured(Range positions, Choices choices);
  Edge leanest(Range positions);
  Edge with_copies(Range positions, const Edge& edge, int64_t cap_bytes);
  Edge best_shape(Range positions, int64_t cap_bytes);
  int64_t window_cycles(int64_t position, int64_t band_rows) const;
  int64_t cap_of(Range positions) const;
  Edges all_edges();
  std::vector<Range> shortest_path(const Edges& edges, int64_t unrefined_percent) const;
  Choices neighbour(Range positions, Choices choices);
  void refine(Range positions, Edge& edge, int64_t trials_per_task);

  Estimator& estimator_;
  const Problem& problem_;
  bool cascades_;
  Design design_;  // the base, between calls
  Chain chain_;
  StripeLimits limits_;
  std::mt19937_64 generator_;
  int64_t spent_rows_ = 0;  // of the cascades that were run: the measure of effort
};

}  // namespace snugc
