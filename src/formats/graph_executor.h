// A plan with whole storages, for TVM's graph executor: each task is a node and a packed function.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emit/emit.h"

namespace snugc {

struct GraphStorage {
  int64_t bytes = 0;    // of its largest tensor
  std::string binding;  // the node, for an input or a parameter
};

struct GraphFunction {
  std::string name;
  int64_t scratch_bytes = 0;  // which it takes as further outputs
};

struct GraphFiles {
  std::string json;
  std::function<void(std::ostream&)> write_params;
  std::vector<GeneratedFile> code;
  std::vector<GraphStorage> storages;  // by id
  std::vector<GraphFunction> functions;
};

// The functions are called tvmgen_NAME_..., where `module` names the files and the kernels.
GraphFiles graph_files(const Module& module, const std::string& name);

struct NamedConstant {
  std::string name;
  Constant bytes;
};
void write_params(std::ostream& out, const std::vector<NamedConstant>& parameters);

}  // namespace snugc
