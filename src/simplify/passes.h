// The passes behind simplify(). Each may leave nodes that nothing reads any more.
#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// Two transposes in a row become one, which may then move nothing.
void merge_transposes(Graph& graph);

// Where an NHWC input is normalised with its channels first, the transpose back goes before that, so that the
// two cancel.
void transpose_back_first(Graph& graph);

// An NCHW input streams by rows only if the transpose to channels-last reads it, so that goes before any
// conversion or normalisation.
void transpose_inputs_first(Graph& graph);

// A transpose that only an integer dense layer reads, as after flattening NCHW, goes into its weights.
void fold_transposes(Graph& graph);

// An arg-max or arg-min looks past a transpose or a dequantisation before it, which then need not be made.
void search_extremes_early(Graph& graph);

// Operators that leave every byte where it is become reshapes, which cost nothing.
void replace_identities(Graph& graph);

// A product with one constant matrix becomes a dense layer, whose kernels are faster.
void replace_matmuls(Graph& graph);

// The tuned kernels take no zero point in weights, so it is subtracted wherever int8 holds what is left.
void centre_weights(Graph& graph);

// A convolution skips the taps outside its input, which is the same as reading a border of zero points.
void fold_pads(Graph& graph);

// A relu, clip or table that only clamps becomes the activation of the node before it.
void fuse_activations(Graph& graph);

// The squares of complex floats and the sums of their two parts become one Energy.
void fuse_energies(Graph& graph);

// Space-to-batch, a convolution and batch-to-space become one dilated convolution.
void restore_dilations(Graph& graph);

// Drops the channels that are constant or unread. A tensor that loses some gets a new id.
void prune_channels(Graph& graph);

using Readers = IdVector<TensorId, std::vector<NodeId>>;

// The node that reads the tensor, if it does so once and nothing else wants the tensor.
std::optional<NodeId> only_reader(const Graph& graph, const Readers& readers, TensorId tensor);

// `node` now stands for whatever `other` stood for, too.
void inherit_origins(Node& node, const Node& other);

}  // namespace snugc
