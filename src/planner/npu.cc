#include "planner/npu.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "ethos/npu.h"
#include "planner/allocate.h"
#include "planner/prefetch.h"
#include "planner/schedule.h"
#include "planner/shortlist.h"
#include "planner/tiles.h"

namespace snugc {
namespace {

constexpr int most_attempts = 10;
constexpr int64_t allocator_steps = 10'000'000;

// The CPU makes whatever it is offered in the NPU's place.
Design with_folds(const Problem& problem, Design design) {
  for (int slot = 0; slot < std::ssize(design); ++slot) {
    const std::vector<Maker>& makers = problem.section.slots[slot].makers;
    if (makers.size() > 1 && problem.task(design, slot).runs_on_npu()) design[slot].maker = 1;
  }
  return design;
}

int64_t sram_bytes(const Plan& plan) { return plan.memories[arena_memory].bytes; }

alloc::Solution solved(const std::vector<alloc::Group>& groups, int64_t enough_bytes,
                       int64_t most_steps = allocator_steps) {
  return alloc::solve(groups, {std::max(enough_bytes, alloc::peak_load_bytes(groups)),
                               std::min(std::ssize(groups) * (most_steps / 200), most_steps)});
}

// Of each cascade, and last the end of the run.
std::vector<int64_t> start_times(const Plan& plan) {
  std::vector<int64_t> times = {1};
  for (const Cascade& cascade : plan.cascades) times.push_back(times.back() + std::ssize(cascade.steps));
  return times;
}

// Were nothing alive at any other time.
int64_t height_during(const Packing& packing, Range times, int64_t enough_bytes) {
  std::vector<alloc::Group> groups;
  for (const alloc::Group& group : packing.groups) {
    alloc::Group part{.alignment_bytes = group.alignment_bytes};
    for (const alloc::Piece& piece : group.pieces) {
      const Range shared = intersection(times, {piece.first_time, piece.end_time});
      if (!shared.empty())
        part.pieces.push_back({shared.first, shared.end, piece.offset_bytes, piece.size_bytes});
    }
    if (!part.pieces.empty()) groups.push_back(std::move(part));
  }
  return solved(groups, enough_bytes, allocator_steps / 4).height_bytes;
}

}  // namespace

NpuPlanner::NpuPlanner(const Program& program, const PlanOptions& options)
    : program_(program),
      options_(options),
      homes_(homes_of(program, options)),
      search_(program, homes_, options) {
  for (Estimator& section : search_.sections()) {
    const Design plain = plain_design(section.problem(), 1), folded = with_folds(section.problem(), plain);
    std::vector<Striper>& stripers = stripers_.emplace_back();
    stripers.emplace_back(section, plain, options.cascades);
    int64_t peak_bytes = stripers[0].least_peak_bytes();
    if (folded != plain && options.cascades) {
      // Calls of the driver and the CPU's sums are worth their time only if they lower the peak.
      const int64_t folded_bytes = stripers.emplace_back(section, folded, true).least_peak_bytes();
      if (folded_bytes >= peak_bytes) stripers.pop_back();
      peak_bytes = std::min(peak_bytes, folded_bytes);
    }
    least_peak_bytes_ = std::max(least_peak_bytes_, peak_bytes);
  }
}

Candidate NpuPlanner::candidate_within(const StripeLimits& limits) {
  std::vector<Design> designs;
  for (size_t index = 0; index < stripers_.size(); ++index) {
    std::vector<Design> rivals;
    for (Striper& striper : stripers_[index]) {
      if (std::optional<Design> design = striper.within(limits)) rivals.push_back(std::move(*design));
    }
    invariant(!rivals.empty(), "no cap is below the least peak");
    designs.push_back(std::ranges::min(
        rivals, {}, [&](const Design& design) { return search_.sections()[index].estimate(design).cycles; }));
  }
  return search_.priced(std::move(designs));
}

// Each cascade takes rings if its bands do not fit, and rings do better.
Plan NpuPlanner::tiled(const Candidate& candidate, int64_t room_bytes) const {
  const Plan plan = schedule(program_, homes_, search_, candidate);
  const auto all = [&](TileForm tiling) { return TileForms(plan.cascades.size(), tiling); };
  if (!options_.free_tiles) return with_tiles(program_, plan, all(TileForm::brick_rings));
  TileForms tilings = all(TileForm::bands);
  const Packing bands = packing_of(program_, with_tiles(program_, plan, tilings));
  const Packing rings = packing_of(program_, with_tiles(program_, plan, all(TileForm::rings)));
  const std::vector<int64_t> starts = start_times(plan);
  for (size_t index = 0; index < tilings.size(); ++index) {
    const Range times = {starts[index], starts[index + 1]};
    const int64_t bytes = height_during(bands, times, room_bytes);
    if (bytes > room_bytes && height_during(rings, times, room_bytes) < bytes)
      tilings[index] = TileForm::rings;
  }
  return with_tiles(program_, plan, tilings);
}

Plan NpuPlanner::allocated(Plan plan, int64_t room_bytes, bool must_fit) const {
  const Packing packing = packing_of(program_, plan);
  // The allocator stops as soon as it fits, which with room to spare would be far too soon.
  const int64_t load_bytes = alloc::peak_load_bytes(packing.groups);
  alloc::Solution solution = solved(packing.groups, std::min(room_bytes, load_bytes + load_bytes / 8));
  if (must_fit && solution.height_bytes > room_bytes && solution.height_bytes < room_bytes + room_bytes / 12)
    solution = solved(packing.groups, room_bytes, 4 * allocator_steps);
  return allocate_with_prefetches(program_, std::move(plan), solution, room_bytes);
}

// Blames the shortest stretches of cascades that do not fit even by themselves.
void NpuPlanner::blame(StripeLimits& limits, const Plan& tiled_plan, const Plan& plan,
                       int64_t room_bytes) const {
  const Packing packing = packing_of(program_, tiled_plan);
  const std::vector<int64_t> starts = start_times(plan), live = live_bytes(tiled_plan.buffers);
  const int64_t count = std::ssize(plan.cascades);
  std::vector<int64_t> lacks_bytes(count);
  for (int64_t length = 1; std::ranges::count(lacks_bytes, 0) == count && length < 2 * count; length *= 2) {
    for (int64_t first = 0; first == 0 || first + length / 2 < count;
         first += std::max<int64_t>(length / 2, 1)) {
      const int64_t end = std::min(first + length, count);
      const int64_t bytes = end - first == count
                                ? sram_bytes(plan)
                                : height_during(packing, {starts[first], starts[end]}, room_bytes);
      for (int64_t index = first; index < end; ++index)
        lacks_bytes[index] = std::max(lacks_bytes[index], bytes - room_bytes);
    }
  }

  for (int64_t index = 0; index < count; ++index) {
    const auto live_at = [&](int64_t time) {
      return live.begin() + std::min<int64_t>(time, std::ssize(live) - 1);
    };
    const int64_t peak_bytes = *std::max_element(live_at(starts[index]), live_at(starts[index + 1]));
    if (lacks_bytes[index] > 0 && peak_bytes >= room_bytes / 2)
      tighten(limits, plan, plan.cascades[index],
              std::max(peak_bytes - std::clamp(lacks_bytes[index] / 2, room_bytes / 100, room_bytes / 20),
                       least_peak_bytes_));
  }
}

// At first its largest window costs a small share of its time. That triples whenever it is blamed again.
void NpuPlanner::tighten(StripeLimits& limits, const Plan& plan, const Cascade& cascade,
                         int64_t cap_bytes) const {
  constexpr double first_share = 0.025;
  std::set<ValueId> values;
  int64_t cycles = 0, window_bytes = 1;
  for (const TaskId id : cascade.tasks) {
    const Task& task = program_.tasks[id];
    limits[task.output].cap_bytes = std::min(limits[task.output].cap_bytes, cap_bytes);
    cycles += plan.bindings[id].value().cycles;
    values.insert(task.output);
    for (const Operand& input : task.inputs) values.insert(input.value);
  }
  std::erase_if(values,
                [&](ValueId id) { return program_.values[id].contiguous || program_.values[id].is_far; });
  for (const ValueId id : values)
    window_bytes =
        std::max(window_bytes, plan.storage[id].value().banding.band_rows * program_.values[id].row_bytes);
  const double price =
      first_share * static_cast<double>(cycles) / static_cast<double>(4 * window_bytes * window_bytes);
  for (const ValueId id : values) limits[id].window_price = std::max(price, 3 * limits[id].window_price);
}

// Ends with the first that fits, if one does. Unless one must, it gives up once it comes no nearer.
std::vector<Plan> NpuPlanner::approach(int64_t room_bytes, bool must_fit) {
  const int patience = must_fit ? most_attempts : 2;
  StripeLimits limits(program_.values.size(), {std::max(room_bytes - room_bytes / 50, least_peak_bytes_)});
  std::vector<Plan> plans;
  std::vector<Design> previous;
  Plan tiled_plan;
  int64_t least_bytes = unlimited;
  for (int attempt = 0, best_attempt = 0; attempt < most_attempts && attempt <= best_attempt + patience;
       ++attempt) {
    const Candidate candidate = candidate_within(limits);
    if (candidate.designs != std::exchange(previous, candidate.designs) || plans.empty()) {
      tiled_plan = tiled(candidate, room_bytes);
      plans.push_back(allocated(tiled_plan, room_bytes, must_fit));
    }
    if (sram_bytes(plans.back()) <= room_bytes) break;
    if (sram_bytes(plans.back()) < least_bytes) best_attempt = attempt;
    least_bytes = std::min(least_bytes, sram_bytes(plans.back()));
    blame(limits, tiled_plan, plans.back(), room_bytes);
  }
  return plans;
}

std::optional<Plan> NpuPlanner::fastest_within(int64_t room_bytes) {
  room_bytes -= room_bytes % ethos::alignment_bytes;
  if (room_bytes < least_peak_bytes_) return std::nullopt;
  Plan plan = std::move(approach(room_bytes, true).back());
  return sram_bytes(plan) <= room_bytes ? std::optional(std::move(plan)) : std::nullopt;
}

Plan NpuPlanner::least() {
  const auto allowance = [&](int64_t bytes) {
    return std::max(bytes * size_allowance_percent / 100, options_.ample_bytes);
  };
  std::vector<Plan> plans = approach(round_up(allowance(least_peak_bytes_), ethos::alignment_bytes), false);
  // A goal that is within reach often does better than one that is not. For a long model it takes too long.
  const int64_t found_bytes = sram_bytes(*std::ranges::min_element(plans, {}, sram_bytes));
  if (const int64_t room_bytes = (least_peak_bytes_ + found_bytes) / 2;
      allowance(room_bytes) < found_bytes && stripers_.size() == 1) {
    if (std::optional<Plan> plan = fastest_within(room_bytes)) plans.push_back(*std::move(plan));
  }
  const int64_t allowed_bytes = allowance(sram_bytes(*std::ranges::min_element(plans, {}, sram_bytes)));
  return std::move(*std::ranges::min_element(plans, {}, [&](const Plan& plan) {
    return std::pair(sram_bytes(plan) > allowed_bytes, total_cycles(plan));
  }));
}

Plan NpuPlanner::plan() {
  if (options_.band_rows || options_.random_seed) {
    const Candidate candidate = options_.band_rows ? search_.uniform(*options_.band_rows, options_.cascades)
                                                   : search_.random(*options_.random_seed);
    const Plan plan = schedule(program_, homes_, search_, candidate);
    const TileForm tiling = !options_.free_tiles           ? TileForm::brick_rings
                            : plan.buffers.size() % 2 == 0 ? TileForm::bands
                                                           : TileForm::rings;
    return allocated(with_tiles(program_, plan, TileForms(plan.cascades.size(), tiling)),
                     round_up(candidate.peak_bytes * 5 / 4, ethos::alignment_bytes), false);
  }
  if (options_.goal == PlanOptions::Goal::size && !options_.budget_bytes) return least();
  std::optional<Plan> plan =
      fastest_within(std::min(nearest_memory(options_.hierarchy).size_bytes.value_or(unlimited),
                              options_.budget_bytes.value_or(unlimited)));
  return plan ? std::move(*plan) : least();
}

}  // namespace snugc
