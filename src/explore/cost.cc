#include "explore/cost.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace snugc::estimate {
namespace {

constexpr int exact = 0, floored = 1;
constexpr double never = std::numeric_limits<double>::infinity();

// To the even one of two that are equally near, as Python does.
double rounded(double value) { return std::nearbyint(value); }

bool is_read(Direction direction) { return direction == to_lower || direction == to_higher; }

bool is_returned_sum(int operand, Direction direction) {
  return operand == 0 && (direction == to_lower || direction == from_higher);
}

int64_t units_along(std::span<const SpatialLoop> spatial, int dimension, uint32_t loops = ~0U) {
  int64_t units = 1;
  for (const SpatialLoop& part : spatial)
    units *= part.dimension == dimension && (loops >> part.loop & 1) != 0 ? part.units : 1;
  return units;
}

// A step of a recurrent layer cannot begin until the last one's results are out.
double drain_cycles_of(const Hardware& hardware, const Nest& nest, std::span<const SpatialLoop> spatial) {
  int64_t cycles = 0;
  for (int dimension = 0; dimension < std::ssize(hardware.dimensions); ++dimension)
    cycles += hardware.dimensions[dimension].is_systolic ? units_along(spatial, dimension) - 1 : 0;
  return static_cast<double>(cycles) *
         static_cast<double>(nest.time_loop ? nest.loops[*nest.time_loop].size : 1);
}

double products_energy_of(const Hardware& hardware, const Nest& nest, std::span<const SpatialLoop> spatial) {
  const auto macs = static_cast<double>(nest.macs());
  if (!hardware.imc) return macs * hardware.mac_pj;
  Cells used = {units_along(spatial, 0), units_along(spatial, 1)};
  const double passes = macs / static_cast<double>(used.columns * used.rows) * hardware.imc->passes();
  // Neighbouring positions in the columns lie on a diagonal, which takes a row more for each.
  for (const Operand& operand : nest.operands) {
    for (const Relation& relation : operand.relations) {
      const int64_t taps = units_along(spatial, 1, 1U << relation.tap_loop);
      if (taps > 1)
        used.rows += used.rows / taps * (units_along(spatial, 0, 1U << relation.position_loop) - 1);
    }
  }
  used.rows = std::min(used.rows, hardware.bank().rows);
  return passes * pass_energy_pj(*hardware.imc, hardware.bank(), used);
}

}  // namespace

Site whole_site(const Hardware& hardware, const Nest& nest) {
  Site site;
  for (const Operand& operand : nest.operands) site.levels.push_back(hardware.levels_of(operand.link));
  for (const Memory& memory : hardware.memories) site.capacities_bits.push_back(memory.size_bits);
  return site;
}

// Of a loop that several dimensions unroll, the first of the widest takes the fraction.
std::vector<SpatialLoop> spatial_loops(const Nest& nest, const Unrolling& unrolling) {
  std::vector<SpatialLoop> spatial;
  for (int dimension = 0; dimension < std::ssize(unrolling); ++dimension) {
    for (const Factor& factor : unrolling[dimension])
      spatial.push_back({dimension, factor.loop, static_cast<double>(factor.size), factor.size});
  }
  for (int loop = 0; loop < std::ssize(nest.loops); ++loop) {
    SpatialLoop* widest = nullptr;
    double product = 1;
    for (SpatialLoop& part : spatial) {
      if (part.loop != loop) continue;
      product *= part.size;
      if (widest == nullptr || part.size > widest->size) widest = &part;
    }
    const auto size = static_cast<double>(nest.loops[loop].size);
    if (widest != nullptr) widest->size = size / std::ceil(size / product) / (product / widest->size);
  }
  return spatial;
}

