// A mean, a sum or an extreme over the whole window needs no rows to be kept, only their result for each hop.
// Nothing is ever subtracted, so floats do not drift.
#pragma once

#include <optional>

#include "hop/timeline.h"

namespace snugc::hop {

// The steady rows are cut into blocks of one hop, from the first. If some rows are left over, each block is
// cut in two, so that the newest of either kind lies in the rows that this run has made:
//
//   rows    . a a b a a b a a .      a hop of 3
//   fresh               b a a
struct Series {
  Range newest;        // its rows
  int64_t blocks = 0;  // that one included
};

struct Blocks {
  Operator part;        // from rows to their result,
  Tensor result;        // which is like this
  Reduce::Kind kind{};  // of the reduction that joins results
  int64_t count = 1;    // of the values that go into one of the node's own
  std::vector<Series> series;

  int64_t kept_bytes() const;
};

// Nothing if the node is of another kind, or if its input's rows would take no more memory.
std::optional<Blocks> blocks_for(const Graph& graph, const Node& node, const Timelines& timelines);

// What turns the joined result into the node's own. A second input is `count`, as a float.
Operator finishing_operator(const Graph& graph, const Node& node, const Blocks& blocks);

}  // namespace snugc::hop
