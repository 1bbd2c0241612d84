#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "target/cpu.h"

namespace snugc {

// The first CPU with each list of back ends. The host has tests of its own, since its headers are slow.
inline std::vector<std::string> cpus_with_own_kernels(bool only_on_boards = false) {
  std::vector<std::string> names;
  for (const Cpu& cpu : all_cpus()) {
    const bool is_first = &*std::ranges::find(all_cpus(), cpu.backends, &Cpu::backends) == &cpu;
    if (is_first && cpu.name != "host" && (cpu.board || !only_on_boards)) names.push_back(cpu.name);
  }
  return names;
}

}  // namespace snugc
