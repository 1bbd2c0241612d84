// Which rows of each tensor a run makes, and which it finds kept. An old row can be kept, or made again from
// older rows of the tensor before it. That is what the rows at the window's start need, which padding spoils:
// keeping for them takes nearly the whole of each tensor, and making again takes a few rows more in each
// layer.
#pragma once

#include <map>
#include <vector>

#include "hop/blocks.h"
#include "hop/timeline.h"

namespace snugc::hop {

struct Share {
  std::vector<Range> wanted;  // by its readers; ascending and apart, as are the next
  std::vector<Range> made;
  Range kept;  // it ends where the old rows do
};
using Shares = std::map<TensorId, Share>;

struct Analysis {
  TensorId window;
  Timelines timelines;
  std::map<NodeId, Blocks> blocks;
};

// The shares of least cost that are found, where a kept byte costs as much as `byte_price`
// multiply-accumulates.
Shares choose_shares(const Graph& graph, const Analysis& analysis, double byte_price);

}  // namespace snugc::hop
