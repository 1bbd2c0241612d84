#pragma once

#include <map>

#include "graph/graph.h"
#include "kernels/backend.h"
#include "program/program.h"
#include "target/target.h"

namespace snugc {

struct LowerOptions {
  // Inputs that have rows arrive one row at a time, through a task of their own.
  bool stream_inputs = false;
  // If set, the rows of a camera's frame, or else of the first streamed input, come at this rate and do not
  // wait. It needs the target's clock.
  std::optional<double> line_rate_hz;
  int64_t headroom_percent = 25;
  // Outputs that have rows leave one row at a time, likewise.
  bool stream_outputs = false;
  // Every output gets bytes of its own, even one that is an input, a constant or another output.
  bool separate_outputs = false;

  WeightLayout weight_layout = WeightLayout::native;
  // Other weights and quantisation must give the same code.
  bool updatable = false;
  Thrift thrift;

  // The alternatives to offer the planner. Without `recompute`, none repeats arithmetic.
  bool fuse = true;
  bool recompute = true;
  bool column_tiles = true;
  // If set, a layer with more weights than this is offered in slices of output channels too.
  int64_t weight_slice_bytes = 0;

  // Beside an NPU, TensorFlow Lite Micro takes the place of the CPU's kernels. It folds no pool a row at a
  // time, and sees no dedicated SRAM.
  bool cpu_is_tflm = false;
  // With dedicated SRAM, any larger value lies in the memory behind it.
  std::optional<int64_t> most_near_bytes;
};

// Each graph within a branch or a loop, as a function whose scratch is all the memory that it needs.
using Functions = std::map<const Graph*, Kernel>;

// Takes a simplified graph.
Program lower(const Graph& graph, const Target& target, const LowerOptions& options,
              const Functions& functions = {});

}  // namespace snugc
