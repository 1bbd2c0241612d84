// Models the cycles of a run under QEMU, from its exact trace. Code and weights lie behind the target's flash
// cache, if it describes one. No other memory waits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "target/target.h"

namespace snugc {

// Puts the plugin and its job beside the image, and gives the emulator's flags for them.
std::vector<std::string> install_meter(const Target& target, const std::filesystem::path& image);

// Of the first run.
struct MeteredCycles {
  int64_t whole = 0;
  std::vector<int64_t> steps;  // if it was profiled; the harness's idle steps come last
};
MeteredCycles read_meter(const std::filesystem::path& directory);

}  // namespace snugc
