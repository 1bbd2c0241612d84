#include "explore/tilings.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace snugc::estimate {
namespace {

constexpr size_t most_tiles = size_t{most_operands} * most_levels;
// Of the search for one unrolling. After the first count it gives up on ties, which can be countless.
constexpr int64_t tie_steps = 2'000;
constexpr int64_t most_steps = 50'000;

// Sums of the same energies in other orders then tie.
double without_noise(double energy_pj) {
  constexpr uint64_t noise = 1 << 16;
  return std::bit_cast<double>((std::bit_cast<uint64_t>(energy_pj) + noise / 2) & ~(noise - 1));
}

// What an operand has in the array or in a memory but its top, and the link above that.
struct Tile {
  int operand = 0;
  int position = 0;
  int memory = -1;
  FactorSet used = 0;  // the factors that the operand depends on
  Sharing sharing = unshared;
  std::array<int, direction_count> ports{};  // numbered through all memories, from 1
};

// The bus is the port that inputs come in by. What it moves only once hides in the time that the rest leaves.
enum Figure : uint8_t {
  energy,
  held_bits,
  busy_cycles,
  exposed_cycles,
  unhidden_cycles,  // the same if the bus hid nothing
  bus_share,
  traffic_cycles,  // for each direction
  figure_count = traffic_cycles + int{direction_count}
};
using Figures = std::array<double, figure_count>;

struct Option {
  FactorSet factors = 0;
  Figures figures{};
};

// No mapping below a node of the search does better.
struct Floor {
  double energy_pj = 0;
  double busy_cycles = 0;  // computing or stalled
  double bus_share = 0;
  Loads loads, unhidden_loads;

  void add(const Tile& tile, const Figures& figures, const Figures& counted = {}) {
    energy_pj += figures[energy] - counted[energy];
    busy_cycles = std::max(busy_cycles, figures[Figure::busy_cycles]);
    bus_share += figures[Figure::bus_share] - counted[Figure::bus_share];
    loads.add(tile.operand, tile.sharing, figures[exposed_cycles] - counted[exposed_cycles]);
    unhidden_loads.add(tile.operand, tile.sharing, figures[unhidden_cycles] - counted[unhidden_cycles]);
  }

  double cycles() const {
    return std::max(busy_cycles + loads.cycles(),
                    busy_cycles * std::min(bus_share, 1.0) + unhidden_loads.cycles());
  }
};

class TilingSearch {
 public:
  TilingSearch(const Hardware& hardware, const Site& site, CostModel& model,
               const std::vector<FactorSet>& places, Finalists& finalists)
      : hardware_(hardware),
        site_(site),
        model_(model),
        places_(places),
        finalists_(finalists),
        all_((1U << places.size()) - 1) {
    first_ports_[0] = 1;
    for (size_t memory = 0; memory < hardware.memories.size(); ++memory)
      first_ports_[memory + 1] =
          first_ports_[memory] + static_cast<int>(hardware.memories[memory].ports.size());
    port_cycles_.resize(first_ports_[hardware.memories.size()]);
    bus_ = port_of(static_cast<int>(hardware.memories.size()) - 1, first_input, to_lower);
    for (size_t factor = 1; factor < places.size(); ++factor)
      repeats_ |= model.factors()[factor] == model.factors()[factor - 1] ? 1U << factor : 0;
  }

  // The array's tiles come first, since they are few and often leave no hope.
  void run() {
    const int operands = static_cast<int>(site_.levels.size());
    for (int operand = 0; operand < operands; ++operand)
      top_bits_[site_.levels[operand].back()] += least_bits(operand, std::ssize(site_.levels[operand]), all_);
    Node root;
    for (int position = 0; position < most_levels; ++position) {
      for (int operand = 0; operand < operands; ++operand) {
        if (position >= std::ssize(site_.levels[operand])) continue;
        add_tile(operand, position);
        const size_t first = pool_.size();
        for (size_t index = first; index < options_.size(); ++index) pool_.push_back(static_cast<int>(index));
        root.ends[tile_count_] = pool_.size();
        if (pool_.size() == first || !is_promising(estimate_of(floor_of(root)))) return;
      }
    }
    search(root);
  }

 private:
  // The options of tile i are those that the pool lists from ends[i] to ends[i + 1].
  struct Node {
    std::array<size_t, most_tiles + 1> ends{};
    uint32_t chosen_tiles = 0;
  };

