#include "planner/design.h"

#include <numeric>
#include <utility>

namespace snugc {

Chain chain_of(const Problem& problem, const Design& design) {
  const std::vector<Slot>& slots = problem.section.slots;
  const int count = static_cast<int>(slots.size());
  std::vector<char> needed(count);
  for (int slot = count - 1; slot >= 0; --slot) {
    if (slots[slot].makers.empty()) continue;
    if (!needed[slot] && !slots[slot].outlives_section && !slots[slot].makers[0].inputs.empty()) continue;
    needed[slot] = 1;
    for (const int input : problem.maker(design, slot).inputs) needed[input] = 1;
  }

  Chain chain{.last_reader = std::vector<int>(count, -1)};
  std::vector<int> position(count, -1);
  bool cut_pending = true;
  for (int slot = 0; slot < count; ++slot) {
    if (slots[slot].makers.empty()) continue;
    cut_pending = cut_pending || design[slot].starts_cascade;
    if (!needed[slot]) continue;
    position[slot] = chain.size();
    if (std::exchange(cut_pending, false)) chain.cascades.push_back({position[slot], position[slot]});
    ++chain.cascades.back().end;
    for (const int input : problem.maker(design, slot).inputs) chain.last_reader[input] = position[slot];
    chain.slots.push_back(slot);
  }

  std::vector<int64_t>& bytes = chain.crossing_bytes;
  bytes.resize(chain.size() + 2);
  bytes[0] = problem.section.bystander_bytes;
  for (int slot = 0; slot < count; ++slot) {
    if (slots[slot].outlives_section) chain.last_reader[slot] = chain.size();
    if (chain.last_reader[slot] < 0) continue;
    bytes[position[slot] + 1] += problem.arena_bytes(slot);
    bytes[chain.last_reader[slot] + 1] -= problem.arena_bytes(slot);
  }
  bytes.pop_back();
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return chain;
}

int64_t allowed_band_rows(const Problem& problem, int slot, int maker, int64_t wanted) {
  const Slot& described = problem.section.slots[slot];
  const Task& task = problem.program.tasks[described.makers[maker].task];
  const int64_t rows = task.fold > 1 ? task.fold : problem.value(slot).rows;
  return std::min(
      round_up(std::clamp(wanted, std::min(described.least_band_rows, rows), rows), task.granule_rows), rows);
}

Design plain_design(const Problem& problem, int64_t band_rows) {
  Design design;
  for (const Slot& slot : problem.section.slots) {
    const int index = static_cast<int>(design.size());
    const int64_t given_rows = std::min(std::max(band_rows, slot.least_band_rows), problem.value(index).rows);
    design.push_back(
        {.band_rows = slot.makers.empty() ? given_rows : allowed_band_rows(problem, index, 0, band_rows),
         .starts_cascade = true});
  }
  return design;
}

}  // namespace snugc
