// A beam search over the orders that keep every dependence. It looks only a window ahead, so its time is
// linear in the block's length.
#include "kernels/thumb/scheduler.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "base/memo.h"

namespace snugc::thumb {
namespace {

using timing::Core;
using timing::Pipeline;
using timing::Registers;

constexpr int window = 32;
constexpr size_t beam_width = 12;

// A line, and those that it governs.
struct Group {
  std::span<const Line> lines;
  uint64_t follows = 0;  // bit `window - d` is for the group that is `d` before it
  timing::Demand demand{};
};

Registers writes(const Line& line) {
  return line.instruction.results | line.instruction.advanced | line.instruction.implied;
}

Registers reads(const Line& line) {
  const timing::Instruction& it = line.instruction;
  return it.pointers | it.shifted | it.operands | it.addend;
}

bool may_share_bytes(const Line& a, const Line& b) {
  if (!a.instruction.accesses_memory() || !b.instruction.accesses_memory() || a.region != b.region)
    return false;
  if (a.region != Region::frame || a.instruction.is_indexed() || b.instruction.is_indexed()) return true;
  return a.event.first_address < b.event.first_address + b.moved_bytes &&
         b.event.first_address < a.event.first_address + a.moved_bytes;
}

bool must_follow(const Line& later, const Line& earlier) {
  return later.ends_block() || (writes(later) & (writes(earlier) | reads(earlier))) != 0 ||
         (reads(later) & writes(earlier)) != 0 ||
         ((later.instruction.stores() || earlier.instruction.stores()) && may_share_bytes(later, earlier));
}

std::vector<Group> groups_of(Core core, std::span<const Line> block) {
  std::vector<Group> groups;
  while (!block.empty()) {
    Group group = {block.first(std::min<size_t>(1 + block[0].governs, block.size()))};
    block = block.subspan(group.lines.size());
    for (const Line& line : group.lines) {
      std::ranges::transform(group.demand, demand_of(core, line.instruction), group.demand.begin(),
                             std::plus());
      for (int distance = 1; distance <= std::min<int64_t>(window, std::ssize(groups)); ++distance) {
        if (std::ranges::any_of(groups[groups.size() - distance].lines,
                                [&](const Line& earlier) { return must_follow(line, earlier); }))
          group.follows |= uint64_t{1} << (window - distance);
      }
    }
    groups.push_back(group);
  }
  return groups;
}

int run(Pipeline& pipeline, const Group& group) {
  int cycles = 0;
  for (const Line& line : group.lines) cycles += pipeline.execute(line.instruction, line.event);
  return cycles;
}

using Order = std::vector<int>;

int run(Pipeline& pipeline, const std::vector<Group>& groups, const Order& order) {
  int cycles = 0;
  for (const int index : order) cycles += run(pipeline, groups[index]);
  return cycles;
}

// The start of an order.
struct Partial {
  Pipeline pipeline;
  timing::Demand left{};
  int first = 0;      // the earliest group that it lacks
  uint64_t done = 0;  // from that one on
  int cycles = 0;
  int disorder = 0;
  int last = -1;    // its latest group
  int parent = -1;  // in the beam before

