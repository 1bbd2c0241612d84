// Other programs, started without a shell.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace snugc {

// An absolute path. A name without a slash is looked for in $PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

struct ProcessResult {
  std::string failure;  // empty on success; else such as "exit status 1" or "Segmentation fault"
  std::string output;   // standard output and standard error
};

// The command starts with a program's absolute path. It runs in `directory`, with no input.
ProcessResult run_process(const std::vector<std::string>& command, const std::filesystem::path& directory);

}  // namespace snugc
