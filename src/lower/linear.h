// Layers that the tuned int8 kernels do not take.
#pragma once

#include "lower/builder.h"

namespace snugc {

// Whether a node that sums products is one of those.
bool needs_linear_kernel(const Builder& builder);

void lower_linear(Builder& builder, const Conv& op);
void lower_linear(Builder& builder, const DepthwiseConv& op);
void lower_linear(Builder& builder, const TransposedConv& op);
void lower_linear(Builder& builder, const Dense& op);

// A pool of any type but quantised int8. One that `is_global` accumulates row by row.
void lower_typed_pool(Builder& builder, const Pool& op, const Sliding& sliding, bool is_global);

Reach transposed_reach(const Sliding& sliding);

}  // namespace snugc
