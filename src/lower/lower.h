#pragma once

#include "graph/graph.h"
#include "program/program.h"
#include "program/target.h"

namespace snugc {

struct LowerOptions {
  // Inputs that have rows arrive one row at a time, through a task of their own.
  bool stream_inputs = false;
};

// Takes a simplified graph.
Program lower(const Graph& graph, const Target& target, const LowerOptions& options);

}  // namespace snugc
