// What the back ends share of the int8 softmax, layer normalisation and mean along the last axis.
#pragma once

#include <string>

#include "kernels/drivers.h"
#include "kernels/thumb/routine.h"

namespace snugc {

// Whether it is from int8 to int8, its sums cannot saturate, and it is large enough to pay for a whole table.
bool suits_tuned_softmax(const VectorLayer& layer);

// For a snug_map_loop whose weights are the exponentials of -255 steps up to that of 0.
Kernel softmax_kernel(std::string name, const VectorLayer& layer, const SourceRef& routine, Work call,
                      Work vector);

// In the registers of these names: from the `sum` of the exponentials, its leading `zeros`, and its
// reciprocal `scale` as snug_reciprocal() gives it. It also takes `spare`.
void write_softmax_scale(thumb::Routine& routine);

bool is_int8_layer_norm(const VectorLayer& layer);

// Given a snug_moments_loop and a snug_normalize_loop.
Kernel layer_norm_kernel(const VectorLayer& layer, const InnerLoop& moments, const InnerLoop& normalize);
Kernel plain_layer_norm_kernel(const VectorLayer& layer);

// Whether each total is the sum of one vector that is long enough to pay for a call.
bool sums_vectors(const FoldLayer& layer);
Kernel vector_sums_kernel(std::string name, const FoldLayer& layer, const InnerLoop& moments);

}  // namespace snugc
