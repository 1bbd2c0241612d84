#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "emit/emit.h"

namespace snugc {

// An uncompressed archive whose members start with "./" and belong to root. Every folder has an entry, and a
// name that ends in '/' is an empty one. Each file is made twice, first for its size, so that none is held.
void write_tar(std::ostream& out, const std::vector<GeneratedFile>& files, int64_t time_seconds);

}  // namespace snugc
