#include "graph/graph.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace snugc {

int element_bytes(DType type) {
  switch (type) {
    case DType::int8:
    case DType::uint8:
    case DType::boolean: return 1;
    case DType::int16: return 2;
    case DType::int32:
    case DType::uint32:
    case DType::float32: return 4;
    case DType::int64:
    case DType::uint64: return 8;
  }
  fail_invariant("a type is known");
}

std::string_view name_of(DType type) {
  switch (type) {
    case DType::int8: return "int8";
    case DType::uint8: return "uint8";
    case DType::int16: return "int16";
    case DType::int32: return "int32";
    case DType::int64: return "int64";
    case DType::uint32: return "uint32";
    case DType::uint64: return "uint64";
    case DType::float32: return "float32";
    case DType::boolean: return "bool";
  }
  fail_invariant("a type is known");
}

int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

std::string to_text(const Shape& shape) { return shape.empty() ? "scalar" : join(shape, "x"); }

bool is_result(const Graph& graph, TensorId tensor) {
  return std::ranges::count(graph.outputs, tensor) > 0 ||
         std::ranges::count(graph.states, tensor, &State::after) > 0;
}

IdVector<TensorId, std::vector<NodeId>> find_readers(const Graph& graph) {
  IdVector<TensorId, std::vector<NodeId>> readers(graph.tensors.size());
  for (const NodeId id : graph.nodes.ids()) {
    for (const TensorId input : graph.nodes[id].inputs) readers[input].push_back(id);
  }
  return readers;
}

void set_rounding(Graph& graph, Rounding rounding) {
  for (Node& node : graph.nodes) {
    std::visit(
        [&](auto& op) {
          if constexpr (requires { op.rounding = rounding; }) op.rounding = rounding;
        },
        node.op);
  }
}

}  // namespace snugc
