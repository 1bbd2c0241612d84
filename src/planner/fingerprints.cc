#include "planner/fingerprints.h"

#include <algorithm>

namespace snugc {
namespace {

struct Hash {
  uint64_t bits = 0;

  template <typename... Numbers>
  void add(Numbers... numbers) {
    (mix(static_cast<uint64_t>(numbers)), ...);
  }

  void mix(uint64_t number) {
    bits = (bits + number + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    bits ^= bits >> 32;
  }
};

uint64_t hash_of_value(const Problem& problem, int slot) {
  const Value& value = problem.value(slot);
  Hash hash;
  hash.add(value.rows, value.row_bytes, value.planes, value.contiguous, value.is_bricks,
           value.state.value_or(-1), problem.section.slots[slot].in_arena,
           problem.section.slots[slot].makers.empty());
  if (problem.program.is_paced(problem.section.slots[slot].value)) hash.add(true);
  return hash.bits;
}

// Reaches and costs are functions, so they count by their results: each band's rows, and a few calls' cycles.
uint64_t hash_of_maker(const Problem& problem, const Slot& slot, const Maker& maker) {
  const Task& task = problem.program.tasks[maker.task];
  const int64_t rows = problem.program.rows_of(task);
  const int64_t band_rows = round_up(slot.least_band_rows, task.granule_rows);
  Hash hash;
  hash.add(task.fold, task.granule_rows, task.state_bytes, task.inputs.size());
  for (const int input : maker.demand_order) {
    hash.add(input, task.inputs[input].row_bytes);
    for (int64_t row = 0; row < rows; row += band_rows) {
      const Range read = task.inputs[input].reach({row, std::min(row + band_rows, rows)});
      hash.add(read.first, read.end);
    }
  }
  for (const Kernel& kernel : task.kernels) {
    hash.add(std::hash<std::string>()(kernel.name), kernel.scratch_bytes, kernel.in_place,
             kernel.weights.size_bytes(), kernel.work({rows, rows}).weight_bytes);
    for (const int64_t height : {band_rows, 2 * band_rows, 3 * band_rows, rows}) {
      const int64_t call_rows = std::min(height, rows);
      hash.add(problem.program.cycles_of(kernel, {call_rows, 1}),
               problem.program.cycles_of(kernel, {call_rows, call_rows, true}));
    }
  }
  return hash.bits;
}

}  // namespace

Fingerprints::Fingerprints(const Problem& problem) : numbers_(problem.section.slots.size(), -1) {
  for (const Slot& slot : problem.section.slots) {
    values_.push_back(hash_of_value(problem, static_cast<int>(values_.size())));
    makers_.emplace_back();
    for (const Maker& maker : slot.makers) makers_.back().push_back(hash_of_maker(problem, slot, maker));
  }
}

uint64_t Fingerprints::of(const Problem& problem, const Design& design, const Chain& chain, Range positions) {
  const int64_t first_number = next_number_;
  Hash hash;
  const auto meet = [&](int slot) {
    if (numbers_[slot] >= first_number) return hash.add(numbers_[slot] - first_number);
    numbers_[slot] = next_number_++;
    const bool is_kept = chain.last_reader[slot] >= positions.end;
    const bool folds = !makers_[slot].empty() && problem.task(design, slot).fold > 1;
    hash.add(values_[slot] + design[slot].band_rows * 4 + (is_kept ? 2 : 0) + (folds ? 1 : 0));
  };
  for (int64_t at = positions.first; at < positions.end; ++at) {
    const int slot = chain.slots[at];
    hash.add(makers_[slot][design[slot].maker] + uint64_t{2} * design[slot].kernel +
             (design[slot].copies_weights ? 1 : 0));
    std::ranges::for_each(problem.maker(design, slot).inputs, meet);
    meet(slot);
  }
  return hash.bits;
}

}  // namespace snugc
