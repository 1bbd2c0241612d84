// A model as operators and tensors. It knows neither file formats nor memory.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "graph/constant.h"
#include "graph/operators.h"

namespace snugc {

enum class TensorId : int {};
enum class NodeId : int {};

enum class DType { int8, uint8, int16, int32, int64, float32, boolean, uint32, uint64 };

int element_bytes(DType type);
std::string_view name_of(DType type);

constexpr int max_rank = 6;
using Shape = std::vector<int64_t>;

int64_t element_count(const Shape& shape);
std::string to_text(const Shape& shape);  // "1x49x10x1", or "scalar"

// real = scale * (stored - zero_point). No scales: not quantised. Several: one per index of `axis`.
struct Quantization {
  std::vector<float> scales;
  int32_t zero_point = 0;
  int axis = 0;
  std::vector<int32_t> zero_points;  // of a constant whose channels differ in theirs; else empty

  float scale(int64_t channel = 0) const { return scales.at(scales.size() == 1 ? 0 : channel); }
  int32_t zero(int64_t channel) const { return zero_points.empty() ? zero_point : zero_points.at(channel); }
  bool operator==(const Quantization&) const = default;
};

struct Tensor {
  std::string name;  // as in the model: any bytes
  DType type = DType::int8;
  Shape shape;
  Quantization quantization;
  std::optional<Constant> constant;
  std::string signature_name;  // of an input or an output, if the model's signature gives it one

  int64_t size_bytes() const { return element_count(shape) * element_bytes(type); }
  const std::string& port_name() const { return signature_name.empty() ? name : signature_name; }
};

// A constant tensor's elements, for C that reads them as they are.
inline Constant in_words(const Tensor& tensor) {
  return in_words(tensor.constant.value(), element_bytes(tensor.type));
}

struct Node {
  std::string name;  // as in the model: any bytes
  Operator op;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  // The nodes of the imported graph that this one stands for, the principal one first.
  std::vector<NodeId> origins;
};

// A tensor that carries over from one run to the next. Nodes read `before` as they would an input, and
// the next run finds there what this one made of `after`.
struct State {
  TensorId before;
  TensorId after;
  Constant initial;
};

// A model's input as a window on a stream. A state holds its earlier rows, and each run joins new ones to
// them.
struct SlidingWindow {
  TensorId earlier;  // that state, unless the hop is the whole window
  int axis = 0;
  int64_t rows = 0;
  int64_t hop_rows = 0;
};

// Nodes are in an order that can run. Passes keep tensor ids, so an id means the same tensor in the
// imported graph and in every graph made from it.
struct Graph {
  IdVector<TensorId, Tensor> tensors;
  IdVector<NodeId, Node> nodes;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::vector<State> states;
  std::optional<SlidingWindow> window;
  FileStamps files;                // that its constants are read from
  std::optional<uint64_t> hash;    // XXH3 of the model, without external data; a huge one has none
  std::vector<std::string> notes;  // for the user: what the importer had to assume
  // The bits that ZigZag's attributes state, by the name of the node and then of the attribute.
  std::map<std::string, std::map<std::string, int64_t>> stated_bits;

  const Tensor& input(const Node& node, int index = 0) const { return tensors[node.inputs.at(index)]; }
  const Tensor& output(const Node& node, int index = 0) const { return tensors[node.outputs.at(index)]; }
};

// Whether the tensor is wanted after the run: as an output, or as the next run's state.
bool is_result(const Graph& graph, TensorId tensor);

// Of every layer that sums products.
void set_rounding(Graph& graph, Rounding rounding);

// The nodes that read each tensor, in order, once per use.
IdVector<TensorId, std::vector<NodeId>> find_readers(const Graph& graph);

}  // namespace snugc
