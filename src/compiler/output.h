#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "emit/emit.h"

namespace snugc {

// Puts `files` and report.json into a directory, and removes what an earlier report there lists.
// Nothing changes until all is written, so a full disk or an interrupt leaves the earlier output whole.
// A file that snugc did not generate is never replaced. Names may lead into sub-folders.
void replace_generated_files(const std::filesystem::path& directory, std::vector<GeneratedFile> files,
                             const std::string& report_json);

}  // namespace snugc
