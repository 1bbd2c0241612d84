// The kernels of runtime/linear: sums of products in every arithmetic but plain int8, which has tuned ones,
// and pools and resizes. Each is written once for floats, and renamed here for another type. None reads a
// constant.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "kernels/layers.h"
#include "ops/linear.h"
#include "program/kernel.h"

namespace snugc {

// How products are summed, and what turns each channel's sum into an output.
struct Products {
  Arithmetic arithmetic = Arithmetic::float32;
  int channels = 1;
  Quantization weight_quantization;
  std::vector<Multiplier> multipliers;  // one per channel, for integers
  DType bias_type = DType::float32;
  Constant bias;  // empty for none
  int32_t input_zero_point = 0;
  int32_t output_zero_point = 0;
  RealClamp range{};
};

// A convolution of any kind. A dense layer is the 1x1 case. The row_bytes() of its images count elements.
struct LinearLayer : Sliding {
  enum class Kind { ordinary, depthwise, transposed };
  Kind kind = Kind::ordinary;
  int groups = 1;
  Constant weights;  // as the graph has them
  Products products;
  int float_lanes = 1;  // as in KernelSet
};

Kernel linear_kernel(const LinearLayer& layer);

// For a dense layer whose one input vector arrives in rows.
struct DenseByRows {
  Kernel accumulate;
  Kernel finish;
  int kept_bytes = 0;  // for each output, from one row to the next
};
DenseByRows dense_by_rows(const LinearLayer& layer, int rows);
int sum_bytes(Arithmetic arithmetic);

// See snug_f32x4_matmul_params.
struct MatMulLayer {
  std::string first_rows;
  std::string second_rows;
  int64_t depth = 1;
  int64_t first_depth_step = 1;
  bool transposes_second = false;
  Products products;
};
Kernel matmul_kernel(const MatMulLayer& layer);

// The function snug_TYPE_FUNCTION of runtime/linear/f32_FILE.c. It is given `range` after `parameters`.
Kernel typed_kernel(DType type, const std::string& file, const std::string& function, Fields parameters,
                    RealClamp range, int64_t row_cycles, Constant weights = {});

}  // namespace snugc