  int port_of(int memory, Link link, Direction direction) const {
    const int port = memory < 0 ? -1 : hardware_.memories[memory].port_for[link][direction];
    return port < 0 ? 0 : first_ports_[memory] + port;
  }

  // Whatever the tile below it.
  double least_bits(int operand, int position, FactorSet factors) {
    const double bits = model_.held_bits(operand, position, factors, factors);
    return operand > 0 ? bits : std::min(bits, model_.held_bits(operand, position, 0, factors));
  }

  // Equal factors keep their order.
  bool can_lead(FactorSet factors) const {
    const auto inner = static_cast<size_t>(std::popcount(factors));
    for (size_t place = 0; place < places_.size(); ++place) {
      if ((places_[place] & (place < inner ? factors : ~factors)) == 0) return false;
    }
    return ((factors & repeats_) >> 1 & ~factors) == 0;
  }

  // A loop that an operand does not depend on is free to hold in the level below, so no tile ends before one.
  // Sums alone leave the array at every step.
  static FactorSet followers_of(const Tile& tile) {
    return tile.operand == 0 && tile.position == 0 ? ~0U : tile.used;
  }

  void add_tile(int operand, int position) {
    const std::vector<int>& levels = site_.levels[operand];
    Tile& tile = tiles_[tile_count_++] = {operand, position, position > 0 ? levels[position - 1] : -1,
                                          all_ & ~model_.irrelevant_factors(operand),
                                          model_.sharing_of(operand, position)};
    for (const Direction direction : {to_lower, from_lower, to_higher, from_higher})
      tile.ports[direction] =
          port_of(direction == to_lower || direction == from_lower ? levels[position] : tile.memory,
                  model_.link_of(operand), direction);
    const FactorSet most = position > 0 ? all_ : operand > 0 ? all_ & ~tile.used : 0;
    for (FactorSet factors = most;; factors = (factors - 1) & most) {
      if ((factors == all_ || (followers_of(tile) & all_ & ~factors) != 0) && can_lead(factors))
        add_option(tile, factors);
      if (factors == 0) return;
    }
  }

  void add_option(const Tile& tile, FactorSet factors) {
    Figures figures{};
    if (tile.position > 0) {
      figures[held_bits] = least_bits(tile.operand, tile.position, factors);
      if (top_bits_[tile.memory] + figures[held_bits] > site_.capacities_bits[tile.memory]) return;
    }
    const LinkCost cost = model_.link_cost(tile.operand, tile.position, factors);
    if (std::isinf(cost.energy_pj)) return;
    figures[energy] = cost.energy_pj;
    for (int direction = 0; direction < direction_count; ++direction) {
      const double repeat_cycles = cost.cycles[direction] * (cost.count - 1);
      figures[traffic_cycles + (std::ranges::find(tile.ports, tile.ports[direction]) - tile.ports.begin())] +=
          repeat_cycles;
      figures[busy_cycles] =
          std::max(figures[busy_cycles], repeat_cycles + model_.compute_cycles() / cost.count);
    }
    const Direction upper = tile.operand == 0 ? from_lower : to_lower;
    figures[exposed_cycles] = cost.least_exposed_cycles;
    figures[unhidden_cycles] = figures[exposed_cycles];
    if (tile.ports[upper] == bus_) {
      figures[unhidden_cycles] = std::max(figures[exposed_cycles], cost.cycles[upper]);
      figures[bus_share] = cost.upper_port_share;
    }
    options_.push_back({factors, figures});
  }

  std::span<const int> options_of(const Node& node, size_t tile) const {
    return std::span(pool_).subspan(node.ends[tile], node.ends[tile + 1] - node.ends[tile]);
  }

  // With the least of each figure of each tile, which it notes for `raised`.
  Floor floor_of(const Node& node) {
    Floor floor{model_.products_energy_pj(), model_.compute_cycles()};
    std::ranges::fill(port_cycles_, 0);
    used_bits_ = top_bits_;
    for (size_t index = 0; index < tile_count_; ++index) {
      const Tile& tile = tiles_[index];
      Figures least;
      least.fill(INFINITY);
      for (const int option : options_of(node, index))
        std::ranges::transform(least, options_[option].figures, least.begin(),
                               [](double a, double b) { return std::min(a, b); });
      floor.add(tile, leasts_[index] = least);
      if (tile.position > 0) used_bits_[tile.memory] += least[held_bits];
      for (int direction = 0; direction < direction_count; ++direction)
        floor.busy_cycles = std::max(
            floor.busy_cycles, port_cycles_[tile.ports[direction]] += least[traffic_cycles + direction]);
    }
    return floor;
  }

