// NumPy's .npy files.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "graph/graph.h"
#include "ops/ops.h"

namespace snugc {

struct Array {
  std::string type;  // as NumPy names it, such as "int8" or "float64"
  Shape shape;
  Bytes bytes;  // row-major and little-endian, however the file had them
};

// Reads versions 1 to 3, with any type of number. Throws Fault::invalid.
Array parse_npy(std::span<const uint8_t> file);

std::string npy_file(const Tensor& tensor, const Bytes& bytes);

// Whether npy_file() made this file. False for one that NumPy wrote, and for one that cannot be read.
bool is_own_npy(const std::filesystem::path& path);

}  // namespace snugc
