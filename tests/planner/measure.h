#pragma once

#include "compiler/compiler.h"

namespace snugc {

inline Report report_for(const Graph& graph, const CompileOptions& options = {}) {
  return report_of(compile(graph, options));
}

inline int64_t arena_bytes(const Report& report) { return report.memories[0].bytes; }

// With bands of one row and plain makers, so that the figure can be worked out by hand.
inline int64_t row_wise_live_bytes(const Graph& graph, CompileOptions options = {}) {
  options.planning.band_rows = 1;
  return report_for(graph, options).memories[0].live_peak_bytes;
}

// The least budget that compiles.
inline FrontierPoint leanest(const Graph& graph, const CompileOptions& options = {}) {
  return frontier_of(compile(graph, options)).front();
}

constexpr LowerOptions streamed = {.stream_inputs = true};

}  // namespace snugc
