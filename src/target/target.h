// A CPU, and the memories around it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ethos/npu.h"
#include "program/memories.h"
#include "target/cpu.h"

namespace snugc {

struct Target {
  std::string name;
  const Cpu* cpu = nullptr;  // null only while a file that names none is being read
  Hierarchy hierarchy;
  std::optional<double> clock_hz;
  std::shared_ptr<const ethos::Npu> npu;
  double cycle_scale = 1;  // measured over estimated, for all but the waits for memory
};

// The CPUs, and then the chips of targets/.
std::vector<std::string> built_in_names();

// Throws Fault::invalid, listing those names.
Target find_target(std::string_view name);

// The one in front of its code and weights, if it describes one.
std::optional<timing::CacheSpec> flash_cache(const Target& target);

// Its CPU's, with the waits for code in its flash.
Prices prices_of(const Target& target);

}  // namespace snugc
