#include "planner/pacing.h"

#include <algorithm>

#include "plan/pace.h"

namespace snugc {
namespace {

struct TimedCall {
  CascadeRun::Call call;
  int64_t cycles = 0;
};

std::vector<TimedCall> needed_calls(const CascadeRun& run, const std::vector<int64_t>& cycles, int receiver,
                                    int64_t percent) {
  const CascadeRun::Track& input = run.tracks[receiver];
  const auto lives = run.lives.begin() + input.first_life;
  const auto is_read = [](const CascadeRun::Life& life) { return life.last > life.born; };
  // A run waits for some line in any case, or it could not tell one frame from the next.
  const bool needs_all = input.kept || std::none_of(lives, lives + input.banding.count(), is_read);
  std::vector<TimedCall> calls;
  for (size_t index = 0; index < run.calls.size(); ++index) {
    const CascadeRun::Call& call = run.calls[index];
    if (call.member != receiver || needs_all || is_read(lives[input.banding.band_of(call.rows.first)]))
      calls.push_back({call, slowed(cycles[index], percent)});
  }
  return calls;
}

// The last member of the intake that passes on the fewest bytes, of those that keep pace by themselves.
int last_of_intake(const Problem& problem, const Design& design, const CascadeRun& run,
                   const std::vector<TimedCall>& calls, int members, int receiver) {
  std::vector<int64_t> cycles(members), bytes(members);
  Range lines;
  for (const auto& [call, call_cycles] : calls) {
    const int slot = run.tracks[call.member].slot;
    cycles[call.member] += call_cycles;
    bytes[call.member] += call.rows.size() * problem.value(slot).row_bytes / problem.task(design, slot).fold;
    if (call.member == receiver) lines = hull(lines, call.rows);
  }
  std::vector<int> last_readers(design.size(), -1);
  for (int member = 0; member < members; ++member) {
    for (const int input : problem.maker(design, run.tracks[member].slot).inputs)
      last_readers[input] = member;
  }

  int best = receiver;
  int64_t least_bytes = INT64_MAX, spare_cycles = problem.program.pace.value().arrival_cycles(lines.size());
  for (int last = receiver; last < members && (spare_cycles -= cycles[last]) >= 0; ++last) {
    int64_t passed_bytes = 0;
    for (int member = 0; member <= last; ++member) {
      if (last_readers[run.tracks[member].slot] > last) passed_bytes += bytes[member];
    }
    if (passed_bytes >= least_bytes) continue;
    best = last;
    least_bytes = passed_bytes;
  }
  return best;
}

}  // namespace

PacedCalls paced_calls(const Problem& problem, const Design& design, const CascadeRun& run,
                       const std::vector<int64_t>& cycles, int members, int receiver) {
  const Pace& pace = problem.program.pace.value();
  const std::vector<TimedCall> calls = needed_calls(run, cycles, receiver, pace.planned_percent);
  const int last = last_of_intake(problem, design, run, calls, members, receiver);
  const auto next_from = [&](auto call, bool of_intake) {
    return std::find_if(call, calls.end(),
                        [&](const TimedCall& each) { return (each.call.member <= last) == of_intake; });
  };

  // Time starts at the first wait for a line. Each call has the time at which those before it are done.
  constexpr int64_t before_frame = -1;
  PacedCalls paced;
  std::vector<int64_t> times;
  int64_t now = before_frame;
  auto intake = next_from(calls.begin(), true), rest = next_from(calls.begin(), false);
  while (intake != calls.end() || rest != calls.end()) {
    const bool is_line = intake != calls.end() && intake->call.member == receiver;
    const int64_t due = is_line ? pace.arrival_cycles(intake->call.rows.end) : 0;
    const bool takes_intake = intake < rest || (intake != calls.end() && due <= now);
    auto& taken = takes_intake ? intake : rest;
    paced.calls.push_back(taken->call);
    times.push_back(now);
    if (takes_intake && is_line) {
      const auto late = std::ranges::upper_bound(times, pace.asking_cycles(taken->call.rows.first));
      paced.openings.push_back(static_cast<int>(late - times.begin()) - 1);
      now = std::max(now, due);
    }
    if (now != before_frame) now += taken->cycles;
    taken = next_from(taken + 1, takes_intake);
  }
  return paced;
}

}  // namespace snugc