CostModel::CostModel(const Hardware& hardware, const Nest& nest, const Site& site,
                     std::span<const SpatialLoop> spatial, std::vector<Factor> factors)
    : hardware_(hardware),
      nest_(nest),
      site_(site),
      spatial_(spatial),
      factors_(std::move(factors)),
      count_(static_cast<int>(factors_.size())),
      operands_(static_cast<int>(nest.operands.size())),
      step_cycles_(hardware.cycles_per_step()),
      drain_cycles_(drain_cycles_of(hardware, nest, spatial)),
      products_energy_pj_(products_energy_of(hardware, nest, spatial)) {
  size_t footprint_count = 0;
  for (const Factor& factor : factors_) steps_ *= static_cast<double>(factor.size);
  for (int operand = 0; operand < operands_; ++operand) {
    add_side(operand, spatial);
    find_sharings(operand);
    sides_[operand].first_footprint = footprint_count;
    footprint_count += size_t{2} * (sides_[operand].levels + 1) << count_;
  }
  footprints_.assign(footprint_count, -1);
  for (int memory = 0; memory < std::ssize(hardware.memories); ++memory) {
    for (const Link link : hardware.memories[memory].links) {
      for (int operand = 0; operand < operands_; ++operand) {
        if (nest.operands[operand].link == link && std::ranges::count(site.levels[operand], memory) > 0)
          tenants_[memory].operands[tenants_[memory].count++] = operand;
      }
    }
  }
}

void CostModel::add_side(int operand, std::span<const SpatialLoop> spatial) {
  const Operand& own = nest_.operands[operand];
  Side& side = sides_[operand];
  side.levels = static_cast<int>(site_.levels[operand].size());
  std::ranges::copy(site_.levels[operand], side.memory.begin() + 1);
  for (int factor = 0; factor < count_; ++factor) {
    side.irrelevant_factors |= (own.irrelevant() >> factors_[factor].loop & 1) << factor;
    side.relevant_factors |= (own.relevant >> factors_[factor].loop & 1) << factor;
  }
  // A spatial loop belongs just below the first memory that serves its dimension.
  const auto position_of = [&](const SpatialLoop& part) {
    int position = 0;
    while (position < side.levels &&
           (hardware_.memories[side.memory[position + 1]].served_dimensions >> part.dimension & 1) == 0)
      ++position;
    return position;
  };
  for (const int rounding : {exact, floored}) {
    LoopSizes sizes = unit_sizes;
    for (int position = 0; position <= side.levels; ++position) {
      side.below[rounding][position] = sizes;
      double copies = 1;
      for (const SpatialLoop& part : spatial) {
        const double size = rounding == exact ? part.size : std::floor(part.size);
        const int at = position_of(part);
        const bool is_irrelevant = (own.irrelevant() >> part.loop & 1) != 0;
        if (at == position) sizes[part.loop] *= size;
        if (at >= position) copies *= size;
        side.names_irrelevant_from[position] |= at >= position && is_irrelevant;
        side.sums_above[rounding][position] |= at > position && is_irrelevant && size > 1;
      }
      side.fan[rounding][position] =
          rounded(own.footprint(sizes) / own.footprint(side.below[rounding][position]));
      if (rounding == exact) side.copies[position] = rounded(copies);
    }
  }
}

const Port* CostModel::port_of(int operand, int position, Direction direction) const {
  const Memory& memory = hardware_.memories[sides_[operand].memory[position]];
  const int port = memory.port_for[link_of(operand)][direction];
  return port < 0 ? nullptr : &memory.ports[port];
}

void CostModel::find_sharings(int operand) {
  Side& side = sides_[operand];
  const bool shares_link = operands_ == most_operands && link_of(1) == link_of(2);
  bool has_half_above = false;
  side.sharings[0] = uncounted;
  for (int link = side.levels - 1; link > 0 && operand > 0; --link) {
    int ports = 0;
    for (const Port* port : {port_of(operand, link, from_higher), port_of(operand, link + 1, to_lower)})
      ports += shares_link || port->serves_both_inputs ? 1 : 0;
    side.sharings[link] = ports == half_shared && has_half_above ? uncounted : static_cast<Sharing>(ports);
    has_half_above |= ports == half_shared;
  }
}

double CostModel::footprint(int operand, int position, FactorSet tile, int rounding) {
  double& known = footprints_[sides_[operand].first_footprint +
                              (static_cast<size_t>(2 * position + rounding) << count_) + tile];
  if (known >= 0) return known;
  LoopSizes sizes = sides_[operand].below[rounding][position];
  for (FactorSet rest = tile; rest != 0; rest &= rest - 1) {
    const Factor& factor = factors_[std::countr_zero(rest)];
    sizes[factor.loop] *= static_cast<double>(factor.size);
  }
  return known = nest_.operands[operand].footprint(sizes);
}

void CostModel::take(const Order& order) {
  order_ = order;
  products_[0] = 1;
  for (int index = 0; index < count_; ++index) {
    masks_[index + 1] = masks_[index] | 1U << order[index];
    products_[index + 1] = products_[index] * static_cast<double>(factors_[order[index]].size);
  }
}

