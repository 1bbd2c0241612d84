// The layers of the kernel sweep. Each graph holds many, and each layer has inputs of its own.
// To cover a new tile or path, add its sizes to a list in layers.cc: every target then runs them.
#pragma once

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

// A layer for each kernel that extreme_layers() does not reach.
Graph one_of_every_other_kind();

// Weights of -128, and biases, multipliers and clamps far from the usual ones.
Graph extreme_layers();

// Weights of all 256 values, with one zero point or one for each channel.
Graph offset_layers();

// Sums on and beside the points where rounding turns, for every shift.
Graph tie_layers();

// Shapes from the inside of real networks, large enough for estimates to matter.
Graph typical_layers();

std::vector<PartialDenseLayer> partial_dense_layers();

}  // namespace snugc
