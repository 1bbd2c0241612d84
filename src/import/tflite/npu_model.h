// Writes a .tflite file for an Ethos-U, as TensorFlow Lite Micro runs it: calls of the NPU, and between them
// operations that are copied from the model as it came.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "graph/graph.h"

namespace snugc::tflite {

// Makes the operation of `source` that a node came from one Custom node, for TFLM to run. Returns the tensor
// that it writes, or nothing if it has several results, a state or a subgraph, or if importing has changed
// its tensors.
std::optional<TensorId> leave_to_tflm(const SharedBytes& source, Graph& graph, NodeId node);

struct NpuModel {
  struct Operation {
    enum class Kind { npu, copied, reshape };
    Kind kind = Kind::npu;
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;
    std::vector<uint8_t> payload;
  };
  const Graph& imported;
  const Graph& graph;  // simplified
  IdVector<TensorId, int64_t>
      offsets_bytes;  // in the arena, of every tensor that a port or an operation names
  std::vector<Operation> operations;
  std::vector<uint8_t> constants;
  int64_t arena_bytes = 0;
  int64_t fast_bytes = 0;  // of dedicated SRAM
};

std::string to_file(const NpuModel& model, const SharedBytes& source);

}  // namespace snugc::tflite