// Sums need their full width in a memory if a loop above the tile below still adds to them.
double CostModel::room_bits(int operand, int position, FactorSet below, double elements) {
  const Side& side = sides_[operand];
  const bool is_final =
      operand == 0 && !side.names_irrelevant_from[position] && (side.irrelevant_factors & ~below) == 0;
  // What is loaded only once needs no second buffer.
  const bool is_doubled = hardware_.memories[side.memory[position]].forces_double_buffering &&
                          elements < footprint(operand, position, (1U << count_) - 1, exact);
  return elements * static_cast<double>(is_final ? nest_.final_bits : nest_.operands[operand].bits) *
         (is_doubled ? 2 : 1);
}

double CostModel::held_bits(int operand, int position, FactorSet below, FactorSet tile) {
  return room_bits(operand, position, below, footprint(operand, position, tile, exact));
}

// With fractions, the last bit depends on the order of the product, and in ZigZag it decides between equal
// tiles.
double CostModel::footprint_in_order(int operand, int position, int cut) {
  if (sides_[operand].below[exact][position] == sides_[operand].below[floored][position])
    return footprint(operand, position, masks_[cut], exact);
  LoopSizes sizes = sides_[operand].below[exact][position];
  for (const int index : std::span(order_).first(cut))
    sizes[factors_[index].loop] *= static_cast<double>(factors_[index].size);
  return nest_.operands[operand].footprint(sizes);
}

// Each tenant takes some more loops. Of the combinations that fit, the last with the least traffic above
// wins.
bool CostModel::fill(int memory, std::array<int, most_operands>& positions) {
  const std::span<const int> tenants = tenants_of(memory);
  const double capacity_bits = site_.capacities_bits[memory];
  std::array<std::array<double, most_factors + 1>, most_operands> bits, traffic;
  std::array<int, most_operands> least{}, most{};
  for (size_t index = 0; index < most_operands; ++index) {
    bits[index][0] = traffic[index][0] = 0;
    if (index >= tenants.size()) continue;
    const int operand = tenants[index], position = ++positions[operand];
    const bool is_top = position == sides_[operand].levels;
    least[index] = is_top ? count_ : cuts_[operand][position - 1];
    most[index] = least[index] - 1;
    for (int cut = least[index]; cut <= count_; most[index] = cut++) {
      bits[index][cut] = room_bits(operand, position, tile_at(operand, position - 1),
                                   footprint_in_order(operand, position, cut));
      if (bits[index][cut] > capacity_bits) break;
      traffic[index][cut] = is_top ? 0 : products_[count_] / products_[cut] * bits[index][cut];
    }
  }
  double best = never;
  std::array<int, most_operands> chosen{};
  for (int a = least[0]; a <= most[0]; ++a) {
    for (int b = least[1]; b <= most[1]; ++b) {
      for (int c = least[2]; c <= most[2]; ++c) {
        const double sum = traffic[0][a] + traffic[1][b] + traffic[2][c];
        if (bits[0][a] + bits[1][b] + bits[2][c] > capacity_bits || sum > best) continue;
        best = sum;
        chosen = {a, b, c};
      }
    }
  }
  if (best == never) return false;
  for (size_t index = 0; index < tenants.size(); ++index)
    set_cut(tenants[index], positions[tenants[index]], chosen[index]);
  return true;
}

bool CostModel::fill_memories() {
  std::array<int, most_operands> positions{};
  for (int memory = 0; memory < std::ssize(hardware_.memories); ++memory) {
    if (!tenants_of(memory).empty() && !fill(memory, positions)) return false;
  }
  for (int operand = 0; operand < operands_; ++operand) {
    for (int position = 1; position <= sides_[operand].levels; ++position)
      set_cut(operand, position, past_irrelevant(operand, cuts_[operand][position]));
  }
  return true;
}

// A loop that an operand does not depend on is free to hold in the level below.
int CostModel::past_irrelevant(int operand, int cut) const {
  while (cut < count_ && (sides_[operand].irrelevant_factors >> order_[cut] & 1) != 0) ++cut;
  return cut;
}

bool CostModel::is_partial(int operand, int position, FactorSet tile, int rounding) const {
  return operand == 0 &&
         (sides_[0].sums_above[rounding][position] || (sides_[0].irrelevant_factors & ~tile) != 0);
}