  // The last floor, with one tile's option in place of its least.
  Estimate raised(Floor floor, size_t index, int option) const {
    const Figures& figures = options_[option].figures;
    const Tile& tile = tiles_[index];
    const Figures& least = leasts_[index];
    if (tile.position > 0 &&
        used_bits_[tile.memory] - least[held_bits] + figures[held_bits] > site_.capacities_bits[tile.memory])
      return {INFINITY, INFINITY};
    floor.add(tile, figures, least);
    for (int direction = 0; direction < direction_count; ++direction)
      floor.busy_cycles = std::max(floor.busy_cycles, port_cycles_[tile.ports[direction]] +
                                                          figures[traffic_cycles + direction] -
                                                          least[traffic_cycles + direction]);
    return estimate_of(floor);
  }

  Estimate estimate_of(const Floor& floor) const {
    return {without_noise(floor.energy_pj), floor.cycles() + model_.drain_cycles()};
  }

  bool is_promising(Estimate least) const {
    return steps_ < tie_steps ? finalists_.would_take(least) : finalists_.would_lead(least);
  }

  // Whether one order has both.
  static bool nest_with(const Tile& a, FactorSet of_a, const Tile& b, FactorSet of_b) {
    const auto lies_in = [](const Tile& inner, FactorSet inner_set, const Tile& outer, FactorSet outer_set) {
      return (inner_set & ~outer_set) == 0 && (outer_set & ~inner_set & followers_of(inner)) != 0 &&
             (inner.operand != outer.operand || inner.position < outer.position);
    };
    return of_a == of_b || lies_in(a, of_a, b, of_b) || lies_in(b, of_b, a, of_a);
  }

  // The node with only the options that `keeps` takes, at the end of the pool. None if a tile is left
  // without.
  template <typename Keeps>
  std::optional<Node> narrowed(const Node& node, const Keeps& keeps) {
    Node narrow{{pool_.size()}, node.chosen_tiles};
    for (size_t tile = 0; tile < tile_count_; ++tile) {
      for (size_t at = node.ends[tile]; at < node.ends[tile + 1]; ++at) {
        if (const int option = pool_[at]; keeps(tile, option)) pool_.push_back(option);
      }
      narrow.ends[tile + 1] = pool_.size();
      if (narrow.ends[tile + 1] == narrow.ends[tile]) return std::nullopt;
    }
    return narrow;
  }

  // The open tile whose options raise the floor the most, for their number.
  size_t next_tile(const Node& node, const Floor& floor) const {
    const double least = finalists_.score(estimate_of(floor)).first;
    size_t best = std::countr_one(node.chosen_tiles);
    double most = -INFINITY;
    for (size_t tile = 0; tile < tile_count_; ++tile) {
      if ((node.chosen_tiles >> tile & 1) != 0) continue;
      const std::span<const int> options = options_of(node, tile);
      if (options.size() == 1) return tile;
      double rises = 0;
      for (const int option : options) rises += finalists_.score(raised(floor, tile, option)).first - least;
      const double weight = rises / static_cast<double>(options.size() * options.size());
      if (weight > most) std::tie(most, best) = std::pair(weight, tile);
    }
    return best;
  }

