// ZigZag's analytical model: what one order of a layer's loops costs. docs/accelerators.md explains the
// terms.
//
// For each operand, position 0 is the array and positions 1 to n are its memories. Link p joins positions p
// and p + 1. An order is cut into one run of loops for each memory.
#pragma once

#include <algorithm>
#include <array>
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
using FactorSet = uint32_t;  // a bit for each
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

// Of one link, whatever the others do.
struct LinkCost {
  double energy_pj = 0;
  double count = 1;                              // of its transfers
  std::array<double, direction_count> cycles{};  // of each
  double least_exposed_cycles = 0;               // of the first or the last
  double upper_port_share = 0;                   // of that port's width, in which nothing else can hide
};

// How many of an input link's two ports serve the other input too. Of several links with one, only the
// outermost is counted.
enum Sharing : uint8_t { unshared, half_shared, shared, uncounted, sharing_count };

// The first transfers of the inputs, and the last of the output.
class Loads {
 public:
  void add(int operand, Sharing sharing, double cycles) { cycles_[operand][sharing] += cycles; }
  double onloading_cycles() const { return std::min(first_then(1, 2), first_then(2, 1)); }
  double offloading_cycles() const { return cycles_[0][unshared]; }
  double cycles() const { return onloading_cycles() + offloading_cycles(); }

 private:
  double first_then(int first, int second) const {
    const std::array<double, sharing_count>&a = cycles_[first], &b = cycles_[second];
    return a[shared] + std::max(b[shared] + b[half_shared] + b[unshared], a[half_shared] + a[unshared]);
  }

  std::array<std::array<double, sharing_count>, most_operands> cycles_{};
};

// An unrolled loop that does not divide its layer's has a fraction, which latency rounds down.
struct SpatialLoop {
  int dimension = 0;
  int loop = 0;
  double size = 1;
  int64_t units = 1;  // that it takes
};
std::vector<SpatialLoop> spatial_loops(const Nest& nest, const Unrolling& unrolling);

struct Mapping {
  Totals totals;
  std::vector<SpatialLoop> spatial;
  std::vector<Factor> order;  // innermost first
  Cuts cuts{};
  ByPosition<LevelCost> levels{};
};

enum class Buffers : uint8_t { as_they_fit, all_double };

// Prices the orders of some temporal factors. Footprints are kept for each set of factors, so an order costs
// little more than looking them up.
class CostModel {
 public:
  CostModel(const Hardware& hardware, const Nest& nest, const Site& site,
            std::span<const SpatialLoop> spatial, std::vector<Factor> factors);

  // These hold for any order.
  const std::vector<Factor>& factors() const { return factors_; }
  double products_energy_pj() const { return products_energy_pj_; }
  double compute_cycles() const { return steps_ * step_cycles_; }
  double drain_cycles() const { return drain_cycles_; }
  Link link_of(int operand) const { return nest_.operands[operand].link; }
  FactorSet irrelevant_factors(int operand) const { return sides_[operand].irrelevant_factors; }
  Sharing sharing_of(int operand, int link) const { return sides_[operand].sharings[link]; }
  // The room that a tile takes, above the tile `below`.
  double held_bits(int operand, int position, FactorSet below, FactorSet tile);
  LinkCost link_cost(int operand, int link, FactorSet tile);

  void take(const Order& order);
  // Cuts that order as LOMA does. False if it does not fit.
  bool fill_memories();
  void set_cut(int operand, int position, int cut) { cuts_[operand][position] = static_cast<uint8_t>(cut); }

  // Of the order and its cuts. Infinite if it needs a port that the hardware lacks.
  double energy_pj();
  // Must follow energy_pj(), for this order or one with the same tiles.
  Totals totals(Buffers buffers = Buffers::as_they_fit);
  Mapping mapping(const Totals& totals) const;

 private:
  struct Side {
    int levels = 0;
    size_t first_footprint = 0;
    FactorSet irrelevant_factors = 0, relevant_factors = 0;
    std::array<int, most_levels + 1> memory{};
    // The first of each pair is with fractions, and the second rounded down.
    std::array<std::array<LoopSizes, most_levels + 1>, 2> below;  // the spatial loops inside one tile
    std::array<std::array<double, most_levels + 1>, 2> fan{};
    std::array<double, most_levels + 1> copies{};
    std::array<Sharing, most_levels + 1> sharings{};
    std::array<bool, most_levels + 1> names_irrelevant_from{};  // in the array, at or above a position
    std::array<std::array<bool, most_levels + 1>, 2> sums_above{};
  };
  struct Stream;

  void add_side(int operand, std::span<const SpatialLoop> spatial);
  void find_sharings(int operand);
  const Port* port_of(int operand, int position, Direction direction) const;
  bool fill(int memory, std::array<int, most_operands>& positions);
  std::span<const int> tenants_of(int memory) const {
    return std::span(tenants_[memory].operands).first(tenants_[memory].count);
  }
  int past_irrelevant(int operand, int cut) const;
  FactorSet tile_at(int operand, int position) const { return masks_[cuts_[operand][position]]; }
  double footprint(int operand, int position, FactorSet tile, int rounding);
  double footprint_in_order(int operand, int position, int cut);
  double room_bits(int operand, int position, FactorSet below, double elements);
  bool is_partial(int operand, int position, FactorSet tile, int rounding) const;
  double tile_bits(int operand, int position, FactorSet tile, int rounding);
  template <typename Visit>
  void for_each_move(int operand, int link, FactorSet tile, int rounding, const Visit& visit);
  std::pair<double, double> words_and_energy(int operand, int position, Direction direction, double bits,
                                             double count) const;
  double period(int operand, int link) const;
  double top_run(int operand, int position, FactorSet factors) const;
  double precharges_pj(int operand, double period) const;
  double steady_bits(double bits, double period) const;
  void find_double_buffers();
  double port_stall(std::span<Stream*> streams) const;
  void hide_single_transfers(std::span<Stream*> streams, const Port& port, double cycles);

  const Hardware& hardware_;
  const Nest& nest_;
  const Site& site_;
  std::span<const SpatialLoop> spatial_;
  std::vector<Factor> factors_;
  int count_;
  int operands_;
  double steps_ = 1;
  double step_cycles_;  // for each turn of the innermost loop
  double drain_cycles_;
  double products_energy_pj_;
  std::array<Side, most_operands> sides_{};
  struct Tenants {
    std::array<int, most_operands> operands{};  // as the memory lists their links
    size_t count = 0;
  };
  std::array<Tenants, most_memories> tenants_{};
  std::vector<double> footprints_;  // negative until known

  Order order_{};
  std::array<FactorSet, most_factors + 1> masks_{};  // the factors before each cut
  std::array<double, most_factors + 1> products_{};
  Cuts cuts_{};
  ByPosition<LevelCost> costs_{};
  double energy_pj_ = 0;
  double array_energy_pj_ = 0;
};

}  // namespace snugc::estimate