double CostModel::tile_bits(int operand, int position, FactorSet tile, int rounding) {
  const bool is_final = operand == 0 && !is_partial(0, position, tile, rounding);
  return rounded(footprint(operand, position, tile, rounding)) *
         static_cast<double>(is_final ? nest_.final_bits : nest_.operands[operand].bits);
}

// An input stays in the array for as long as the innermost loops do not depend on it.
double CostModel::period(int operand, int link) const {
  return products_[link == 0 && operand > 0 ? past_irrelevant(operand, 0) : cuts_[operand][link]];
}

// What each end of a link moves in one period. Inputs come down; sums go up, and return if they are partial.
template <typename Visit>
void CostModel::for_each_move(int operand, int link, FactorSet tile, int rounding, const Visit& visit) {
  const double bits = tile_bits(operand, link, tile, rounding),
               upper_bits = bits * sides_[operand].fan[rounding][link];
  if (operand == 0) {
    if (link > 0) visit(link, to_higher, bits);
    visit(link + 1, from_lower, upper_bits);
  }
  if (operand > 0 || is_partial(0, link, tile, rounding)) {
    if (link > 0) visit(link, from_higher, bits);
    visit(link + 1, to_lower, upper_bits);
  }
}

// Of so many moves, by all copies of a memory.
std::pair<double, double> CostModel::words_and_energy(int operand, int position, Direction direction,
                                                      double bits, double count) const {
  const Side& side = sides_[operand];
  const Memory& memory = hardware_.memories[side.memory[position]];
  const Port* port = port_of(operand, position, direction);
  if (port == nullptr) return {0, never};
  const double words = std::floor(std::ceil(bits / port->least_bits) * (port->least_bits / port->most_bits) *
                                  count * side.copies[position]);
  return {words, words * (is_read(direction) ? memory.read_pj : memory.write_pj)};
}

LinkCost CostModel::link_cost(int operand, int link, FactorSet tile) {
  double period = 1;
  for (FactorSet rest = tile; rest != 0; rest &= rest - 1)
    period *= static_cast<double>(factors_[std::countr_zero(rest)].size);
  LinkCost cost{link == 0 ? precharges_pj(operand, period) : 0, steps_ / period};
  for_each_move(operand, link, tile, exact, [&](int position, Direction direction, double bits) {
    cost.energy_pj += words_and_energy(operand, position, direction, bits, cost.count).second;
  });
  if (std::isinf(cost.energy_pj)) return cost;
  for_each_move(operand, link, tile, floored, [&](int position, Direction direction, double bits) {
    const double port_bits = port_of(operand, position, direction)->most_bits;
    cost.cycles[direction] = std::ceil(bits / port_bits);
    if (is_returned_sum(operand, direction)) return;
    // What moves only once may be hidden, but for the innermost tile.
    const double exposed_bits = cost.count > 1 ? bits
                                : link == 1
                                    ? std::min(bits, tile_bits(operand, 1, tile, floored))
                                    : std::min({bits, tile_bits(operand, 1, 0, floored),
                                                tile_bits(operand, 1, irrelevant_factors(operand), floored)});
    cost.least_exposed_cycles = std::max(cost.least_exposed_cycles, std::ceil(exposed_bits / port_bits));
    if (position > link && cost.count > 1) cost.upper_port_share = steady_bits(bits, period) / port_bits;
  });
  return cost;
}

// The product of a level's outermost loops, as long as they are among `factors`.
double CostModel::top_run(int operand, int position, FactorSet factors) const {
  const int end = cuts_[operand][position];
  int first = end;
  while (first > cuts_[operand][position - 1] && (factors >> order_[first - 1] & 1) != 0) --first;
  return products_[end] / products_[first];
}

// For turning to another weight after each `period` steps, if the operand is the one in the cells.
double CostModel::precharges_pj(int operand, double period) const {
  if (!hardware_.imc || link_of(operand) != second_input || link_of(operand - 1) == second_input) return 0;
  const double depth = hardware_.memories[sides_[operand].memory[1]].size_bits /
                       static_cast<double>(hardware_.imc->weight_bits);
  return static_cast<double>(nest_.macs()) / period * precharge_energy_pj(*hardware_.imc, depth);
}

// What a stream takes of its port in each cycle.
double CostModel::steady_bits(double bits, double period) const {
  return std::ceil(std::floor(bits / period) / step_cycles_);
}

