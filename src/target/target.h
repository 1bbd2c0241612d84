// A CPU, and the memories around it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "program/memories.h"
#include "target/cpu.h"

namespace snugc {

struct Target {
  std::string name;
  const Cpu* cpu = nullptr;  // null only while a file that names none is being read
  Hierarchy hierarchy;
  std::optional<double> clock_hz;
};

// A built-in one. Throws Fault::invalid, listing the known names.
inline Target find_target(std::string_view name) {
  const Cpu& cpu = find_cpu(name);
  return {cpu.name, &cpu};
}

}  // namespace snugc
