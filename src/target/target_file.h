// Targets from files: our YAML, and Vela's .ini. Every fault is Fault::invalid.
#pragma once

#include <string>
#include <string_view>

#include "target/target.h"

namespace snugc {

// What the flags say. An empty string is a flag that was not given.
struct TargetChoice {
  std::string target = "host";  // a built-in name or a file; with an NPU it may be empty
  std::string cpu;
  std::string system_config;
  std::string memory_mode;
  std::string npu;
};

Target load_target(const TargetChoice& choice);

// Both take a file's bytes, and leave the target's name empty; its CPU too, if the file names none.
Target read_yaml_target(std::string_view saved);
// Without `port_bytes`, the name of the system says how wide its ports are.
Target read_vela_target(std::string_view saved, const std::string& system_config,
                        const std::string& memory_mode, int port_bytes = 0);

// What read_yaml_target() reads back, but for an NPU.
std::string to_yaml(const Target& target);

constexpr double least_cycle_scale = 0.01, most_cycle_scale = 100;

}  // namespace snugc