double CostModel::energy_pj() {
  array_energy_pj_ = products_energy_pj_;
  for (int operand = 1; operand < operands_; ++operand)
    array_energy_pj_ += precharges_pj(operand, period(operand, 0));
  energy_pj_ = array_energy_pj_;
  for (int operand = 0; operand < operands_; ++operand) {
    const Side& side = sides_[operand];
    for (int position = 0; position <= side.levels; ++position)
      costs_[operand][position] = {.tile_bits =
                                       tile_bits(operand, position, tile_at(operand, position), exact)};
    for (int link = 0; link < side.levels; ++link) {
      const double count = products_[count_] / period(operand, link);
      for_each_move(
          operand, link, tile_at(operand, link), exact, [&](int position, Direction direction, double bits) {
            const auto [words, energy_pj] = words_and_energy(operand, position, direction, bits, count);
            LevelCost& cost = costs_[operand][position];
            cost.words[direction] = words;
            cost.energy_pj += energy_pj;
            energy_pj_ += energy_pj;
            (is_read(direction) ? cost.read_bits : cost.written_bits) += bits * count * side.copies[position];
          });
    }
  }
  return energy_pj_;
}

void CostModel::find_double_buffers() {
  ByPosition<double> shares;
  std::array<double, most_memories> used{};
  for (int operand = 0; operand < operands_; ++operand) {
    const Side& side = sides_[operand];
    for (int position = 1; position <= side.levels; ++position) {
      const double bits =
          std::floor(costs_[operand][position].tile_bits / top_run(operand, position, side.relevant_factors));
      used[side.memory[position]] += shares[operand][position] =
          bits / site_.capacities_bits[side.memory[position]];
    }
  }
  for (int operand = 0; operand < operands_; ++operand) {
    for (int position = 1; position <= sides_[operand].levels; ++position) {
      double& total = used[sides_[operand].memory[position]];
      const bool is_doubled = total <= 0.5 || shares[operand][position] <= 1 - total;
      costs_[operand][position].double_buffered = is_doubled;
      if (is_doubled && total > 0.5) total += shares[operand][position];
    }
  }
}

// What one port does for one link in one direction.
struct CostModel::Stream {
  int operand;
  int memory;
  int port;
  bool is_returned_sum;
  double bits, cycles, window, period, count;
  double exposed_cycles;  // of its first or last transfer

  double stall_cycles() const { return (cycles - window) * (count - 1); }
};

namespace {

// Cycles of [0, end) within some window. Each period divides the one before it.
double covered_cycles(std::span<const std::pair<double, double>> periods_and_windows, double end) {
  if (periods_and_windows.empty() || end <= 0) return 0;
  const auto [period, window] = periods_and_windows.front();
  const auto within = [&, window = window, rest = periods_and_windows.subspan(1)](double until) {
    return until <= window ? until : window + covered_cycles(rest, until) - covered_cycles(rest, window);
  };
  const double whole = std::floor(end / period);
  return (whole > 0 ? whole * within(period) : 0) + within(end - whole * period);
}

}  // namespace

double CostModel::port_stall(std::span<Stream*> streams) const {
  if (streams.size() == 1) return streams[0]->stall_cycles();
  std::array<std::pair<double, double>, size_t{most_operands} * direction_count> windows;
  const double end = products_[count_] * step_cycles_;
  double stalls = 0, demand = 0;
  bool is_always_open = false;
  for (size_t index = 0; index < streams.size(); ++index) {
    const Stream& stream = *streams[index];
    stalls += std::max(stream.stall_cycles(), 0.0);
    demand += std::min(stream.stall_cycles(), 0.0) + stream.window * (stream.count - 1);
    is_always_open |= stream.window == stream.period;
    windows[index] = {stream.period, stream.window};
  }
  if (is_always_open) return stalls + std::max(demand - end, 0.0);
  const std::span used(windows.data(), streams.size());
  std::ranges::sort(used, std::greater());
  const auto repeats = std::ranges::unique(used, {}, &std::pair<double, double>::first);
  return stalls + std::max(demand - covered_cycles({used.begin(), repeats.begin()}, end), 0.0);
}

