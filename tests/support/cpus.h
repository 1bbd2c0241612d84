#pragma once

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <string>
#include <vector>

#include "target/cpu.h"

namespace snugc {

inline bool runs_as_process(const Cpu& cpu) { return cpu.board && cpu.board->is_process; }

inline std::vector<std::string> cpus_in_processes() {
  std::vector<std::string> names;
  for (const Cpu& cpu : all_cpus()) {
    if (runs_as_process(cpu)) names.push_back(cpu.name);
  }
  return names;
}

// The first CPU with each list of back ends, and each core that its assembly is written for. The host has
// tests of its own, since its headers are slow, and so have those that run as processes.
inline std::vector<std::string> cpus_with_own_kernels(bool only_on_boards = false) {
  std::vector<std::string> names;
  for (const Cpu& cpu : all_cpus()) {
    const auto is_alike = [&](const Cpu& other) {
      return other.backends == cpu.backends && other.prices.core == cpu.prices.core;
    };
    const bool is_first = &*std::ranges::find_if(all_cpus(), is_alike) == &cpu;
    if (is_first && cpu.name != "host" && !runs_as_process(cpu) && (cpu.board || !only_on_boards))
      names.push_back(cpu.name);
  }
  return names;
}

// CPUs that run as processes have short tests of their own. They join the long ones if SNUGC_EVERY_CPU is
// set.
inline std::vector<std::string> with_campaign_cpus(std::vector<std::string> names) {
  if (std::getenv("SNUGC_EVERY_CPU") != nullptr)
    std::ranges::move(cpus_in_processes(), std::back_inserter(names));
  return names;
}

}  // namespace snugc
