// The layers of the kernel sweep. Each graph holds many, and each layer has inputs of its own.
// To cover a new tile or path, add its sizes to a list in layers.cc: every target then runs them.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "kernels/layers.h"

namespace snugc {

Graph pointwise_layers();
Graph conv_layers();
Graph depthwise_layers();
Graph signal_layers();
Graph add_layers();
Graph broadcast_layers();   // multiplies, and vectors that repeat
Graph pool_layers();        // and means
Graph conversion_layers();  // between types, and by tables
Graph upsampling_layers();  // transposed convolutions and resizes

// These three are in attention_layers.cc.
Graph matmul_layers();
Graph vector_layers();  // softmaxes, layer norms, and means along the last axis
Graph spread_layers();  // any other broadcast

// A layer for each kernel that extreme_layers() does not reach.
Graph one_of_every_other_kind();

// Weights of -128, and biases, multipliers and clamps far from the usual ones.
Graph extreme_layers();

// PRELU, the extremes of two tensors, and transposes.
Graph slope_and_move_layers();

// Weights of all 256 values, with one zero point or one for each channel.
Graph offset_layers();

// Sums on and beside the points where rounding turns, for every shift.
Graph tie_layers();

// Shapes from the inside of real networks, large enough for estimates to matter.
Graph typical_layers();

// With zero points and without, and with sums of each width.
Graph int16_product_layers();
Graph int16_elementwise_layers();  // and pools
Graph int16_dense_rows_layers();   // each after a pool, so only for a whole model
Graph typical_int16_layers();
// Of cpus_with_own_kernels(), those that have their own for these.
std::vector<std::string> cpus_with_int16_kernels();

std::vector<PartialDenseLayer> partial_dense_layers();

}  // namespace snugc
