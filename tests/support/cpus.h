#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "target/cpu.h"

namespace snugc {

// The first CPU with each list of back ends, and each core that its assembly is written for. The host has
// tests of its own, since its headers are slow.
inline std::vector<std::string> cpus_with_own_kernels(bool only_on_boards = false) {
  std::vector<std::string> names;
  for (const Cpu& cpu : all_cpus()) {
    const auto is_alike = [&](const Cpu& other) {
      return other.backends == cpu.backends && other.prices.core == cpu.prices.core;
    };
    const bool is_first = &*std::ranges::find_if(all_cpus(), is_alike) == &cpu;
    if (is_first && cpu.name != "host" && (cpu.board || !only_on_boards)) names.push_back(cpu.name);
  }
  return names;
}

}  // namespace snugc
