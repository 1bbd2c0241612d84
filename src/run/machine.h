// Where generated C runs: this machine, or a board under QEMU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "program/target.h"

namespace snugc {

struct Board {
  std::string name;  // QEMU's, and that of the linker script
  std::string cpu;   // as a target names it
  std::vector<std::string> cpu_flags;
  int64_t flash_bytes = 0;
  int64_t free_ram_bytes = 0;  // beside the stack and the harness's own data
};

// The board with the target's CPU, or else the first that runs its kernels. None for a target that runs on
// this machine.
std::optional<Board> board_for(const Target& target);

// The starts of commands. Each throws Fault::invalid, naming the package, if the program is missing.
std::vector<std::string> compiler_command(const std::optional<Board>& board);
std::vector<std::string> emulator_command(const Board& board);

// QEMU 7.2 lets Helium load and store words and halfwords at any address, which hardware does not. This puts
// an exclusive load of the same address before each such access, and QEMU does trap that. No flag or register
// changes.
std::string with_alignment_checks(const std::string& assembly);

// What to install, if a compiler's output shows that it lacks a library; else empty.
std::string missing_library_advice(const std::optional<Board>& board, const std::string& compiler_output);

}  // namespace snugc
