#pragma once

#include "import/onnx/file.h"

namespace snugc::onnx {

// ONNX Runtime's quantize_dynamic writes each layer as
//   (q, scale, zero) = DynamicQuantizeLinear(x)
//   y = Cast(MatMulInteger(q, w, zero, w_zero)) * (scale * w_scale)
// Finding that scale needs all of x, so nothing could stream. This makes it the layer that it approximates,
//   y = MatMul(x, DequantizeLinear(w, w_scale, w_zero))
void remove_dynamic_quantization(GraphProto& graph);

}  // namespace snugc::onnx
