#pragma once

#include "graph/graph.h"

namespace snugc {

// A constant for each channel that a float layer's result is multiplied by, divided by, added to or lessened
// by goes into the layer's weights and bias. That is what batch normalisation and a bias add are made of.
// The result rounds differently, so this belongs to import. Float weights stay unread.
void fold_affine(Graph& graph);

}  // namespace snugc
