#include "board/correction.h"

#include <algorithm>
#include <cmath>

#include "plan/traffic.h"
#include "target/target_file.h"

namespace snugc {
namespace {

// Of some steps.
struct Estimate {
  double work_cycles = 0;
  double wait_cycles = 0;
};

// The factor on the waits that, with another on the work, fits the tasks' cycles best. A task counts by its
// length. Where the waits are few, or go hand in hand with the work, a pull keeps the two factors together.
double wait_scale(const IdVector<TaskId, Estimate>& estimates, const std::vector<TaskCost>& profile) {
  constexpr double pull = 1e-4, most_ratio = 4;
  double ww = 0, wa = 0, aa = 0, wm = 0, am = 0, estimated = 0, measured = 0;
  for (const TaskCost& cost : profile) {
    const auto [work, waits] = estimates[cost.task];
    const double weight = 1 / std::max(work + waits, 1.0), cycles = static_cast<double>(cost.cycles);
    ww += weight * work * work, wa += weight * work * waits, aa += weight * waits * waits;
    wm += weight * work * cycles, am += weight * waits * cycles;
    estimated += work + waits, measured += cycles;
  }
  if (aa == 0 || measured == 0) return 1;
  ww += pull * estimated, aa += pull * estimated, wa -= pull * estimated;
  const double common = measured / estimated;
  return std::clamp((ww * am - wa * wm) / (ww * aa - wa * wa), common / most_ratio, common * most_ratio);
}

void scale_waits(MemorySpec& memory, double scale) {
  const auto scaled = [&](int64_t cycles) { return std::llround(static_cast<double>(cycles) * scale); };
  memory.bytes_per_cycle /= scale;
  memory.read_latency_cycles = scaled(memory.read_latency_cycles);
  memory.write_latency_cycles = scaled(memory.write_latency_cycles);
  if (memory.cache) memory.cache->miss_cycles = std::max<int64_t>(scaled(memory.cache->miss_cycles), 1);
}

}  // namespace

Target corrected_target(const Compilation& model, const std::vector<TaskCost>& profile, int64_t cycles) {
  IdVector<TaskId, Estimate> estimates(model.program.tasks.size());
  double work_cycles = 0;
  for (const Step* step : all_steps(model.plan)) {
    estimates[step->task].work_cycles += static_cast<double>(step->cycles);
    estimates[step->task].wait_cycles +=
        static_cast<double>(step_cycles(model.program, model.plan, *step) - step->cycles);
    work_cycles += static_cast<double>(step->cycles);
  }
  const double scale = wait_scale(estimates, profile);
  Target target = model.options.target;
  for (MemorySpec& memory : target.hierarchy.memories) scale_waits(memory, scale);

  // The work takes up what is left, since waits are whole cycles, and copies lie between the steps.
  Plan plan = model.plan;
  for (Memory& memory : plan.memories) scale_waits(memory.spec, scale);
  double left_cycles = static_cast<double>(cycles) + work_cycles;
  for (const int64_t task_cycles : traffic_of(model.program, plan).task_cycles)
    left_cycles -= static_cast<double>(task_cycles);
  if (work_cycles > 0)
    target.cycle_scale =
        std::clamp(target.cycle_scale * left_cycles / work_cycles, least_cycle_scale, most_cycle_scale);
  return target;
}

}  // namespace snugc
