#include "plan/periods.h"

#include <algorithm>
#include <map>

namespace snugc {
namespace {

constexpr int64_t band_table_bytes = 2;
constexpr int64_t least_saved_entries = 8;
// A cascade that halves its rows six times calls its first task this often in a round.
constexpr int most_tried_periods = 64;

// Whether the step after a period carries it on. A task's rows come in order, but a paced input skips some.
bool goes_on(const std::vector<const Step*>& steps, const Period& period) {
  const int64_t earlier = period.steps.end - period.listed_steps, earliest = earlier - period.listed_steps;
  const Step &a = *steps[period.steps.end], &b = *steps[earlier];
  return a.task == b.task && a.rows.size() == b.rows.size() &&
         a.scratch_offset_bytes == b.scratch_offset_bytes &&
         (earliest < period.steps.first ||
          a.rows.first - b.rows.first == b.rows.first - steps[earliest]->rows.first);
}

// For each step, the next of its task.
std::vector<int64_t> next_calls(const std::vector<const Step*>& steps) {
  std::vector<int64_t> next(steps.size(), std::ssize(steps));
  std::map<TaskId, int64_t> latest;
  for (int64_t at = 0; at < std::ssize(steps); ++at) {
    const auto [entry, is_first] = latest.try_emplace(steps[at]->task, at);
    if (!is_first) next[std::exchange(entry->second, at)] = at;
  }
  return next;
}

int64_t saved_entries(const Period& period) { return period.steps.size() - period.listed_steps; }

// A task with taller bands comes round less often than its neighbours, and would cut their period short. So
// the period that saves the most is taken, and not the shortest.
Period best_period(const std::vector<const Step*>& steps, const std::vector<int64_t>& next, int64_t first) {
  const int64_t count = std::ssize(steps);
  Period best = {{first, first + 1}, 1};
  int64_t again = next[first];
  for (int tried = 0; tried < most_tried_periods && count - again > saved_entries(best); ++tried) {
    Period period = {{first, again}, again - first};
    while (period.steps.end < count && goes_on(steps, period)) ++period.steps.end;
    if (saved_entries(period) > saved_entries(best) && saved_entries(period) >= period.listed_steps)
      best = period;
    again = next[again];
  }
  return best;
}

std::vector<Period> step_periods(const std::vector<const Step*>& steps) {
  const std::vector<int64_t> next = next_calls(steps);
  std::vector<Period> periods;
  for (int64_t first = 0; first < std::ssize(steps); first = periods.back().steps.end) {
    const Period period = best_period(steps, next, first);
    if (saved_entries(period) >= least_saved_entries) {
      periods.push_back(period);
    } else if (periods.empty() || saved_entries(periods.back()) > 0) {
      periods.push_back({{first, first + 1}, 1});
    } else {
      ++periods.back().steps.end;
      ++periods.back().listed_steps;
    }
  }
  if (std::ranges::count(periods, 0, saved_entries) == std::ssize(periods)) periods.clear();
  return periods;
}

int64_t band_period(const std::vector<int64_t>& offsets_bytes) {
  const int64_t most = std::min<int64_t>(std::ssize(offsets_bytes) - least_saved_entries, UINT16_MAX);
  for (int64_t period = 1; period <= most; ++period) {
    if (std::equal(offsets_bytes.begin() + period, offsets_bytes.end(), offsets_bytes.begin())) return period;
  }
  return 0;
}

}  // namespace

Plan with_periods(const Program& program, Plan plan) {
  plan.periods = step_periods(all_steps(plan));
  for (const ValueId id : program.values.ids()) {
    if (std::optional<Storage>& storage = plan.storage[id])
      storage->period_bands = band_period(storage->band_offsets_bytes);
  }
  return plan;
}

int64_t listed_bands(const Storage& storage, int64_t row_bytes) {
  const std::vector<int64_t>& offsets_bytes = storage.band_offsets_bytes;
  for (int64_t band = 1; band < std::ssize(offsets_bytes); ++band) {
    if (offsets_bytes[band] != offsets_bytes[0] + storage.banding.rows_of(band).first * row_bytes)
      return storage.period_bands > 0 ? storage.period_bands : std::ssize(offsets_bytes);
  }
  return 0;
}

int64_t row_table_bytes(const Program& program, const Plan& plan) {
  int64_t steps = plan.periods.empty() ? std::ssize(all_steps(plan)) : 0, bands = 0;
  for (const Period& period : plan.periods) steps += 1 + period.listed_steps;
  for (const ValueId id : program.values.ids()) {
    if (const std::optional<Storage>& storage = plan.storage[id])
      bands += listed_bands(*storage, program.values[id].row_bytes);
  }
  // A step that repeats also says how far its rows move on.
  return steps * (step_table_bytes - (plan.periods.empty() ? band_table_bytes : 0)) +
         bands * band_table_bytes;
}

}  // namespace snugc
