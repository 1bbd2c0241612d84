// A model's inputs and outputs as .npy files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "ops/ops.h"

namespace snugc {

// One file for each of these tensors, which are the model's "input"s or "output"s. A file has its tensor's
// type and shape, but may leave out a batch axis of 1. Nothing is converted. Throws Fault::invalid.
std::vector<Bytes> read_tensors(const std::vector<std::string>& paths, const Graph& graph,
                                const std::vector<TensorId>& tensors, std::string_view role);

// Writes output0.npy and so on, and removes those of higher numbers that an earlier call wrote. Nothing
// changes until all is written. Returns the paths.
std::vector<std::filesystem::path> write_outputs(const std::filesystem::path& directory, const Graph& graph,
                                                 const std::vector<Bytes>& outputs);

}  // namespace snugc
