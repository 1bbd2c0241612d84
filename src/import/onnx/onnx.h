#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "base/file.h"
#include "graph/graph.h"
#include "import/options.h"

namespace snugc::onnx {

// Whether the bytes begin as an ONNX model does. The format has no signature.
bool is_model(std::span<const uint8_t> bytes);

// Inputs and outputs keep the model's layout; images between them are channels-last. External data is
// taken from the folder of `path`, and from nowhere else.
Graph import(const SharedBytes& bytes, const std::optional<std::filesystem::path>& path,
             const ImportOptions& options = {});

// The files of external data that it names, whether or not they exist.
std::vector<std::filesystem::path> data_paths(std::span<const uint8_t> bytes,
                                              const std::filesystem::path& path);

}  // namespace snugc::onnx
