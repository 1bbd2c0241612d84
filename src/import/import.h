#pragma once

#include <filesystem>
#include <string>

#include "base/file.h"
#include "graph/graph.h"
#include "import/options.h"

namespace snugc {

// Reads a model whose constants stay views of the mapped file. Every node has passed check_node().
// Throws Fault::invalid for a bad file, and Fault::unsupported with every such operator listed.
Graph import_model(const std::filesystem::path& path, const ImportOptions& options = {});

// The same for a model in memory, which messages call `name`. It has no folder, so no external data.
Graph import_model(const SharedBytes& bytes, const std::string& name, const ImportOptions& options);

// The other files that a model takes its constants from.
std::vector<std::filesystem::path> data_paths(const std::filesystem::path& model);

}  // namespace snugc
