// What can be asked of any node, whatever its operator.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// A tensor's elements, row-major and little-endian.
using Bytes = std::vector<uint8_t>;

// As in reports: "conv2d", "depthwise_conv2d", "add", "quantize".
std::string type_name(const Graph& graph, const Node& node);

// Rank at most max_rank, no empty axis, less than 2 GiB (a constant, 1 TiB), sound quantisation, and a
// constant of the right size. Throws as check_node() does, which calls it for each of a node's tensors.
void check_tensor(const Tensor& tensor);

// Throws Fault::invalid if the node's tensors contradict each other, and Fault::unsupported if they
// are beyond snugc. Every later stage relies on it: a node that passes can be evaluated and lowered.
void check_node(const Graph& graph, const Node& node);

// Multiply-accumulates of convolutions and dense layers, padding included; 0 for the rest. A branch counts
// its larger graph, and a loop its turns.
int64_t count_macs(const Graph& graph, const Node& node);

// Those, and the taps of pooling windows. It is at most one past `work_limit`, however much more there is.
int64_t count_work(const Graph& graph, const Node& node);

// The graphs within a branch or a loop.
std::vector<const Graph*> subgraphs_of(const Operator& op);

// The plainest statement of the operator. `inputs` follows node.inputs, constants included.
std::vector<Bytes> evaluate(const Graph& graph, const Node& node, std::span<const Bytes* const> inputs);

std::string to_text(const Graph& graph);

}  // namespace snugc
