// Where generated C runs: this machine, or a board under QEMU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "target/target.h"

namespace snugc {

// The starts of commands. Each throws Fault::invalid, naming the package, if the program is missing.
std::vector<std::string> compiler_command(const std::optional<Board>& board);
std::vector<std::string> command_of(const Tool& tool);

// QEMU 7.2 lets Helium load and store words and halfwords at any address, which hardware does not. This puts
// an exclusive load of the same address before each such access, and QEMU does trap that. No flag or register
// changes.
std::string with_alignment_checks(const std::string& assembly);

// What to install, if a compiler's output shows that it lacks a library; else empty.
std::string missing_library_advice(const std::optional<Board>& board, const std::string& compiler_output);

}  // namespace snugc
