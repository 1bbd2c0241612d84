// A network's energy and latency on an accelerator that is described in ZigZag's formats.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/options.h"

namespace snugc {

enum class Objective { latency, energy, edp };
enum class Locality { off, layers, cascades };

// Each parser throws Fault::invalid, listing the names.
std::string_view name_of(Objective objective);
std::string_view name_of(Locality locality);
Objective parse_objective(std::string_view name);
Locality parse_locality(std::string_view name);

// Takes the place of one figure in the accelerator's file. The names are:
//   MEMORY.size                           bits, or bytes with a unit, as in "256KiB"
//   MEMORY.r_cost, MEMORY.w_cost          pJ
//   MEMORY.area, array.unit_area          square millimetres
//   MEMORY.bandwidth                      bits a cycle: bandwidth_max of all its ports
//   MEMORY.PORT.bandwidth_min, MEMORY.PORT.bandwidth_max
//   array.sizes                           as in "16x16"
//   array.D1, array.D2, ...               one of those sizes
//   array.unit_energy                     pJ
struct HardwareOverride {
  std::string name;
  std::string value;
};

// Reads "NAME=VALUE".
HardwareOverride parse_override(std::string_view argument);

struct ExploreOptions {
  std::filesystem::path accelerator;
  std::optional<std::filesystem::path> mapping;  // without one, each layer's unrolling is searched for
  std::vector<HardwareOverride> overrides;
  Objective objective = Objective::latency;
  Locality locality = Locality::cascades;
  bool zigzag_compatible = false;  // ZigZag's accounting and search limits
  std::optional<int> lpf_limit;    // the most loop factors that are permuted
  ImportOptions import;
  int threads = 0;  // 0 for one a core; the result does not depend on it
  // Called on the caller's thread. `total` may grow.
  std::function<void(int64_t done, int64_t total)> progress;
};

struct Exploration {
  struct Memory {
    std::string name;
    int64_t size_bytes = 0;  // of one copy
    int64_t copies = 1;
    bool off_chip = false;
    double energy_pj = 0;
    int64_t peak_bytes = 0;  // the most that one copy holds at once: tiles, and tensors that live there
    double area_mm2 = 0;     // of all copies
  };

  struct Loop {
    std::string name;  // as "K" or "OX"
    double size = 1;   // a spatial loop that does not divide its layer's has a fraction
  };

  // One operand in one memory.
  struct Level {
    std::string memory;
    double energy_pj = 0;
    double read_bytes = 0;
    double written_bytes = 0;
    int64_t tile_bytes = 0;
    bool double_buffered = false;
    std::vector<Loop> loops;  // the temporal loops held here, innermost first
  };

  struct Operand {
    std::string name;           // "O", "W" or "I"
    std::string home;           // the memory where its tensor lives
    std::vector<Level> levels;  // innermost first
  };

  struct Unrolling {
    std::string dimension;  // of the array, as "D1"
    Loop loop;
  };

  // Totals are over all bands. The loops are those of a band of full height.
  struct Layer {
    std::string name;
    std::string type;
    int64_t macs = 0;
    double energy_pj = 0;  // mac_energy_pj and that of every level of every operand
    double mac_energy_pj = 0;
    double latency_cycles = 0;  // the sum of the next five
    double compute_cycles = 0;
    double stall_cycles = 0;
    double onloading_cycles = 0;
    double offloading_cycles = 0;
    double drain_cycles = 0;
    double ideal_cycles = 0;  // with every unit of the array busy
    double utilization = 0;   // ideal_cycles / latency_cycles
    double offchip_activation_bytes = 0;
    int cascade = 0;  // layers with one number run interleaved, in bands
    int64_t bands = 1;
    std::vector<Unrolling> unrollings;
    std::vector<Loop> loops;  // temporal, innermost first
    std::vector<Operand> operands;
  };

  struct Tensor {
    std::string name;
    bool is_weights = false;
    std::string memory;
    int64_t bytes = 0;
    int64_t held_bytes = 0;  // at most, at once; less than `bytes` within a cascade
    int first_layer = 0;     // it is alive from this layer to the next one named, both included
    int last_layer = 0;
  };

  std::string workload;
  std::string accelerator;
  Objective objective = Objective::latency;
  Locality locality = Locality::cascades;
  bool zigzag_compatible = false;

  // Sums over the layers.
  double energy_pj = 0;
  double latency_cycles = 0;
  double offchip_activation_bytes = 0;
  int64_t macs = 0;

  double area_mm2 = 0;  // of the array, and of the memories on the chip
  double array_area_mm2 = 0;
  std::optional<double> cycle_ns;  // of an in-memory array

  std::vector<Memory> memories;  // innermost first
  std::vector<Layer> layers;     // in the order that they start
  std::vector<Tensor> tensors;
  std::vector<std::string> notes;  // what a reader of the figures should know
};

// The workload is a .onnx or .tflite model, with or without weights, or ZigZag's workload YAML.
Exploration explore(const std::filesystem::path& workload, const ExploreOptions& options);

std::string to_json(const Exploration& exploration);
// With `loop_nests`, each layer's loops and levels follow the tables.
std::string to_text(const Exploration& exploration, bool loop_nests = false);

}  // namespace snugc
