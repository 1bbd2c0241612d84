// The files of a module, one function each.
#pragma once

#include <ostream>
#include <string>

#include "emit/c_text.h"
#include "emit/emit.h"

namespace snugc {

std::string api_header(const Module& module);
std::string api_source(const Module& module);

// The constant tables that api_source() runs from.
std::string schedule_tables(const Module& module);
UnsignedType offset_type(const Module& module);

struct KernelFiles {
  std::string header;
  std::string source;    // empty if there is no C
  std::string assembly;  // empty if there is none
};
KernelFiles kernel_files(const Module& module);

void write_weights(std::ostream& out, const Module& module);

bool streams_input(const Module& module);
bool has_external_io(const Module& module);

}  // namespace snugc