  // In half cycles: the earliest that it can end, and how far it is.
  std::array<int, 3> rank() const {
    const int now = 2 * cycles - int{pipeline.has_free_slot()};
    return {std::max({now + left[0], 2 * cycles + left[1], 2 * cycles + left[2], 2 * cycles + left[3]}), now,
            disorder};
  }
};

void add_continuations(const Partial& from, int parent, const std::vector<Group>& groups,
                       std::vector<Partial>& all) {
  for (int ahead = 0; ahead < window && from.first + ahead < std::ssize(groups); ++ahead) {
    const Group& group = groups[from.first + ahead];
    const uint64_t bit = uint64_t{1} << ahead, missing = ~from.done & (bit - 1);
    if ((from.done & bit) != 0 || (missing << (window - ahead) & group.follows) != 0) continue;
    Partial& next = all.emplace_back(from);
    next.cycles += run(next.pipeline, group);
    next.disorder += std::popcount(missing);
    next.last = from.first + ahead;
    next.parent = parent;
    std::ranges::transform(next.left, group.demand, next.left.begin(), std::minus());
    const int passed = std::countr_one(from.done | bit);
    next.first += passed;
    next.done = (from.done | bit) >> passed;
  }
}

// Of partials with the same groups and the same last one, only the best goes on.
std::vector<Partial> best_of(const std::vector<Partial>& all) {
  std::vector<std::pair<std::array<int, 3>, size_t>> ranked;
  ranked.reserve(all.size());
  for (size_t index = 0; index < all.size(); ++index) ranked.emplace_back(all[index].rank(), index);
  std::ranges::sort(ranked);
  std::vector<Partial> beam;
  for (const auto& [rank, index] : ranked) {
    const Partial& next = all[index];
    const auto is_twin = [&](const Partial& kept) {
      return kept.first == next.first && kept.done == next.done && kept.last == next.last;
    };
    if (beam.size() < beam_width && std::ranges::none_of(beam, is_twin)) beam.push_back(next);
  }
  return beam;
}

std::vector<Order> search(const Pipeline& start, const std::vector<Group>& groups) {
  std::vector<Partial> beam = {{start}}, all;
  for (const Group& group : groups)
    std::ranges::transform(beam[0].left, group.demand, beam[0].left.begin(), std::plus());
  std::vector<std::array<std::pair<int, int>, beam_width>> links(groups.size());
  for (auto& link : links) {
    all.clear();
    for (int index = 0; index < std::ssize(beam); ++index) add_continuations(beam[index], index, groups, all);
    beam = best_of(all);
    std::ranges::transform(beam, link.begin(),
                           [](const Partial& kept) { return std::pair(kept.last, kept.parent); });
  }
  std::vector<Order> orders(beam.size(), Order(groups.size()));
  for (int index = 0; index < std::ssize(orders); ++index) {
    int at = index;
    for (size_t place = groups.size(); place-- > 0;) std::tie(orders[index][place], at) = links[place].at(at);
  }
  return orders;
}

// As indices of lines.
Order best_order(Core core, std::span<const Line> block, bool repeats) {
  const std::vector<Group> groups = groups_of(core, block);
  const auto state_before = [&](const Order& order) {
    Pipeline pipeline(core);
    if (repeats) run(pipeline, groups, order);
    return pipeline;
  };
  const auto cycles_of = [&](const Order& order) {
    Pipeline pipeline = state_before(order);
    return run(pipeline, groups, order);
  };
  Order best(groups.size());
  std::iota(best.begin(), best.end(), 0);
  for (int round = 0; round < (repeats ? 2 : 1); ++round) {
    const Order found = std::ranges::min(search(state_before(best), groups), {}, cycles_of);
    if (cycles_of(found) >= cycles_of(best)) break;
    best = found;
  }
  Order lines;
  for (const int index : best) {
    for (const Line& line : groups[index].lines) lines.push_back(static_cast<int>(&line - block.data()));
  }
  return lines;
}

// All that the order depends on. Layers differ mostly in their offsets, so they share few blocks' orders.
std::vector<uint64_t> shape_of(Core core, const std::vector<Line>& block, bool repeats) {
  std::vector<uint64_t> shape = {static_cast<uint64_t>(core), uint64_t{repeats}};
  for (const Line& line : block) {
    const timing::Instruction& it = line.instruction;
    uint64_t rest = line.event.first_address & (line.region == Region::frame ? 0xffffU : 7U);
    for (const int64_t part :
         std::initializer_list<int64_t>{static_cast<int>(it.kind), it.bytes, static_cast<int>(line.region),
                                        line.moved_bytes, 2 * line.governs + int{line.ends_block()},
                                        2 * line.event.access_bytes + int{line.event.is_taken}})
      rest = rest << 8 | static_cast<uint8_t>(part);
    shape.insert(shape.end(), {rest, it.results, it.advanced, it.pointers, it.shifted, it.operands, it.addend,
                               it.implied});
  }
  return shape;
}

}  // namespace

void schedule(Core core, std::vector<Line>& block, bool repeats) {
  if (core == Core::m0plus || block.size() < 3) return;
  static Memo<std::vector<uint64_t>, Order> orders;
  std::vector<Line> ordered;
  ordered.reserve(block.size());
  for (const int index :
       orders.of(shape_of(core, block, repeats), [&] { return best_order(core, block, repeats); }))
    ordered.push_back(std::move(block[index]));
  block = std::move(ordered);
}

}  // namespace snugc::thumb
