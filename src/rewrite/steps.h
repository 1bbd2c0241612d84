// What loops over time have in common, whether a model writes them as loops or unrolled.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rewrite/editor.h"

namespace snugc {

// A ScanLoop, before it becomes a node.
struct Steps {
  std::string name;
  Graph body;
  int64_t count = 1;
  int carried = 0;
  int sequences = 0;
  std::vector<TensorId> inputs;
  // For each of the body's outputs after the carried ones: whether only its last value is wanted.
  std::vector<bool> is_last_only;
};

// Adds a Recurrent if the body is one of its cells, and otherwise a ScanLoop. Returns a tensor for each of
// `is_last_only`: the last value, or all of them along a new first axis. None, if they would be too large.
std::vector<TensorId> add_steps(Editor& editor, const Steps& steps);

// Like `source`, but with an axis of `count` steps first, along which `axis` goes on by `stride` from where
// `first_step` takes a part of `shape`.
TensorId add_sequence(Editor& editor, TensorId source, const Slice& first_step, Shape shape, int axis,
                      int64_t stride, int64_t count);

// The nodes that compute `outputs` from `inputs` and constants, as a graph with ids of its own.
Graph part_between(const Graph& graph, const std::vector<TensorId>& inputs,
                   const std::vector<TensorId>& outputs);

// Null for a tensor that no node writes.
IdVector<TensorId, const Node*> find_writers(const Graph& graph);
TensorId before_reshapes(const IdVector<TensorId, const Node*>& writers, TensorId id);

// One more of the same kind of tensor, for a node to write.
Tensor with_shape(const Tensor& like, Shape shape);

}  // namespace snugc
