// What scripts/measure_runtime.py found for the runtime's units, inline functions and types, and for the
// parts of the C library that they call.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "target/cpu.h"

namespace snugc {

struct Measured {
  int64_t bytes = 0;
  int64_t stack_bytes = 0;  // without that of its calls
  std::vector<std::string> calls;
};
using Measurements = std::map<std::string, Measured, std::less<>>;

const Measurements& measurements_for(const Cpu& cpu);

}  // namespace snugc
