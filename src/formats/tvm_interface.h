// microTVM's C interface, as a thin layer over a module's own.
#pragma once

#include <string>

#include "formats/formats.h"

namespace snugc {

struct TvmInterface {
  std::string header;  // tvmgen_NAME.h
  std::string source;
};

TvmInterface tvm_interface(const Module& module, const std::string& name, FormatOptions::Pools pools);

}  // namespace snugc
