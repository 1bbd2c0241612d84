#include "planner/hierarchy.h"

#include <algorithm>
#include <bit>

#include "planner/allocate.h"
#include "planner/schedule.h"

namespace snugc {
namespace {

// The rest of a memory is left for the gaps between buffers.
constexpr int64_t filled_per_mille = 980;
constexpr int most_retries = 4;
constexpr int most_allocations = 24;
// Less room is not tried once it has made a choice of makers this much slower than the best.
constexpr int64_t hopeless_percent = 104;

// Slices read their input again and are joined afterwards, which a layer with heavy weights can best afford.
bool is_heavy(const Program& program, const Task& task) {
  int64_t bytes = program.values[task.output].size_bytes();
  for (const Operand& input : task.inputs) bytes += program.values[input.value].size_bytes();
  return task.kernels[0].weights.size_bytes() > bytes;
}

// Whether each of its slices has been through two layers.
bool joins_blocks(const Problem& problem, const Maker& join) {
  return problem.value(problem.section.slots[join.inputs[0]].makers[0].inputs[0]).serves.has_value();
}

Design with_slices(const Problem& problem, bool heavy_only, bool blocks) {
  Design design = plain_design(problem, 1);
  for (int slot = 0; slot < std::ssize(design); ++slot) {
    const std::vector<Maker>& makers = problem.section.slots[slot].makers;
    const auto sliced = std::ranges::find_if(
        makers, [&](const Maker& maker) { return problem.program.tasks[maker.task].is_slice; });
    if (sliced == makers.end() || sliced == makers.begin()) continue;
    if (joins_blocks(problem, *sliced)
            ? blocks
            : !heavy_only || is_heavy(problem.program, problem.program.tasks[makers[0].task]))
      design[slot].maker = static_cast<int>(sliced - makers.begin());
  }
  return design;
}

}  // namespace

HierarchyPlanner::HierarchyPlanner(const Program& program, const PlanOptions& options)
    : program_(program), options_(options), list_(program, options) {
  for (const Memory& memory : list_.homes().memories) {
    if (memory.kind == Memory::Kind::arena)
      sizes_bytes_.push_back(memory.spec.size_bytes.value_or(unlimited));
  }
}

// The sizes that plans are made for, downward from the first that is not below `room_bytes`. They do not
// depend on the budget: the memory's own size, and eight round sizes to each doubling.
std::vector<int64_t> HierarchyPlanner::rungs(int64_t room_bytes) {
  int64_t ample_bytes = list_.search().uniform(unlimited, false).peak_bytes;
  for (const Task& task : program_.tasks) {
    if (!task.receives_input())
      ample_bytes += task.kernels.back().weights.size_bytes() + task.kernels.back().scratch_bytes;
  }
  std::vector<int64_t> rooms_bytes = {0};
  while (rooms_bytes.back() < std::min(room_bytes, 2 * ample_bytes)) {
    const auto step_bytes =
        static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(rooms_bytes.back())) / 8);
    rooms_bytes.push_back(std::min(rooms_bytes.back() + std::max<int64_t>(step_bytes, 128), sizes_bytes_[0]));
  }
  std::ranges::reverse(rooms_bytes);
  return rooms_bytes;
}

std::vector<std::vector<Fitter>>& HierarchyPlanner::fitters() {
  if (!fitters_.empty()) return fitters_;
  const std::vector<Estimator>& sections = list_.search().sections();
  const auto add = [&](const std::vector<Design>& bases, bool cascades) {
    fitters_.emplace_back();
    for (size_t index = 0; index < sections.size(); ++index)
      fitters_.back().emplace_back(sections[index].problem(), list_.homes(), bases[index],
                                   options_.hierarchy.has_dma, cascades);
  };
  std::vector<Design> plain, heavy, blocks, sliced, whole;
  for (const Estimator& section : sections) {
    plain.push_back(plain_design(section.problem(), 1));
    heavy.push_back(with_slices(section.problem(), true, false));
    blocks.push_back(with_slices(section.problem(), true, true));
    sliced.push_back(with_slices(section.problem(), false, false));
    whole.push_back(plain_design(section.problem(), unlimited));
  }
  if (options_.cascades) add(plain, true);
  if (options_.cascades && heavy != plain) add(heavy, true);
  if (options_.cascades && blocks != heavy) add(blocks, true);
  if (options_.cascades && sliced != heavy) add(sliced, true);
  add(whole, false);
  return fitters_;
}

Plan HierarchyPlanner::placed(const Trial& trial) {
  Plan plan = schedule(program_, list_.homes(), list_.search(), trial.candidate);
  plan.has_dma = options_.hierarchy.has_dma;
  return place(program_, std::move(plan), trial.placing);
}

