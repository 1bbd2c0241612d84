#pragma once

#include "import/tflite/schema.h"

#include "graph/graph.h"

namespace snugc::tflite {

// The whole of a tensor of which only `stored` is in the file. The rest is zero bytes, as LiteRT fills it.
Constant densified(const Tensor& tensor, const schema::Sparsity& sparsity, const Constant& stored);

}  // namespace snugc::tflite
