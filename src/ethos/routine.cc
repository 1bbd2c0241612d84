#include "ethos/routine.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "ethos/blocks.h"

namespace snugc::ethos {
namespace {

// The commands for an operation are fetched while the one before it runs, so none takes less time than that.
constexpr int64_t operation_bytes = 100;
constexpr int64_t never = int64_t{1} << 48;

std::vector<Traversal> traversals_of(const Npu& npu, const Filter& filter) {
  std::vector<Traversal> traversals;
  for (const int64_t depth : block_depths(npu, filter.outputs)) {
    if (!filter.is_depthwise) traversals.push_back({depth, true});
    // Depth-first always takes 32 inputs, and the model of time does not count the zeros among them.
    if (filter.is_depthwise || filter.inputs > 8) traversals.push_back({depth, false});
  }
  return traversals;
}

// Weights compress to much the same size in any order, so that one encoding serves to compare them all.
std::vector<Traversal> useful_traversals(const Npu& npu, const Job& job, const Routine::Operands& operands,
                                         std::vector<PackedFilter> filters) {
  constexpr int64_t close_per_mille = 1020;
  const std::vector<Traversal> all = traversals_of(npu, job.filters[0]);
  std::vector<Routine> routines;
  for (const Traversal traversal : all) {
    for (PackedFilter& filter : filters) filter.traversal = traversal;
    routines.emplace_back(npu, job, operands, filters);
  }
  std::vector<Traversal> useful;
  for (const int64_t rows : {operands.rows, int64_t{8}, int64_t{4}, int64_t{2}, int64_t{1}}) {
    for (const bool is_copied : {false, true}) {
      const auto cycles = [&](Traversal traversal) {
        const Routine& routine = routines[std::ranges::find(all, traversal) - all.begin()];
        return routine.time_of(std::min(rows, operands.rows), is_copied).cycles;
      };
      const Traversal best = std::ranges::min(all, {}, cycles);
      invariant(cycles(best) < never, "some block of a convolution fits the NPU");
      if (useful.empty() ||
          cycles(std::ranges::min(useful, {}, cycles)) * 1000 > cycles(best) * close_per_mille)
        useful.push_back(best);
    }
  }
  return useful;
}

}  // namespace

std::vector<Operation> Routine::operations(Range rows, bool is_copied) const {
  const Bus& constants = is_copied ? npu_.sram : npu_.constants;
  const auto settle = [&](Map& map) {
    const Placement placement =
        map.place == Map::Place::input ? operands_.inputs.at(map.input)
        : map.place == Map::Place::output
            ? operands_.output
            : Placement{false, map.place == Map::Place::scratch ? npu_.sram : constants};
    map.is_bricks = map.is_bricks || placement.is_bricks;
    map.bus = placement.bus;
  };
  std::vector<Operation> all;
  for (int64_t first = rows.first; first < rows.end; first += most_extent / 4) {
    for (Operation& op : operations_({first, std::min(first + most_extent / 4, rows.end)})) {
      settle(op.input);
      settle(op.output);
      if (op.second) settle(*op.second);
      if (op.has_filter()) op.packed = filters_.at(op.filter);
      op.constants_bus = constants;
      all.push_back(op);
    }
  }
  return all;
}

CallTime Routine::time_of(int64_t rows, bool is_copied) const {
  const auto [entry, is_new] = times_.try_emplace({rows, is_copied});
  CallTime& time = entry->second;
  if (!is_new) return time;
  const auto fetch_cycles = static_cast<int64_t>(operation_bytes / npu_.constants.bytes_per_cycle);
  const int64_t first = (operands_.rows - rows) / 2;
  for (const Operation& op : operations({first, first + rows}, is_copied)) {
    if (op.kind == Operation::Kind::transfer) {
      time.cycles += transfer_cycles(op.input.bus, op.output.bus, op.shape.count());
      continue;
    }
    const Blocking blocking = best_blocking(npu_, op);
    time.cycles += blocking.cycles == 0 ? never : std::max(blocking.cycles, fetch_cycles);
    time.constants_cycles += blocking.constants_cycles;
    if (!op.table_bytes.empty())
      time.cycles += transfer_cycles(op.constants_bus, npu_.sram, op.table_bytes.size());
  }
  return time;
}

std::vector<Tuned> tune(const Npu& npu, const Job& job, const Routine::Operands& operands) {
  struct Packed {
    std::vector<uint8_t> constants;
    std::vector<PackedFilter> filters;
  };
  const auto packed_for = [&](Traversal traversal) {
    Packed packed{job.constants};
    packed.constants.resize(round_up(std::ssize(job.constants), alignment_bytes));
    for (const Filter& filter : job.filters)
      packed.filters.push_back(pack(npu, filter, traversal, packed.constants));
    return packed;
  };
  const auto tuned = [&](Packed packed) {
    return Tuned{std::make_shared<const Routine>(npu, job, operands, std::move(packed.filters)),
                 std::move(packed.constants)};
  };
  if (job.filters.empty()) return {tuned(packed_for({}))};

  const std::vector<Traversal> all = traversals_of(npu, job.filters[0]);
  const Traversal usual = all.at(job.filters[0].is_depthwise || job.filters[0].inputs <= 8 ? 0 : 1);
  const Packed sample = packed_for(usual);
  std::vector<Tuned> routines;
  for (const Traversal traversal : useful_traversals(npu, job, operands, sample.filters))
    routines.push_back(tuned(traversal == usual ? sample : packed_for(traversal)));
  return routines;
}

}  // namespace snugc::ethos
