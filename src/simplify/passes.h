// The passes behind simplify(). Each may leave nodes that nothing reads any more.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace snugc {

// Operators that leave every byte where it is become reshapes, which cost nothing.
void replace_identities(Graph& graph);

// A convolution skips the taps outside its input, which is the same as reading a border of zero points.
void fold_pads(Graph& graph);

// A relu or relu6 that only clamps becomes the activation of the node before it.
void fuse_activations(Graph& graph);

// Drops the channels that are constant or unread. A tensor that loses some gets a new id.
void prune_channels(Graph& graph);

// `node` now stands for whatever `other` stood for, too.
void inherit_origins(Node& node, const Node& other);

}  // namespace snugc
