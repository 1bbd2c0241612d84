// Where every tensor lives and which layers run in bands, and what the network then costs.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "explore/mapper.h"
#include "explore/workload.h"
#include "plan/plan.h"

namespace snugc::estimate {

struct Arrangement {
  struct Step {
    int layer = 0;
    int64_t rows = 0;  // 0 for all of them
  };
  // Bytes of a tensor that are alive during some steps.
  struct Stay {
    int tensor = 0;
    Range steps;
    int64_t bytes = 0;
  };
  std::vector<Step> steps;
  std::vector<Range> cascades;  // of steps
  std::vector<Stay> stays;
  std::vector<int> homes;         // of each tensor: a memory, or `outermost`
  std::vector<int> weight_homes;  // likewise, for each layer
};
// Stands for the last memory that an operand has.
constexpr int outermost = -1;

// Some bands of one layer, all of one height.
struct Bands {
  int64_t count = 0;
  Nest nest;
  Site site;
  std::shared_ptr<const Mapping> mapping;  // null for a layer that is free, or does not fit
};

// A tensor or weights brought in or out whole, beside any mapping.
struct Transfer {
  size_t operand = 0;
  int memory = 0;
  bool writes = false;
  double bits = 0;
  double energy_pj = 0;
  double cycles = 0;
};

struct LayerCost {
  std::vector<Bands> bands;  // the tallest last
  std::vector<Transfer> transfers;
  std::vector<int64_t> live_bytes;  // the most that lives in each memory while it runs
};

struct NetworkCost {
  std::vector<LayerCost> layers;
  std::optional<int> misfit;  // a layer for which no mapping was found
  double energy_pj = 0;
  double latency_cycles = 0;
};

struct Network {
  const Hardware& hardware;
  const Workload& workload;
  bool as_zigzag;
};

// `layer`, making only so many rows.
Nest band_of(const Layer& layer, int64_t rows);
int64_t weight_bytes(const Layer& layer);

NetworkCost cost_of(const Network& network, const Arrangement& arrangement, Mapper& mapper);

}  // namespace snugc::estimate
