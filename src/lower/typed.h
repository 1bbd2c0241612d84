// The general case of operators whose int8 case has kernels of its own.
#pragma once

#include "lower/builder.h"
#include "lower/walk.h"

namespace snugc {

// For any operator that formula_of() knows.
void lower_formula(Builder& builder);

// How the rows of a reduction's input fold into those of its results.
struct Reduction {
  int64_t rows = 1;
  int64_t result_rows = 1;
  int64_t row_results = 1;
  int64_t count = 1;  // of inputs to a result
  Loops row_loops;    // over an input row, with strides among the results
};
Reduction reduction_over(const Shape& shape, const std::vector<int>& axes, int64_t source_rows);

// For a Mean or a Reduce.
void lower_fold(Builder& builder, const std::vector<int>& axes);

// For a Pad that is not constant.
void lower_border(Builder& builder, const Pad& op);

}  // namespace snugc
