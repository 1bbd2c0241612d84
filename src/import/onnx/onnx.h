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
// taken from `folder`, and from nowhere else.
Graph import(const SharedBytes& bytes, const std::optional<std::filesystem::path>& folder,
             const ImportOptions& options = {});

}  // namespace snugc::onnx
