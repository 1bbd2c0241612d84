#include "planner/planner.h"

#include <algorithm>

#include "base/text.h"
#include "planner/allocate.h"
#include "planner/hierarchy.h"
#include "planner/npu.h"
#include "planner/rings.h"
#include "planner/schedule.h"
#include "planner/storages.h"

namespace snugc {
namespace {

// One writable memory, and constants that cost no wait: there is nothing to place.
bool is_flat(const Hierarchy& hierarchy) {
  return std::ranges::count(hierarchy.memories, false, &MemorySpec::read_only) == 1 &&
         !has_slow_constants(hierarchy);
}

Plan choose_plan(const Program& program, PlanOptions options) {
  if (program.npu) return NpuPlanner(program, options).plan();
  if (!is_flat(options.hierarchy)) return HierarchyPlanner(program, options).plan();
  const std::optional<int64_t> size_bytes = nearest_memory(options.hierarchy).size_bytes;
  if (size_bytes && (options.budget_bytes || options.goal == PlanOptions::Goal::speed))
    options.budget_bytes = std::min(*size_bytes, options.budget_bytes.value_or(unlimited));
  Shortlist list(program, options);
  return list.plan(choose(list, options));
}

FrontierPoint point_of(const Program& program, const Plan& plan) {
  return {plan.memories[arena_memory].bytes, total_cycles(plan), executed_macs(program, plan)};
}

// A plan for each of some ever smaller sizes of the nearest memory.
template <typename Planner>
std::vector<FrontierPoint> falling_points(const Program& program, const PlanOptions& options,
                                          int64_t eighths) {
  constexpr int64_t least_worth_listing_bytes = 1024;
  Planner planner(program, options);
  std::vector<FrontierPoint> points;
  int64_t room_bytes = nearest_memory(options.hierarchy).size_bytes.value_or(unlimited);
  while (const std::optional<Plan> plan = planner.fastest_within(room_bytes)) {
    add_point(points, program, *plan);
    const int64_t bytes = plan->memories[arena_memory].bytes;
    if (bytes < least_worth_listing_bytes) break;
    room_bytes = bytes * eighths / 8;
  }
  if (const std::optional<Plan> least = planner.least()) add_point(points, program, *least);
  return points;
}

}  // namespace

Plan plan_program(const Program& program, const PlanOptions& options) {
  Plan plan = choose_plan(program, options);
  if (options.whole_storages) {
    plan = allocate_in_storages(program, std::move(plan));
  } else if (options.periods && !program.npu) {
    plan = with_short_tables(program, std::move(plan), options);
  }
  plan.preserves_inputs = options.preserve_inputs || options.external_io;
  plan.has_cascades = options.cascades;
  return plan;
}

std::vector<FrontierPoint> plan_frontier(const Program& program, const PlanOptions& options) {
  if (program.npu) return falling_points<NpuPlanner>(program, options, 5);
  if (!is_flat(options.hierarchy)) return falling_points<HierarchyPlanner>(program, options, 7);
  std::vector<FrontierPoint> points;
  Shortlist list(program, options);
  add_all_candidates(list, options, -1);
  for (std::optional<int> index = list.fastest_within(unlimited); index;
       index = list.fastest_within(points.front().arena_bytes - 1))
    points.insert(points.begin(), point_of(program, list.plan(*index)));
  return points;
}

void add_point(std::vector<FrontierPoint>& frontier, const Program& program, const Plan& plan) {
  const FrontierPoint point = point_of(program, plan);
  if (std::ranges::any_of(plan.memories, overflows) ||
      std::ranges::any_of(frontier, [&](const FrontierPoint& other) {
        return other.arena_bytes == point.arena_bytes && other.cycles <= point.cycles;
      }))
    return;
  std::erase_if(frontier, [&](const FrontierPoint& other) {
    return other.arena_bytes >= point.arena_bytes && other.cycles >= point.cycles;
  });
  frontier.insert(std::ranges::upper_bound(frontier, point.arena_bytes, {}, &FrontierPoint::arena_bytes),
                  point);
}

int64_t layerwise_bytes(const Program& program, const PlanOptions& options) {
  PlanOptions layerwise = options;
  layerwise.cascades = false;
  const Homes homes = homes_of(program, layerwise);
  Search search(program, homes, layerwise);
  return std::ranges::max(
      live_bytes(schedule(program, homes, search, search.uniform(unlimited, false)).buffers));
}

int64_t least_live_bytes(const Program& program, const PlanOptions& options) {
  Search search(program, homes_of(program, options), options);
  return exact_descent(search, options).back().peak_bytes;
}

std::string buffers_text(const Program& program, const Plan& plan) {
  std::string text = "group,alignment,lower,upper,offset,size\n";
  const Packing packing = packing_of(program, plan);
  for (size_t index = 0; index < packing.groups.size(); ++index) {
    for (const alloc::Piece& piece : packing.groups[index].pieces) {
      append(text, "{},{},{},{},{},{}\n", index, packing.groups[index].alignment_bytes, piece.first_time,
             piece.end_time, piece.offset_bytes, piece.size_bytes);
    }
  }
  return text;
}

}  // namespace snugc
