// A model's inputs and outputs as .npy files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "ops/ops.h"
#include "run/npy.h"
#include "run/sound.h"

namespace snugc {

// The bytes of some tensors, for each of several consecutive runs.
struct TensorRuns {
  std::vector<std::vector<Bytes>> runs;
  bool has_run_axis = false;  // in the files; without it there is one run
};

// One file for each of these tensors, which are the model's "input"s or "output"s. A file has its tensor's
// type and shape, but may leave out a batch axis of 1, or add a leading axis that counts runs. Nothing is
// converted. Throws Fault::invalid.
TensorRuns read_tensors(const std::vector<std::string>& paths, const Graph& graph,
                        const std::vector<TensorId>& tensors, std::string_view role,
                        int sample_rate_hz = usual_sample_rate_hz);

// The same for arrays, which messages call by `names`.
TensorRuns runs_of(const std::vector<Array>& arrays, const std::vector<std::string>& names,
                   const Graph& graph, const std::vector<TensorId>& tensors, std::string_view role);

// One output of all runs, as the bytes of its file.
std::string output_file(const Graph& graph, const TensorRuns& outputs, size_t index);

// Writes output0.npy and so on, and removes those of higher numbers that an earlier call wrote. Nothing
// changes until all is written. Returns the paths.
std::vector<std::filesystem::path> write_outputs(const std::filesystem::path& directory, const Graph& graph,
                                                 const TensorRuns& outputs,
                                                 const std::vector<std::string>& inputs);

}  // namespace snugc