// What moves only once can go in the time that the port's other streams leave, the longest first.
void CostModel::hide_single_transfers(std::span<Stream*> streams, const Port& port, double cycles) {
  double busy_bits = 0;
  size_t singles = 0;
  for (Stream* stream : streams) {
    if (stream->is_returned_sum) continue;
    if (stream->count > 1) {
      busy_bits += steady_bits(stream->bits, stream->period / step_cycles_);
      continue;
    }
    size_t place = singles++;
    for (; place > 0 && streams[place - 1]->cycles < stream->cycles; --place)
      streams[place] = streams[place - 1];
    streams[place] = stream;
  }
  double spare = (port.most_bits - busy_bits) / port.most_bits * cycles;
  for (size_t index = 0; index < singles && spare > 0; ++index) {
    const int operand = streams[index]->operand;
    const double most = streams[index]->cycles -
                        std::ceil(tile_bits(operand, 1, tile_at(operand, 1), floored) / port.most_bits);
    const double hidden = std::clamp(most, 0.0, spare);
    streams[index]->exposed_cycles -= hidden;
    spare -= hidden;
  }
}

Totals CostModel::totals(Buffers buffers) {
  find_double_buffers();
  std::array<Stream, size_t{most_operands} * most_levels * direction_count> streams;
  size_t stream_count = 0;
  ByPosition<std::array<const Stream*, 2>> ends;  // of each link, below and above
  for (int operand = 0; operand < operands_; ++operand) {
    const Side& side = sides_[operand];
    for (int link = 0; link < side.levels; ++link) {
      const double steps = period(operand, link), cycles = steps * step_cycles_;
      const double window =
          link == 0 || buffers == Buffers::all_double || costs_[operand][link].double_buffered
              ? cycles
              : cycles / top_run(operand, link, side.irrelevant_factors);
      for_each_move(operand, link, tile_at(operand, link), floored,
                    [&](int position, Direction direction, double moved_bits) {
                      const Memory& memory = hardware_.memories[side.memory[position]];
                      const int port = memory.port_for[nest_.operands[operand].link][direction];
                      const double real = std::ceil(moved_bits / memory.ports[port].most_bits);
                      const bool is_returned = is_returned_sum(operand, direction);
                      streams[stream_count] = {
                          operand, side.memory[position],     port, is_returned, moved_bits, real, window,
                          cycles,  products_[count_] / steps, real};
                      if (!is_returned) ends[operand][link][position - link] = &streams[stream_count];
                      ++stream_count;
                    });
    }
  }
  const auto for_each_port = [&](const auto& visit) {
    for (int memory = 0; memory < std::ssize(hardware_.memories); ++memory) {
      const std::vector<Port>& ports = hardware_.memories[memory].ports;
      std::array<Stream*, size_t{most_operands} * direction_count> all, own;
      size_t count = 0;
      for (const int operand : tenants_of(memory)) {
        for (Stream& stream : std::span(streams).first(stream_count)) {
          if (stream.memory == memory && stream.operand == operand) all[count++] = &stream;
        }
      }
      for (int port = 0; port < std::ssize(ports); ++port) {
        const auto end = std::copy_if(all.begin(), all.begin() + count, own.begin(),
                                      [&](const Stream* stream) { return stream->port == port; });
        if (end != own.begin()) visit(std::span(own.begin(), end), ports[port]);
      }
    }
  };
  Totals totals{.energy_pj = energy_pj_,
                .compute_cycles = compute_cycles(),
                .drain_cycles = drain_cycles_,
                .array_energy_pj = array_energy_pj_};
  for_each_port([&](std::span<Stream*> own, const Port&) {
    totals.stall_cycles = std::max(totals.stall_cycles, port_stall(own));
  });
  for_each_port([&](std::span<Stream*> own, const Port& port) {
    hide_single_transfers(own, port, totals.compute_cycles + totals.stall_cycles);
  });

  Loads loads;
  for (int operand = 0; operand < operands_; ++operand) {
    for (int link = 1; link < sides_[operand].levels; ++link)
      loads.add(operand, sharing_of(operand, link),
                std::max(ends[operand][link][0]->exposed_cycles, ends[operand][link][1]->exposed_cycles));
  }
  totals.onloading_cycles = loads.onloading_cycles();
  totals.offloading_cycles = loads.offloading_cycles();
  return totals;
}

Mapping CostModel::mapping(const Totals& totals) const {
  Mapping mapping{totals, {spatial_.begin(), spatial_.end()}, {}, cuts_, costs_};
  for (int index = 0; index < count_; ++index) mapping.order.push_back(factors_[order_[index]]);
  return mapping;
}

}  // namespace snugc::estimate
