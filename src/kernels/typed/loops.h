// Kernels that are a formula inside loops, written out for the types that a layer has.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/typed/formula.h"
#include "ops/scaling.h"
#include "program/kernel.h"

namespace snugc {

// An output row is `runs` runs of `length` elements.
struct MapLayer {
  struct Input {
    enum class Form {
      whole,   // it has the output's shape
      vector,  // it is broadcast, and has `length` elements for a run
      scalar,  // it is broadcast, and has one element for a run
      single,  // it has one element in all
    };
    DType type;
    Form form = Form::whole;
    std::string spread;  // for a vector or a scalar, the initialiser of a snug_spread
  };
  std::vector<Input> inputs;
  DType output;
  int64_t length = 1;
  int64_t runs = 1;
};
Kernel map_kernel(const Formula& formula, const MapLayer& layer);

// `fold` input rows go into each row of totals. A row is `blocks` matrices of `height` by `width`, whose
// columns fold into the totals that start where the snug_walk `targets` says.
struct TypedFoldLayer {
  DType input;
  int64_t fold, row_totals;
  int64_t blocks, height, width;
  std::string targets;
};
Kernel fold_kernel(const FoldFormulas& formulas, const TypedFoldLayer& layer);

// For these two, `row` is the shape of an input row around the operator's axis.
Kernel extreme_kernel(const ArgExtreme& op, DType input, DType output, AroundAxis row);
Kernel cumulative_sum_kernel(const CumulativeSum& op, DType type, AroundAxis row);

// The function snug_NAME of runtime/typed/NAME.c.
Kernel typed_file_kernel(const std::string& name, Fields parameters, int64_t row_cycles,
                         Constant weights = {});

}  // namespace snugc
