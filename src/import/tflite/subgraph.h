#pragma once

#include <map>
#include <optional>
#include <vector>

#include "import/tflite/variables.h"

namespace snugc::tflite {

// What a caller passes to a subgraph: the handle of a variable, or else a tensor.
struct Argument {
  std::optional<VariableKey> variable;
  Tensor tensor;

  // Such an argument is known inside the subgraph, and is none of its graph's inputs.
  bool is_static() const { return variable || tensor.constant; }
};

// The graph has no states. It computes each variable's `current` from its `before`, which are not yet among
// its outputs and inputs.
struct Subgraph {
  Graph graph;
  std::map<VariableKey, Variable> variables;
};

// There is an argument for each of the file's inputs.
Subgraph import_subgraph(ModelScope& model, const File& file, const std::vector<Argument>& arguments);

}  // namespace snugc::tflite
