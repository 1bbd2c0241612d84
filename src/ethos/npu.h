// An Ethos-U55 or U65, and the memories on its two ports.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace snugc::ethos {

// Addresses of bricks, weights and copies are multiples of this.
constexpr int64_t alignment_bytes = 16;

struct Extent {
  int64_t height = 1;
  int64_t width = 1;
  int64_t depth = 1;

  int64_t count() const { return height * width * depth; }
};

struct Bus {
  int port = 0;
  double bytes_per_cycle = 8;
  int64_t burst_bytes = 32;
  int64_t read_latency_cycles = 0;
  int64_t write_latency_cycles = 0;
};

struct Npu {
  std::string name;
  bool is_u65 = false;
  int core_macs = 128;
  int cores = 1;

  std::string memory_mode;
  Bus sram;
  Bus arena;  // where inputs and outputs lie
  Bus constants;
  // For the driver to start a command stream and to take its interrupt. This is a guess.
  int64_t call_cycles = 2000;

  bool has_far_arena() const { return arena.port != sram.port; }
  int port_bytes() const { return is_u65 ? 16 : 8; }
  // What the MAC array makes at once.
  Extent micro_block() const {
    return {core_macs == 256 ? 2 : 1, core_macs >= 128 ? 2 : 1, core_macs == 32 ? 4 : 8};
  }
  // Of the NPU's own memory, SHRAM, in KiB.
  int banks() const { return core_macs == 256 ? 48 : core_macs == 128 ? 24 : 16; }
  // The smallest use the banks of the table for sums whenever they can.
  bool keeps_table() const { return banks() > 16; }
};

std::vector<std::string> npu_names();

// Without its memories. Throws Fault::unsupported for a U85, and Fault::invalid for any other unknown name.
Npu find_npu(std::string_view name);

}  // namespace snugc::ethos
