#include "board/correction.h"

#include <algorithm>
#include <cmath>

#include "plan/traffic.h"
#include "target/target_file.h"

namespace snugc {
namespace {

// The two parts of some cycles, or a factor on each.
struct CycleParts {
  double work = 0;
  double waits = 0;
};

// The factor on the waits that, with another on the work, fits the tasks' cycles best, by least squares in
// which a task counts by its length. The worse that fit is, the less it tells the two apart, so its residue
// pulls the factors together.
double wait_scale(const IdVector<TaskId, CycleParts>& estimates, const std::vector<TaskCost>& profile) {
  constexpr double least_pull = 1e-9, likely_difference = 0.5, most_ratio = 4;
  // Sums of products of work, waits (for memory) and cycles.
  double ww = 0, wm = 0, mm = 0, wc = 0, mc = 0, cc = 0;
  double estimated = 0, measured = 0;
  for (const TaskCost& cost : profile) {
    const auto [work, waits] = estimates[cost.task];
    const double weight = 1 / std::max(work + waits, 1.0), cycles = static_cast<double>(cost.cycles);
    ww += weight * work * work, wm += weight * work * waits, mm += weight * waits * waits;
    wc += weight * work * cycles, mc += weight * waits * cycles, cc += weight * cycles * cycles;
    estimated += work + waits, measured += cycles;
  }
  if (mm == 0 || measured <= 0) return 1;
  const double common = measured / estimated;
  if (profile.size() <= 2) return common;
  const auto fit = [&](double pull) {
    const double a = ww + pull, b = wm - pull, d = mm + pull;
    return CycleParts{(d * wc - b * mc) / (a * d - b * b), (a * mc - b * wc) / (a * d - b * b)};
  };
  const CycleParts free = fit(least_pull * estimated);
  const double variance = (cc - free.work * wc - free.waits * mc) / static_cast<double>(profile.size() - 2);
  const double pull = std::max(variance / std::pow(likely_difference * common, 2), least_pull * estimated);
  return std::clamp(fit(pull).waits, common / most_ratio, common * most_ratio);
}

void scale_waits(MemorySpec& memory, double scale) {
  const auto scaled = [&](int64_t cycles) { return std::llround(static_cast<double>(cycles) * scale); };
  memory.bytes_per_cycle /= scale;
  memory.read_latency_cycles = scaled(memory.read_latency_cycles);
  memory.write_latency_cycles = scaled(memory.write_latency_cycles);
  if (memory.cache) memory.cache->miss_cycles = std::max<int64_t>(scaled(memory.cache->miss_cycles), 1);
}

Plan with_scaled_waits(Plan plan, double scale) {
  for (Memory& memory : plan.memories) scale_waits(memory.spec, scale);
  return plan;
}

// The work takes up whatever the waits leave of `cycles`.
void scale_work(Target& target, const Program& program, const Plan& plan, int64_t cycles) {
  int64_t work_cycles = 0;
  for (const Step* step : all_steps(plan)) work_cycles += step->cycles;
  int64_t left_cycles = cycles + work_cycles;
  for (const int64_t task_cycles : traffic_of(program, plan).task_cycles) left_cycles -= task_cycles;
  if (work_cycles == 0) return;
  const double scale = static_cast<double>(left_cycles) / static_cast<double>(work_cycles);
  target.cycle_scale = std::clamp(target.cycle_scale * scale, least_cycle_scale, most_cycle_scale);
}

bool have_same_steps(const Plan& a, const Plan& b) {
  return a.copies.size() == b.copies.size() &&
         std::ranges::equal(all_steps(a), all_steps(b), [](const Step* x, const Step* y) {
           return x->task == y->task && x->rows.end == y->rows.end;
         });
}

}  // namespace

Target corrected_target(const Compilation& model, const std::vector<TaskCost>& profile, int64_t cycles) {
  // The waits that a target file governs are those that a slower one adds to.
  const Plan slower = with_scaled_waits(model.plan, 2);
  std::vector<TaskCost> scalable = profile;  // less the waits that neither factor changes
  IdVector<TaskId, CycleParts> estimates(model.program.tasks.size());
  for (const Step* step : all_steps(model.plan)) {
    const int64_t whole = step_cycles(model.program, model.plan, *step);
    const int64_t waits = step_cycles(model.program, slower, *step) - whole;
    std::ranges::find(scalable, step->task, &TaskCost::task)->cycles -= whole - waits - step->cycles;
    estimates[step->task].work += static_cast<double>(step->cycles);
    estimates[step->task].waits += static_cast<double>(waits);
  }
  const double scale = wait_scale(estimates, scalable);
  CompileOptions options = model.options;
  Target& target = options.target;
  for (MemorySpec& memory : target.hierarchy.memories) scale_waits(memory, scale);
  const Plan plan = with_scaled_waits(model.plan, scale);
  scale_work(target, model.program, plan, cycles);

  // The waits for code in flash are part of the work, and only lowering can tell what they have become.
  if (flash_cache(target) && scale != 1) {
    const Compilation again = compile(model.imported, options);
    if (have_same_steps(again.plan, plan)) scale_work(target, again.program, again.plan, cycles);
  }
  return target;
}

}  // namespace snugc
