#pragma once

#include <cstdint>
#include <span>

#include "base/file.h"
#include "graph/graph.h"
#include "import/options.h"

namespace snugc::tflite {

// Whether the bytes claim to be a TFLite model.
bool is_model(std::span<const uint8_t> bytes);

// A tensor's id is its index in the file. Those that no output depends on have only their names.
Graph import(const SharedBytes& bytes, const ImportOptions& options = {});

}  // namespace snugc::tflite
