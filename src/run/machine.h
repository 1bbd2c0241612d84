// Where generated C runs: this machine, or a board under QEMU.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/os.h"
#include "target/target.h"

namespace snugc {

// The starts of commands. Each throws Fault::invalid, naming the package, if the program is missing.
std::vector<std::string> compiler_command(const std::optional<Board>& board);
std::vector<std::string> command_of(const Tool& tool);

// For a Clang that builds with this GCC's C library.
std::vector<std::string> flags_for_headers_of(std::vector<std::string> gcc,
                                              const std::filesystem::path& directory);

// The harness's files that make a program of this machine.
std::vector<std::string> platform_sources(const std::optional<Board>& board);

// Builds `image_name` in `directory` from the .c and .S files there that `arguments` names among its flags.
// Gives the result of the first tool that fails, whose name starts `failure`.
constexpr const char* image_name = "image";
os::ProcessResult build_image(const std::optional<Board>& board, const std::vector<std::string>& arguments,
                              const std::filesystem::path& directory);

// What runs that image in `directory`. It puts there any plugin that the emulator needs.
std::vector<std::string> command_to_run(const std::optional<Board>& board,
                                        const std::filesystem::path& directory);

// QEMU 7.2 lets Helium load and store words and halfwords at any address, which hardware does not. This puts
// an exclusive load of the same address before each such access, and QEMU does trap that. No flag or register
// changes.
std::string with_alignment_checks(const std::string& assembly);

// What to install, if a compiler's output shows that it lacks a library; else empty.
std::string missing_library_advice(const std::optional<Board>& board, const std::string& compiler_output);

}  // namespace snugc
