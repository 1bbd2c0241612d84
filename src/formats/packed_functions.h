#pragma once

#include <string>
#include <vector>

#include "emit/emit.h"

namespace snugc {

// Its arguments are the task's inputs, any weights, its output, any scratch and any state.
struct PackedFunction {
  std::string name;
  const Cascade* cascade;  // of one task
};

// The functions in TVM's packed calling convention, and the kernels that they call. `prefix` starts the macro
// that leaves out the entry point of a system library.
std::vector<GeneratedFile> packed_code(const Module& module, const std::string& prefix,
                                       const std::vector<PackedFunction>& functions);

}  // namespace snugc
