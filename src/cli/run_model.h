// What the command `run` and Python's run() share.
#pragma once

#include <string>

#include "cli/model_flags.h"
#include "run/tensor_files.h"

namespace snugc {

enum class RunMode { compiled, profiled, interpreted };

struct ModelRun {
  TensorRuns outputs;
  std::string measurements;  // as text; empty if there are none
};

ModelRun run_model(const Graph& graph, TensorRuns inputs, const ModelArguments& model, RunMode mode);

}  // namespace snugc
