// The rewrites that importers share with simplify().
#pragma once

#include <vector>

#include "graph/graph.h"

namespace snugc {

// Whether a node whose inputs are all constant may be replaced by its value.
bool can_fold(const Node& node);

// The output of `node` as a recipe, given its inputs as recipes.
Constant fold_node(const Graph& graph, const Node& node, std::vector<Constant> inputs);

// `output` as the constant that an operator makes of constant tensors, which need be in no graph.
Tensor fold_tensors(Operator op, std::vector<Tensor> inputs, Tensor output);

// Whether a recipe has so many transforms that it must not be given more.
bool is_too_deep(const Constant& recipe);

// Null for an operator into which none can be fused.
Activation* activation_of(Operator& op);

// Makes a constant of each tensor that is computed from constants alone. Its node stays.
void fold_constants(Graph& graph);

// Drops the nodes and states that no output of any run depends on, and the nodes whose results have become
// constants.
void drop_unused_nodes(Graph& graph);

}  // namespace snugc
