// A signature is one way into a model: a subgraph, and the names that its author gave its inputs and outputs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "import/tflite/file.h"

namespace snugc::tflite {

struct Signature {
  std::string name;
  int subgraph = 0;
  std::map<TensorId, std::string> inputs;
  std::map<TensorId, std::string> outputs;
  std::vector<std::string> others;  // the names of the model's other signatures
};

// The one that is `wanted`, or else that of the first subgraph, which may have no names at all.
Signature find_signature(const File& file, const std::optional<std::string>& wanted);

// Empty if it has none.
std::string name_in(const std::map<TensorId, std::string>& names, TensorId id);

}  // namespace snugc::tflite