  void search(const Node& wide) {
    if (++steps_ > most_steps) return;
    const Floor floor = floor_of(wide);
    if (!is_promising(estimate_of(floor))) return;
    if (std::popcount(wide.chosen_tiles) == static_cast<int>(tile_count_)) return offer(wide);
    const std::optional<Node> node = narrowed(wide, [&](size_t tile, int option) {
      return options_of(wide, tile).size() == 1 || is_promising(raised(floor, tile, option));
    });
    if (!node) return;

    const size_t next = next_tile(*node, floor), pool_size = pool_.size();
    std::vector<std::pair<Estimate, int>> ranked;
    ranked.reserve(options_of(*node, next).size());
    for (const int option : options_of(*node, next)) ranked.emplace_back(raised(floor, next, option), option);
    std::ranges::sort(ranked, {}, [&](const auto& entry) {
      return std::pair(finalists_.score(entry.first), entry.second);
    });
    for (const std::pair<Estimate, int>& entry : ranked) {
      if (!is_promising(entry.first)) continue;
      std::optional<Node> child = narrowed(*node, [&](size_t tile, int option) {
        return tile == next ? option == entry.second
                            : nest_with(tiles_[next], options_[entry.second].factors, tiles_[tile],
                                        options_[option].factors);
      });
      if (child) {
        child->chosen_tiles |= 1U << next;
        search(*child);
      }
      pool_.resize(pool_size);
    }
  }

  // Every tile has its factors.
  void offer(const Node& node) {
    ByPosition<FactorSet> sets;
    for (auto& own : sets) own.fill(all_);
    std::fill_n(allowed_.begin(), places_.size(), all_);
    for (size_t index = 0; index < tile_count_; ++index) {
      const Tile& tile = tiles_[index];
      const FactorSet factors = sets[tile.operand][tile.position] = options_[pool_[node.ends[index]]].factors;
      const int cut = std::popcount(factors);
      for (int place = 0; place < cut; ++place) allowed_[place] &= factors;
      allowed_[cut] &= followers_of(tile);
    }
    std::array<double, most_memories> bits{};
    for (int operand = 0; operand < std::ssize(site_.levels); ++operand) {
      for (int position = 1; position <= std::ssize(site_.levels[operand]); ++position) {
        const int memory = site_.levels[operand][position - 1];
        bits[memory] +=
            model_.held_bits(operand, position, sets[operand][position - 1], sets[operand][position]);
        if (bits[memory] > site_.capacities_bits[memory]) return;
        model_.set_cut(operand, position, std::popcount(sets[operand][position]));
      }
    }
    best_case_.reset();
    offer_orders(0, 0);
  }

  // The orders that have these tiles differ only in which have room for two buffers, or how long they wait
  // without. Returns whether another could still do better.
  bool offer_orders(size_t place, FactorSet taken) {
    if (place == places_.size()) return offer_order();
    for (FactorSet rest = allowed_[place] & places_[place] & ~taken & (~repeats_ | taken << 1); rest != 0;
         rest &= rest - 1) {
      order_[place] = static_cast<uint8_t>(std::countr_zero(rest));
      if (!offer_orders(place + 1, taken | 1U << order_[place])) return false;
    }
    return true;
  }

  bool offer_order() {
    model_.take(order_);
    if (!best_case_) {
      const double energy_pj = without_noise(model_.energy_pj());
      best_case_ = {energy_pj, model_.totals(Buffers::all_double).latency_cycles()};
    }
    if (++steps_ > most_steps || !finalists_.would_take(*best_case_)) return false;
    Totals totals = model_.totals();
    totals.energy_pj = best_case_->energy_pj;
    finalists_.offer(model_, totals);
    return totals.latency_cycles() > best_case_->cycles;
  }

  const Hardware& hardware_;
  const Site& site_;
  CostModel& model_;
  const std::vector<FactorSet>& places_;
  Finalists& finalists_;
  FactorSet all_;
  FactorSet repeats_ = 0;  // the factors that equal the one before
  std::array<int, most_memories + 1> first_ports_{};
  int bus_ = 0;
  std::array<double, most_memories> top_bits_{};  // of the operands that each holds whole

  std::array<Tile, most_tiles> tiles_;
  size_t tile_count_ = 0;
  std::vector<Option> options_;
  std::vector<int> pool_;  // a stack of lists of options
  int64_t steps_ = 0;

  // Of the last floor.
  std::array<Figures, most_tiles> leasts_{};
  std::vector<double> port_cycles_;
  std::array<double, most_memories> used_bits_{};

  // Of the tiles on offer.
  std::array<FactorSet, most_factors + 1> allowed_{};  // at each place
  Order order_{};
  std::optional<Estimate> best_case_;
};

}  // namespace

void offer_tilings(const Hardware& hardware, const Site& site, CostModel& model,
                   const std::vector<FactorSet>& places, Finalists& finalists) {
  TilingSearch(hardware, site, model, places, finalists).run();
}

}  // namespace snugc::estimate
