// What scripts/measure_runtime.py found for the runtime's units, inline functions and types, and for the
// parts of the C library that they call.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "program/target.h"

namespace snugc {

struct Measured {
  int64_t bytes = 0;
  int64_t stack_bytes = 0;  // without that of its calls
  std::vector<std::string> calls;
};
using Measurements = std::map<std::string, Measured, std::less<>>;

// `portable` has those of a Cortex-M4.
const Measurements& measurements_for(const Target& target);

}  // namespace snugc
