// An accelerator as ZigZag describes it: an array of multipliers below a hierarchy of memories.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "explore/explore.h"
#include "explore/imc.h"
#include "explore/sram.h"
#include "target/yaml.h"

namespace snugc::estimate {

constexpr int most_levels = 8;  // for each operand
constexpr int most_memories = 24;
constexpr int most_dimensions = 6;
constexpr int64_t most_units = int64_t{1} << 30;
constexpr double most_bits = 1e15;
constexpr double most_pj = 1e12;
constexpr double most_mm2 = 1e9;

// What the hardware takes an operand for: I1, I2 or O.
enum Link { first_input, second_input, output, link_count };
Link read_link(const Yaml& at, const std::string& name);

// Seen from a memory. The array is below the lowest.
enum Direction { to_lower, from_lower, to_higher, from_higher, direction_count };

struct Port {
  std::string name;
  double least_bits = 1;  // in one access
  double most_bits = 1;
  bool serves_both_inputs = false;
};

struct Memory {
  std::string name;
  double size_bits = 0;  // of one copy
  double read_pj = 0;    // for a port's widest access
  double write_pj = 0;
  std::vector<Link> links;
  uint32_t served_dimensions = 0;  // a bit for each that shares one copy
  std::vector<Port> ports;
  std::array<std::array<int, direction_count>, link_count> port_for{};  // -1 for none
  bool forces_double_buffering = false;
  double area_mm2 = 0;  // of one copy; none if it is off the chip

  SramShape shape() const;
};

struct Dimension {
  std::string name;
  int64_t size = 1;
  bool is_systolic = false;  // values move along it a unit a cycle
};

struct Hardware {
  std::string name;
  std::vector<Dimension> dimensions;
  double mac_pj = 0;
  double unit_mm2 = 0;
  std::optional<Imc>
      imc;  // in place of those two. Its columns are the first dimension, and its rows the second.
  std::vector<Memory> memories;  // innermost first
  std::vector<std::string> notes;

  std::vector<int> levels_of(Link link) const;
  int64_t copies_of(int memory) const;
  int64_t units() const;
  Cells bank() const { return {dimensions[0].size, dimensions[1].size}; }
  double cycles_per_step() const { return imc ? imc->passes() : 1; }
  double array_area_mm2() const;
};

// Throws Fault::invalid with the line, or Fault::unsupported.
Hardware read_hardware(const Yaml& root);

}  // namespace snugc::estimate
