// Products of two int8 activations, by the driver runtime/common/matmul.c.
#pragma once

#include <string>

#include "kernels/layers.h"
#include "kernels/narrowing.h"

namespace snugc {

// Whether both inputs are int8 with one scale each, and there is no bias.
bool is_plain_int8(const MatMulLayer& layer);

// A vector times a matrix: what a snug_matmul_row makes.
struct RowProduct {
  int64_t depth = 1;
  int64_t columns = 1;
  bool is_by_dots = false;  // each column of the matrix lies in one piece
  int32_t vector_zero_point = 0;
  int32_t matrix_zero_point = 0;
  Narrowing result;
};
RowProduct row_product(const MatMulLayer& layer);

Kernel matmul_kernel(std::string name, const MatMulLayer& layer, const SourceRef& routine, Work row);
Kernel plain_matmul_kernel(const MatMulLayer& layer);

}  // namespace snugc
