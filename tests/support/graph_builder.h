// Valid quantised graphs in a few lines:
//
//   GraphBuilder b(seed);
//   const TensorId x = b.input({1, 9, 7, 3});
//   const TensorId y = b.conv(x, 8, {.size = {3, 3}, .activation = Activation::relu});
//   const Graph graph = b.finish({b.add(y, b.depthwise(y, {.size = {3, 3}}))});
//
// Weights are random. The builder runs each node on sample inputs as it is added, and quantises the result
// to suit, so that values neither saturate nor collapse however deep the graph is.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "graph/graph.h"
#include "ops/ops.h"
#include "support/random.h"

namespace snugc {

// Each pair is {y, x}. A pool uses the fields up to `activation`, and a dense layer those from there on.
struct LayerOptions {
  std::array<int, 2> size{1, 1};
  std::array<int, 2> stride{1, 1};
  std::array<int, 2> dilation{1, 1};
  // {top, left, bottom, right}. Without them the padding is SAME; all zero is VALID.
  std::optional<std::array<int, 4>> pads;
  Activation activation = Activation::none;
  bool per_channel = true;
  bool bias = true;
};

constexpr std::array<int, 4> no_pads{};

class GraphBuilder {
 public:
  explicit GraphBuilder(uint64_t seed = 1) : random_(seed) {}

  // Bytes get a random quantisation, unless one is given.
  TensorId input(Shape shape, DType type = DType::int8, std::optional<Quantization> quantization = {});
  TensorId constant(Shape shape, DType type = DType::int8, std::optional<Quantization> quantization = {});
  // Any other tensor, as it is.
  TensorId add_tensor(Tensor tensor);

  TensorId conv(TensorId x, int64_t channels, const LayerOptions& options = {}, int64_t groups = 1);
  TensorId depthwise(TensorId x, const LayerOptions& options = {}, int64_t depth_multiplier = 1);
  // Pads are cut from the full result. SAME multiplies the size by the stride.
  TensorId transposed_conv(TensorId x, int64_t channels, const LayerOptions& options = {});
  // Along the last axis.
  TensorId dense(TensorId x, int64_t channels, const LayerOptions& options = {});
  TensorId pool(Pool::Kind kind, TensorId x, const LayerOptions& options);
  TensorId binary(Binary::Kind kind, TensorId a, TensorId b, Activation activation = Activation::none);
  TensorId add(TensorId a, TensorId b) { return binary(Binary::Kind::add, a, b); }
  TensorId unary(Unary::Kind kind, TensorId x, float alpha = 0);
  TensorId convert(TensorId x, DType type, std::optional<Quantization> quantization = {});
  TensorId softmax(TensorId x, float beta = 1);
  TensorId mean(TensorId x, std::vector<int> axes, bool keep_axes = true);
  TensorId resize(TensorId x, int64_t rows, int64_t columns, Resize resize = {});
  TensorId reshape(TensorId x, Shape shape);
  TensorId transpose(TensorId x, std::vector<int> order);
  // No steps means steps of 1.
  TensorId slice(TensorId x, std::vector<int64_t> first, Shape shape, std::vector<int64_t> step = {});
  // No fill means the zero point.
  TensorId pad(TensorId x, std::vector<int64_t> before, const std::vector<int64_t>& after, Bytes fill = {});
  // Parts that are not quantised as the first is are converted.
  TensorId concat(std::vector<TensorId> parts, int axis);

  // Any node. The output's quantisation is calibrated, unless one is given.
  TensorId add_node(Operator op, std::vector<TensorId> inputs, Shape shape, DType type = DType::int8,
                    std::optional<Quantization> quantization = {});

  // A node with several outputs, which are as given.
  std::vector<TensorId> add_several(Operator op, std::vector<TensorId> inputs,
                                    const std::vector<Tensor>& outputs);

  // Copies, since adding a tensor moves the others.
  Tensor tensor(TensorId id) const { return graph_.tensors[id]; }
  Shape shape(TensorId id) const { return graph_.tensors[id].shape; }

  Graph finish(std::vector<TensorId> outputs) const;

 private:
  Tensor make_tensor(Shape shape, DType type, std::optional<Quantization> quantization);
  std::vector<TensorId> with_weights(TensorId x, const Shape& shape, int channel_axis,
                                     const LayerOptions& options);
  // A node whose output is quantised as its first input is.
  TensorId add_unscaled(Operator op, std::vector<TensorId> inputs, Shape shape);
  void run(const Node& node);
  void calibrate(const Node& node);

  Random random_;
  Graph graph_;
  IdVector<TensorId, std::vector<Bytes>> samples_;
};

// Floats are finite and mostly within [-4, 4]; any other type takes every value.
std::vector<Bytes> random_inputs(const Graph& graph, uint64_t seed);

}  // namespace snugc
