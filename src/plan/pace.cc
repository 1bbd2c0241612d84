#include "plan/pace.h"

#include <numeric>

#include "plan/traffic.h"

namespace snugc {
namespace {

// When so many steps are done, for each count. Those before the first wait are done before time starts.
std::vector<int64_t> finish_times(const Program& program, const Plan& plan, int64_t percent) {
  const Pace& pace = program.pace.value();
  const std::vector<const Step*> steps = all_steps(plan);
  // At the worst, a copy of weights makes no progress until it is waited for.
  std::vector<int64_t> copies_cycles(steps.size());
  for (const Copy& copy : plan.copies) {
    copies_cycles[plan.has_dma ? copy.wait_step : copy.start_step] +=
        copy_cycles(plan.memories[constant_memory].spec, plan.memories[arena_memory].spec,
                    kernel_of(program, plan, copy.task)->weights.size_bytes(), plan.has_dma);
  }
  std::vector<int64_t> times = {0};
  bool has_begun = false;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = *steps[index];
    const bool waits = program.tasks[step.task].output == pace.value;
    has_begun = has_begun || waits;
    const int64_t start = std::max(times.back(), waits ? pace.arrival_cycles(step.rows.end) : 0);
    times.push_back(
        has_begun ? start + slowed(copies_cycles[index] + step_cycles(program, plan, step), percent) : 0);
  }
  return times;
}

}  // namespace

Openings openings_of(const Program& program, const Plan& plan) {
  const ValueId input = program.pace.value().value;
  const int64_t rows = program.values[input].rows;
  std::vector<const Buffer*> buffers;
  Openings openings{.band_rows = 0, .first_step = INT64_MAX};
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.value != input || buffer.kind != Buffer::Kind::rows) continue;
    buffers.push_back(&buffer);
    openings.band_rows = std::gcd(std::gcd(openings.band_rows, buffer.rows.first), buffer.rows.end % rows);
    openings.first_step = std::min(openings.first_step, buffer.times.first - 1);
    openings.end_row = std::max(openings.end_row, buffer.rows.end);
  }
  if (openings.band_rows == 0) openings.band_rows = rows;
  openings.steps.resize(ceil_div(openings.end_row, openings.band_rows));
  for (const Buffer* buffer : buffers) {
    for (int64_t row = buffer->rows.first; row < buffer->rows.end; row += openings.band_rows)
      openings.steps[row / openings.band_rows] = buffer->times.first - 1;
  }
  return openings;
}

bool keeps_pace(const Program& program, const Plan& plan) {
  const Pace& pace = program.pace.value();
  const std::vector<int64_t> times = finish_times(program, plan, pace.headroom_percent);
  const Openings openings = openings_of(program, plan);
  for (int64_t band = 0; band < std::ssize(openings.steps); ++band) {
    const std::optional<int64_t> step = openings.steps[band];
    if (step && times.at(*step) > pace.asking_cycles(band * openings.band_rows)) return false;
  }
  return true;
}

int64_t latency_cycles(const Program& program, const Plan& plan) {
  return finish_times(program, plan, 0).back();
}

}  // namespace snugc
