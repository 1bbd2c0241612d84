#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/file.h"
#include "emit/emit.h"

namespace snugc {

// Puts `files` and report.json into a directory, and removes what else was generated there under that
// report's name. Nothing changes until all is written, so a full disk or an interrupt leaves the earlier
// output whole.
//
// Only bytes that snugc wrote for that name are replaced or removed, and none of `inputs` is removed. Another
// model's report becomes report_NAME.json, and its library stays in CMakeLists.txt. Names may lead into
// sub-folders.
void replace_generated_files(const std::filesystem::path& directory, std::vector<GeneratedFile> files,
                             const std::string& report_json, const FileStamps& inputs);

}  // namespace snugc
