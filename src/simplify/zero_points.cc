#include <algorithm>
#include <map>
#include <utility>

#include "ops/linear.h"
#include "ops/strided.h"
#include "simplify/passes.h"

namespace snugc {
namespace {

class ZeroPoints {
 public:
  explicit ZeroPoints(const Tensor& weights)
      : quantization_(weights.quantization),
        stride_(quantization_.scales.size() > 1 ? whole_view(weights.shape).strides[quantization_.axis] : 1) {
  }

  int32_t of(int64_t index) const {
    return quantization_.zero(index / stride_ % std::ssize(quantization_.scales));
  }

 private:
  Quantization quantization_;
  int64_t stride_;
};

bool differences_fit(const Constant& weights, const ZeroPoints& zeros) {
  constexpr int64_t piece_bytes = 1 << 16;
  for (int64_t index = 0; index < weights.size_bytes();) {
    for (const int8_t weight :
         weights.elements<int8_t>(index, std::min(piece_bytes, weights.size_bytes() - index))) {
      if (!std::in_range<int8_t>(weight - zeros.of(index++))) return false;
    }
  }
  return true;
}

std::optional<Tensor> centred(Tensor weights) {
  const Constant source = weights.constant.value();
  const ZeroPoints zeros(weights);
  if (!differences_fit(source, zeros)) return std::nullopt;
  weights.constant = Constant("centre(" + source.description() + ")", source.size_bytes(),
                              [source, zeros](int64_t offset, std::span<uint8_t> out) {
                                source.read(offset, out);
                                for (uint8_t& weight : out) weight -= zeros.of(offset++);
                              });
  weights.quantization.zero_point = 0;
  weights.quantization.zero_points.clear();
  return weights;
}

}  // namespace

void centre_weights(Graph& graph) {
  std::map<TensorId, TensorId> replacements;
  for (Node& node : graph.nodes) {
    const bool is_layer = std::holds_alternative<Conv>(node.op) || std::holds_alternative<Dense>(node.op) ||
                          std::holds_alternative<DepthwiseConv>(node.op) ||
                          std::holds_alternative<TransposedConv>(node.op);
    if (!is_layer || !graph.input(node, 1).constant || arithmetic_of(graph, node) != Arithmetic::int8_offset)
      continue;
    TensorId& id = node.inputs[1];
    if (!replacements.contains(id)) {
      const std::optional<Tensor> weights = centred(graph.tensors[id]);
      replacements[id] = weights ? graph.tensors.add(*weights) : id;
    }
    id = replacements[id];
  }
}

}  // namespace snugc