HierarchyPlanner::Trial HierarchyPlanner::trial_of(Candidate candidate, int64_t room_bytes) const {
  Trial trial{std::move(candidate), {sizes_bytes_}, room_bytes};
  trial.placing.caps_bytes[0] = room_bytes;
  for (int64_t& cap_bytes : trial.placing.caps_bytes) cap_bytes = cap_bytes * filled_per_mille / 1000;
  return trial;
}

// Prices it, and drops it if a memory cannot hold even what is alive at once.
void HierarchyPlanner::add_trial(std::vector<Trial>& trials, Trial trial) {
  const Plan plan = placed(trial);
  const std::vector<MemoryId> memories = writable_memories(plan);
  trial.cycles = total_cycles(plan);
  trial.live_bytes = 0;
  for (size_t level = 0; level < memories.size(); ++level) {
    const int64_t peak_bytes = std::ranges::max(live_bytes(plan.buffers, memories[level]));
    if (peak_bytes > (level == 0 ? trial.room_bytes : sizes_bytes_[level])) return;
    trial.live_bytes += peak_bytes;
  }
  trials.push_back(std::move(trial));
}

void HierarchyPlanner::add_fitted(std::vector<Trial>& trials, const std::vector<int64_t>& rooms_bytes) {
  for (std::vector<Fitter>& sections : fitters()) {
    for (size_t rung = 0; rung < rooms_bytes.size(); ++rung) {
      Trial trial = trial_of({}, rooms_bytes[rung]);
      for (Fitter& fitter : sections) {
        const std::optional<Fit> fit = fitter.within(trial.placing.caps_bytes[0]);
        if (!fit) break;
        trial.candidate.designs.push_back(fit->design);
        trial.placing.deferred.insert(trial.placing.deferred.end(), fit->far.begin(), fit->far.end());
      }
      if (trial.candidate.designs.size() < sections.size()) break;
      const size_t earlier = trials.size();
      if (!trial.placing.deferred.empty()) add_trial(trials, trial);
      trial.placing.deferred.clear();
      add_trial(trials, trial);
      if (rung < 2) continue;
      if (trials.size() == earlier) break;
      // The first rung may be above the budget, so it sets no standard.
      int64_t best_cycles = unlimited;
      for (const Trial& other : trials) {
        if (other.room_bytes < rooms_bytes[0]) best_cycles = std::min(best_cycles, other.cycles);
      }
      const int64_t cycles = std::min(trials[earlier].cycles, trials.back().cycles);
      if (cycles > best_cycles / 100 * hopeless_percent) break;
    }
  }
}

std::optional<Plan> HierarchyPlanner::best_of(std::vector<Trial> trials, Limits limits,
                                              int64_t beaten_cycles) {
  for (int allocations = 0; !trials.empty() && allocations < most_allocations;) {
    const auto fastest = std::ranges::min_element(
        trials, {}, [](const Trial& trial) { return std::pair(trial.cycles, trial.live_bytes); });
    Trial trial = std::move(*fastest);
    trials.erase(fastest);
    if (trial.cycles >= beaten_cycles) break;
    Plan plan = placed(trial);
    if (trial.live_bytes > limits.total_bytes ||
        std::ranges::max(live_bytes(plan.buffers)) > limits.near_bytes)
      continue;
    plan = allocate(program_, std::move(plan));
    ++allocations;

    const std::vector<MemoryId> memories = writable_memories(plan);
    int64_t total_bytes = 0;
    bool fits = plan.memories[arena_memory].bytes <= limits.near_bytes, overflows = false;
    for (size_t level = 0; level < memories.size(); ++level) {
      const int64_t bytes = plan.memories[memories[level]].bytes;
      const int64_t excess_bytes = bytes - (level == 0 ? trial.room_bytes : sizes_bytes_[level]);
      total_bytes += bytes;
      if (excess_bytes <= 0) continue;
      overflows = true;
      fits = fits && level == 0;
      const int64_t peak_bytes = std::ranges::max(live_bytes(plan.buffers, memories[level]));
      trial.placing.caps_bytes[level] = std::max<int64_t>(peak_bytes - (excess_bytes << trial.retries), 0);
    }
    if (fits && total_bytes <= limits.total_bytes) return plan;
    if (overflows && ++trial.retries <= most_retries) add_trial(trials, std::move(trial));
  }
  return std::nullopt;
}

// A candidate that fits the nearest memory, unless buffers for weights or other cascades are faster there.
Plan HierarchyPlanner::improved(int index, const std::vector<int64_t>& rooms_bytes, int64_t room_bytes) {
  Plan plain = list_.plan(index);
  if (plain.memories[arena_memory].bytes > room_bytes) return plain;
  std::vector<Trial> trials;
  add_fitted(trials, rooms_bytes);
  for (size_t rung = 0; rung < std::min<size_t>(rooms_bytes.size(), 2); ++rung)
    add_trial(trials, trial_of(list_.candidate(index), rooms_bytes[rung]));
  return best_of(std::move(trials), {room_bytes, room_bytes}, total_cycles(plain)).value_or(std::move(plain));
}

