// ZigZag's analytical model: what one order of a layer's loops costs. docs/accelerators.md explains the
// terms.
//
// For each operand, position 0 is the array and positions 1 to n are its memories. Link p joins positions p
// and p + 1. An order is cut into one run of loops for each memory.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "explore/layer.h"

namespace snugc::estimate {

constexpr int most_factors = 12;

template <typename T>
using ByPosition = std::array<std::array<T, most_levels + 1>, most_operands>;

// The part of the hardware that a layer may use.
struct Site {
  std::vector<std::vector<int>> levels;  // for each operand, its memories up to its tensor's home
  std::vector<double> capacities_bits;   // for each memory

  auto operator<=>(const Site&) const = default;
};

Site whole_site(const Hardware& hardware, const Nest& nest);

// Indices of factors, innermost first.
using Order = std::array<uint8_t, most_factors>;
// How many loops of an order lie at or below each position.
using Cuts = ByPosition<uint8_t>;

struct Totals {
  double energy_pj = 0;
  double compute_cycles = 0;
  double stall_cycles = 0;
  double onloading_cycles = 0;
  double offloading_cycles = 0;
  double drain_cycles = 0;     // for the last values to cross a systolic array
  double array_energy_pj = 0;  // a part of the whole

  double latency_cycles() const {
    return compute_cycles + stall_cycles + onloading_cycles + offloading_cycles + drain_cycles;
  }
};

struct LevelCost {
  std::array<double, direction_count> words{};
  double energy_pj = 0;
  double read_bits = 0;
  double written_bits = 0;
  double tile_bits = 0;
  bool double_buffered = false;
};

// An unrolled loop that does not divide its layer's has a fraction, which latency rounds down.
struct SpatialLoop {
  int dimension = 0;
  int loop = 0;
  double size = 1;
  int64_t units = 1;  // that it takes
};
std::vector<SpatialLoop> spatial_loops(const Nest& nest, const Unrolling& unrolling);

// Prices the orders of some temporal factors. Footprints are kept for each set of factors, so an order costs
// little more than looking them up.
class CostModel {
 public:
  CostModel(const Hardware& hardware, const Nest& nest, const Site& site,
            std::span<const SpatialLoop> spatial, std::vector<Factor> factors);

  // Takes an order, and cuts it as LOMA does, but lets no tile grow past a limit. False if it does not fit.
  bool allocate(const Order& order, double tile_limit_bits = INFINITY);

  // Of the order last taken. Infinite if it needs a port that the hardware lacks.
  double energy_pj();
  // Must follow energy_pj().
  Totals totals();
  // Of those that could have been smaller; 0 if none could.
  double largest_chosen_tile_bits() const { return largest_chosen_bits_; }
  const Cuts& cuts() const { return cuts_; }
  const ByPosition<LevelCost>& levels() const { return costs_; }

 private:
  struct Side {
    int levels = 0;
    uint32_t irrelevant_factors = 0, relevant_factors = 0;
    std::array<int, most_levels + 1> memory{};
    // The first of each pair is with fractions, and the second rounded down.
    std::array<std::array<LoopSizes, most_levels + 1>, 2> below;  // the spatial loops inside one tile
    std::array<std::array<double, most_levels + 1>, 2> fan{};
    std::array<double, most_levels + 1> copies{};
    std::array<bool, most_levels + 1> names_irrelevant_from{};  // in the array, at or above a position
    std::array<std::array<bool, most_levels + 1>, 2> sums_above{};
  };
  struct Stream;

  void add_side(int operand, std::span<const SpatialLoop> spatial);
  void take(const Order& order);
  void merge_down();
  bool allocate_in(int memory, double tile_limit_bits, std::array<int, most_operands>& positions);
  double footprint(int operand, int position, int cut, int rounding);
  bool is_partial(int operand, int position, int rounding) const;
  double tile_bits(int operand, int position, int rounding);
  double period(int operand, int link) const;
  double top_run(int operand, int position, uint32_t factors) const;
  double precharges_pj() const;
  void find_double_buffers();
  double port_stall(std::span<Stream*> streams) const;
  void hide_single_transfers(std::span<Stream*> streams, const Port& port, double cycles);

  const Hardware& hardware_;
  const Nest& nest_;
  const Site& site_;
  std::vector<Factor> factors_;
  int count_;
  int operands_;
  double step_cycles_;  // for each turn of the innermost loop
  double drain_cycles_;
  double products_energy_pj_;
  std::array<Side, most_operands> sides_{};
  std::vector<std::vector<int>> tenants_;  // of each memory: operands, as it lists their links
  std::vector<double> footprints_;         // negative until known

  Order order_{};
  std::array<uint32_t, most_factors + 1> masks_{};  // the factors before each cut
  std::array<double, most_factors + 1> products_{};
  Cuts cuts_{};
  double largest_chosen_bits_ = 0;
  ByPosition<LevelCost> costs_{};
  double energy_pj_ = 0;
  double array_energy_pj_ = 0;
};

}  // namespace snugc::estimate
