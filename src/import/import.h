#pragma once

#include <filesystem>

#include "graph/graph.h"
#include "import/options.h"

namespace snugc {

// Reads a model whose constants stay views of the mapped file. Every node has passed check_node().
// Throws Fault::invalid for a bad file, and Fault::unsupported with every such operator listed.
Graph import_model(const std::filesystem::path& path, const ImportOptions& options = {});

}  // namespace snugc
