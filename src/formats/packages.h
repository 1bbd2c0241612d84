#pragma once

#include <vector>

#include "formats/formats.h"

namespace snugc {

// The generated C, with what that build system needs around it.
std::vector<GeneratedFile> packaged(const Module& module, FormatOptions::Package package,
                                    const std::vector<GeneratedFile>& added);

}  // namespace snugc
