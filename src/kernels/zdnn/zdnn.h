// The kernels of runtime/zdnn: portable C that reads stickified weights where they lie. Reading the weights
// of any throws Fault::invalid at a NaN, and names its tensor.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "kernels/linear/linear.h"
#include "program/kernel.h"

namespace snugc::zdnn {

// Weights of two axes are a dense layer's. `bias` may be null.
Kernel linear_kernel(const LinearLayer& layer, const Tensor& weights, const Tensor* bias);

// `second` is constant, and the layer's walk for it counts its matrices.
Kernel matmul_kernel(const MatMulLayer& layer, const Tensor& second);

// Turns the portable kernel of a float layer. `inputs` are the node's.
Kernel recurrent_kernel(Kernel plain, Recurrent::Kind kind, const std::vector<const Tensor*>& inputs);

}  // namespace snugc::zdnn
