// All that snugc knows of each CPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/work.h"

namespace snugc {

struct Backend;

// Another program, and what to say if it is missing.
struct Tool {
  std::string program;
  std::string role;      // such as "emulator"
  std::string packages;  // Debian's, as in "package gcc"
  std::vector<std::string> flags;
};

// An emulated machine: a whole board, whose linker script is harness/NAME.ld, or else a process of Linux.
struct Board {
  std::string name;
  std::string cpu;  // which may be a near relative of the one that it stands for
  bool is_process = false;
  Tool compiler;
  std::optional<Tool> assembler;  // Xtensa's; see run/xtensa.h
  std::optional<Tool> linker;     // a GCC, whose C library a Clang borrows
  std::string library_package;
  Tool emulator;                     // the image follows its flags
  std::optional<Tool> disassembler;  // likewise; it lists symbols too. Only with it are cycles modelled
  int64_t flash_bytes = 0;
  int64_t free_ram_bytes = 0;  // beside the stack and the harness's own data
};

struct Cpu {
  std::string name;
  std::vector<const Backend*> backends;  // asked in this order, so portable comes last
  Prices prices;
  std::optional<Board> board;     // none if its code runs on this machine
  std::string measured_as;        // the file of src/emit/measured that has its sizes of code and stack
  bool vectorises_loops = false;  // so that its compiler may write a loop twice
  int64_t cache_line_bytes = 0;   // of the data cache that it may have
  std::optional<int64_t> most_stack_bytes;
  bool runs_from_flash = true;  // so that its size matters
  bool is_big_endian = false;

  // For packages.
  bool has_esp_idf = false;
  std::vector<std::string> esp_idf_chips;  // the only ones that can build its code; none if any can
  bool needs_fpu = false;                  // switched on, whether or not the model has floats
  std::string tvm_target = "c -keys=cpu";
};

const std::vector<Cpu>& all_cpus();

// Throws Fault::invalid, listing the known names.
const Cpu& find_cpu(std::string_view name);

}  // namespace snugc