// For when the far memory is short too: the leanest candidates, spread so as to fill every memory.
std::optional<Plan> HierarchyPlanner::squeezed(int64_t room_bytes) {
  add_all_candidates(list_, options_, -1);
  if (const std::optional<int> index = list_.fastest_within(room_bytes)) return list_.plan(*index);
  std::vector<Trial> trials;
  for (int index = 0; index < list_.size(); ++index) {
    Trial trial = trial_of(list_.candidate(index), room_bytes);
    trial.placing.relieves_far = true;
    add_trial(trials, trial);
  }
  std::optional<Plan> plan = best_of(trials, {room_bytes});
  if (plan || trials.empty()) return plan;
  return best_of({std::ranges::min(trials, {}, &Trial::live_bytes)}, {room_bytes});
}

std::optional<Plan> HierarchyPlanner::fastest_within(int64_t room_bytes) {
  if (sizes_bytes_.size() == 1) {
    add_all_candidates(list_, options_, room_bytes);
    const std::optional<int> index = list_.fastest_within(room_bytes);
    if (!index) return std::nullopt;
    return improved(*index, rungs(room_bytes), room_bytes);
  }
  std::vector<Trial> trials;
  add_fitted(trials, rungs(room_bytes));
  std::optional<Plan> plan = best_of(std::move(trials), {room_bytes});
  if (!plan) return squeezed(room_bytes);
  if (!options_.cascades) return plan;
  // Placing is greedy, so what may overwrite its input does not always fare better.
  PlanOptions layerwise = options_;
  layerwise.cascades = false;
  std::optional<Plan> rival = HierarchyPlanner(program_, layerwise).fastest_within(room_bytes);
  return rival && total_cycles(*rival) < total_cycles(*plan) ? rival : plan;
}

std::optional<Plan> HierarchyPlanner::unallocated_within(int64_t room_bytes) {
  std::vector<Trial> trials;
  add_fitted(trials, {room_bytes});
  if (trials.empty()) return std::nullopt;
  return placed(std::ranges::min(trials, {}, &Trial::cycles));
}

// The fastest plan whose memories together are within the allowance of the least RAM.
std::optional<Plan> HierarchyPlanner::leanest() {
  const int chosen = choose(list_, options_);
  const int64_t bytes = list_.arena_bytes(chosen);
  if (bytes <= sizes_bytes_[0]) return improved(chosen, {bytes}, bytes);

  const int smallest = list_.smallest();
  std::vector<Trial> trials;
  for (const int index : {chosen, smallest}) {
    for (int64_t room_bytes = sizes_bytes_[0];; room_bytes = room_bytes < 512 ? 0 : room_bytes * 3 / 4) {
      Trial trial = trial_of(list_.candidate(index), room_bytes);
      trial.placing.relieves_far = true;
      add_trial(trials, trial);
      if (room_bytes == 0) break;
    }
    if (chosen == smallest) break;
  }
  const int64_t allowed_bytes = std::max(bytes, list_.arena_bytes(smallest) * size_allowance_percent / 100);
  return best_of(std::move(trials), {sizes_bytes_[0], allowed_bytes});
}

std::optional<Plan> HierarchyPlanner::least() {
  if (sizes_bytes_.size() > 1) return std::nullopt;
  add_all_candidates(list_, options_, -1);
  return fastest_within(std::min(sizes_bytes_[0], list_.arena_bytes(list_.smallest())));
}

Plan HierarchyPlanner::plan() {
  const int64_t room_bytes = std::min(sizes_bytes_[0], options_.budget_bytes.value_or(unlimited));
  if (options_.band_rows || options_.random_seed) {
    const Trial trial = trial_of(list_.candidate(choose(list_, options_)), room_bytes);
    return allocate(program_, placed(trial));
  }
  std::optional<Plan> found;
  if (options_.goal == PlanOptions::Goal::size && !options_.budget_bytes) found = leanest();
  if (!found) found = fastest_within(room_bytes);
  if (found) return *std::move(found);
  if (sizes_bytes_.size() == 1)
    return list_.plan(list_.fastest_within(list_.arena_bytes(list_.smallest())).value());
  Trial trial = trial_of(list_.candidate(list_.smallest()), room_bytes);
  trial.placing.relieves_far = true;
  trial.placing.buffers_weights = false;
  for (int64_t& cap_bytes : trial.placing.caps_bytes) cap_bytes = cap_bytes * 9 / 10;
  return allocate(program_, placed(trial));
}

}  // namespace snugc
