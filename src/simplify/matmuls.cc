#include "ops/rewrite.h"
#include "simplify/passes.h"

namespace snugc {
namespace {

// The one matrix of a constant second input, as a dense layer's weights.
Tensor as_weights(Tensor matrix, bool is_transposed) {
  matrix.shape.erase(matrix.shape.begin(), matrix.shape.end() - 2);
  Tensor weights = matrix;
  weights.quantization.axis = 0;
  if (is_transposed) return weights;
  std::swap(weights.shape[0], weights.shape[1]);
  return fold_tensors(Transpose{{1, 0}}, {matrix}, weights);
}

}  // namespace

void replace_matmuls(Graph& graph) {
  for (Node& node : graph.nodes) {
    const auto* matmul = std::get_if<MatMul>(&node.op);
    if (matmul == nullptr || matmul->transposes_first) continue;
    const Tensor& second = graph.input(node, 1);
    const bool is_one_matrix = element_count({second.shape.begin(), second.shape.end() - 2}) == 1;
    if (!second.constant || !is_one_matrix || second.type == DType::int16) continue;
    node.inputs[1] = graph.tensors.add(as_weights(second, matmul->transposes_second));
    node.op = Dense{.rounding = matmul->rounding};
  }
}

}  // namespace snugc
