#pragma once

#include <vector>

#include "emit/emit.h"

namespace snugc {

// NAME_assembly.S as a C file.
std::string assembly_in_c(const std::string& assembly);

// The sources among `files`, each as a C file that needs no other: headers are inlined, and assembly is
// wrapped. Tools that read TVM's archives copy nothing but .c files.
std::vector<GeneratedFile> standalone_sources(const std::vector<GeneratedFile>& files);

}  // namespace snugc
