#include "planner/cascade.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ethos/blocks.h"
#include "plan/traffic.h"
#include "planner/pacing.h"

namespace snugc {
namespace {

// The generated loop, from one call to the next.
constexpr Work step_work{45};

// With the waits for weights.
std::vector<int64_t> call_cycles(const Problem& problem, const Design& design, const CascadeRun& run,
                                 int members);

class Runner {
 public:
  Runner(const Problem& problem, const Design& design, const Chain& chain, Range positions)
      : problem_(problem), design_(design), track_of_(design.size(), -1) {
    const auto add_track = [&](int slot) {
      if (track_of_[slot] >= 0) return;
      track_of_[slot] = static_cast<int>(run_.tracks.size());
      // Sums are made a row at a time. A state must give way to its next value row by row.
      const bool by_rows = problem.section.slots[slot].makers.empty() ? problem.value(slot).state.has_value()
                                                                      : problem.task(design, slot).fold > 1;
      run_.tracks.push_back({.slot = slot,
                             .made = {problem.value(slot).rows, by_rows ? 1 : design[slot].band_rows},
                             .kept = chain.last_reader[slot] >= positions.end});
    };
    for (int64_t at = positions.first; at < positions.end; ++at) {
      const int slot = chain.slots[at];
      const Task& task = problem.task(design, slot);
      add_track(slot);
      members_.push_back({&task, &problem.maker(design, slot), problem.program.rows_of(task), task.fold});
    }
    for (const Member& member : members_) std::ranges::for_each(member.maker->inputs, add_track);
  }

  CascadeRun run() && {
    align_bands();
    int lives = 0;
    for (CascadeRun::Track& track : run_.tracks) {
      track.banding = problem_.program.npu ? lifetimes_beside_npu(problem_.value(track.slot)) : track.made;
      track.first_life = std::exchange(lives, lives + static_cast<int>(track.banding.count()));
    }
    run_.lives.resize(lives);
    run_.calls.reserve(lives);
    drive_results();
    for (int index = 0; problem_.program.pace && is_member(index); ++index) {
      if (problem_.program.is_paced(members_[index].task->output)) keep_pace(index);
    }
    find_overwrites();
    return std::move(run_);
  }

 private:
  struct Member {
    const Task* task;
    const Maker* maker;
    int64_t rows;
    int64_t fold;
    int64_t next_row = 0;
  };

  bool is_member(int track) const { return track < std::ssize(members_); }

  // Each row has its own, but for those of a long axis, and of a value that tiles cannot divide.
  Banding lifetimes_beside_npu(const Value& value) const {
    constexpr int64_t most_lives = 512;
    if (!problem_.free_tiles && !value.is_bricks && !value.contiguous) return {value.rows, value.rows};
    const auto rows = static_cast<uint64_t>(value.state ? 1 : ceil_div(value.rows, most_lives));
    return {value.rows, static_cast<int64_t>(std::bit_ceil(rows))};
  }

  Range next_rows(int index) const {
    const Member& member = members_[index];
    const int64_t row = member.next_row;
    if (member.fold == 1) {
      const Banding& banding = run_.tracks[index].made;
      return banding.band_rows == 1 ? Range{row, row + 1} : banding.rows_of(banding.band_of(row));
    }
    return {row,
            std::min(row + design_[run_.tracks[index].slot].band_rows, round_up(row + 1, member.task->fold))};
  }

  Range read_by(const Member& member, int input, Range rows) const {
    if (rows.size() == 1 && !member.maker->row_reads.empty())
      return member.maker->row_reads[input][rows.first];
    return rows_read(member.task->inputs[input], problem_.value(member.maker->inputs[input]), rows);
  }

  // Shifts a value's bands to end where its first reader's needs do, so that no band is made early
  // for the sake of one row.
  void align_bands() {
    for (int index = static_cast<int>(members_.size()) - 1; index >= 0; --index) {
      const Member& reader = members_[index];
      for (int input = 0; input < std::ssize(reader.maker->inputs); ++input) {
        const int track = track_of_[reader.maker->inputs[input]];
        Banding& banding = run_.tracks[track].made;
        if (banding.band_rows == 1 || banding.band_rows >= banding.rows || !is_member(track) ||
            run_.tracks[track].kept || members_[track].task->granule_rows > 1 ||
            problem_.program.is_paced(members_[track].task->output)) {
          continue;
        }
        const int64_t end = std::max<int64_t>(read_by(reader, input, next_rows(index)).end, 0);
        banding.skew_rows = round_up(end, banding.band_rows) - end;
      }
    }
  }

  // What must be finished advances evenly, so that no branch runs ahead and makes another's input wait.
  void drive_results() {
    std::vector<int> results;
    for (int index = 0; index < std::ssize(members_); ++index) {
      const Task& task = *members_[index].task;
      if (run_.tracks[index].kept || task.fold > 1) results.push_back(index);
    }
    const auto progress = [&](int index) {
      return static_cast<double>(next_rows(index).end) / static_cast<double>(members_[index].rows);
    };
    while (true) {
      std::erase_if(results, [&](int index) { return members_[index].next_row == members_[index].rows; });
      if (results.empty()) break;
      call(results.size() == 1 ? results[0] : *std::ranges::min_element(results, {}, progress));
    }
    // A camera delivers every row, whether or not anything reads it.
    for (int index = 0; index < std::ssize(members_); ++index) {
      if (members_[index].task->receives_input()) demand(index, members_[index].rows);
    }
  }

  // Runs the cascade again in the paced order, in which no call has anything left to demand.
  void keep_pace(int receiver) {
    const int members = static_cast<int>(members_.size());
    const PacedCalls paced = paced_calls(problem_, design_, run_,
                                         call_cycles(problem_, design_, run_, members), members, receiver);
    run_.calls.clear();
    std::ranges::fill(run_.lives, CascadeRun::Life{});
    auto opening = paced.openings.begin();
    for (const auto& [member, rows] : paced.calls) {
      members_[member].next_row = rows.first;
      call(member);
      if (member == receiver) run_.lives[life_of(member, rows.first)].born = *opening++;
    }
  }

  void demand(int track, int64_t end_row) {
    if (!is_member(track)) return;
    while (members_[track].next_row < end_row * members_[track].fold) call(track);
  }

  void call(int index) {
    Member& member = members_[index];
    const Range rows = next_rows(index);
    const size_t first_read = reads_.size();
    for (const int input : member.maker->demand_order) {
      const Range read = read_by(member, input, rows);
      if (read.empty()) continue;
      const int track = track_of_[member.maker->inputs[input]];
      demand(track, read.end);
      reads_.push_back({life_of(track, read.first), life_of(track, read.end - 1) + 1});
    }

    const int now = static_cast<int>(run_.calls.size());
    for (; reads_.size() > first_read; reads_.pop_back()) {
      for (int64_t life = reads_.back().first; life < reads_.back().end; ++life) run_.lives[life].last = now;
    }
    const int64_t fold = member.fold;
    const Range made = fold == 1 ? rows : Range{rows.first / fold, rows.first / fold + 1};
    for (int life = life_of(index, made.first), last = life_of(index, made.end - 1); life <= last; ++life) {
      CascadeRun::Life& written = run_.lives[life];
      if (written.born < 0) written.born = now;
      written.last = now;
    }
    run_.calls.push_back({index, rows});
    member.next_row = rows.end;
  }

  int life_of(int track, int64_t row) const {
    return run_.tracks[track].first_life + static_cast<int>(run_.tracks[track].banding.band_of(row));
  }

  bool can_overwrite(int index, int input) const {
    const Member& member = members_[index];
    const int slot = run_.tracks[index].slot;
    const int input_slot = member.maker->inputs[input];
    const Value& output = problem_.value(slot);
    const Value& value = problem_.value(input_slot);
    // Only its own next value may take a state's place, and that must.
    const bool allowed =
        output.state || value.state ? output.state == value.state : problem_.in_place && !output.contiguous;
    return allowed && member.task->kernels[design_[slot].kernel].in_place &&
           (output.state ||
            (problem_.section.slots[slot].in_arena && problem_.section.slots[input_slot].in_arena)) &&
           !run_.tracks[track_of_[input_slot]].kept && value.rows == output.rows &&
           value.row_bytes == output.row_bytes && member.task->inputs[input].row_bytes == value.row_bytes;
  }

  void find_overwrites() {
    for (int index = 0; index < std::ssize(members_); ++index) {
      const CascadeRun::Track& output = run_.tracks[index];
      for (int input = 0; input < std::ssize(members_[index].maker->inputs); ++input) {
        if (!can_overwrite(index, input)) continue;
        const int track = track_of_[members_[index].maker->inputs[input]];
        const Banding& banding = run_.tracks[track].banding;
        for (int band = 0; band < output.banding.count(); ++band) {
          CascadeRun::Life& life = run_.lives[output.first_life + band];
          const Range rows = output.banding.rows_of(band);
          const int old = life_of(track, rows.first);
          if (life.born >= 0 && life.overwrites < 0 && run_.lives[old].last == life.born &&
              banding.rows_of(banding.band_of(rows.first)) == rows) {
            life.overwrites = old;
          }
        }
      }
    }
  }

  const Problem& problem_;
  const Design& design_;
  std::vector<int> track_of_;  // by slot
  std::vector<Member> members_;
  std::vector<Range> reads_;  // of lives, for the calls that wait on their inputs
  CascadeRun run_;
};

int64_t adjacent_input_rows(const Problem& problem, const Design& design, int slot) {
  if (problem.maker(design, slot).inputs.empty()) return 1;
  const int input = problem.maker(design, slot).inputs[0];
  const Value& value = problem.value(input);
  const int64_t rows = value.contiguous ? value.rows : design[input].band_rows;
  return rows * value.row_bytes / problem.task(design, slot).inputs[0].row_bytes;
}

// Most of a task's calls have the same height, so the kernel is asked only when it changes.
struct MemberCost {
  const Task* task = nullptr;
  const Kernel* kernel = nullptr;
  int64_t adjacent_input_rows = 1;
  bool copies_weights = false;
  CacheLoad cascade;
  int64_t priced_rows = 0;
  bool is_warm = false;
  CallCost price;
  int64_t weights_cycles = 0;
  Range calls;

  const CallCost& next_call(const Problem& problem, int64_t rows) {
    if (rows == priced_rows && (is_warm || !problem.constants.cache)) return price;
    const Prices& prices = problem.program.prices;
    const Work work = kernel ? kernel->work({rows, adjacent_input_rows, copies_weights}) : Work{};
    is_warm = std::exchange(priced_rows, rows) > 0;
    if (kernel && kernel->routine) return price = {work.cycles, {.bus_cycles = work.bus_cycles}};
    price.cycles = prices.cycles_of(step_work + work) + prices.step_wait_cycles;
    if (!kernel) return price;
    price.weights = cached_reads(problem.constants, *kernel, work, cascade, !is_warm);
    weights_cycles = weights_access(*task, *kernel, price.weights).cycles_in(problem.constants);
    return price;
  }
};

std::vector<MemberCost> member_costs(const Problem& problem, const Design& design, const CascadeRun& run,
                                     int members) {
  std::vector<MemberCost> costs(members);
  CacheLoad cascade = {.tasks = members};
  for (int member = 0; member < members; ++member) {
    const int slot = run.tracks[member].slot;
    const Task& task = problem.task(design, slot);
    if (task.receives_input()) continue;
    costs[member] = {&task, &task.kernels[design[slot].kernel], adjacent_input_rows(problem, design, slot),
                     design[slot].copies_weights};
    cascade.weights_bytes += costs[member].kernel->weights.size_bytes();
  }
  for (MemberCost& cost : costs) cost.cascade = cascade;
  return costs;
}

std::vector<int64_t> call_cycles(const Problem& problem, const Design& design, const CascadeRun& run,
                                 int members) {
  std::vector<MemberCost> costs = member_costs(problem, design, run, members);
  std::vector<int64_t> cycles;
  cycles.reserve(run.calls.size());
  for (const CascadeRun::Call& call : run.calls) {
    cycles.push_back(costs[call.member].next_call(problem, call.rows.size()).cycles);
    cycles.back() += costs[call.member].weights_cycles;
  }
  return cycles;
}

}  // namespace

std::vector<CallCost> call_costs(const Problem& problem, const Design& design, const CascadeRun& run,
                                 int members) {
  std::vector<MemberCost> costs = member_costs(problem, design, run, members);
  std::vector<CallCost> calls;
  calls.reserve(run.calls.size());
  for (const CascadeRun::Call& call : run.calls)
    calls.push_back(costs[call.member].next_call(problem, call.rows.size()));
  return calls;
}

void add_live_changes(const Problem& problem, const CascadeRun& run, int index, int members,
                      std::vector<int64_t>& change_bytes) {
  const CascadeRun::Track& track = run.tracks[index];
  const int64_t row_bytes = problem.value(track.slot).row_bytes;
  for (int64_t band = 0, count = track.banding.count(); band < count; ++band) {
    const CascadeRun::Life& life = run.lives[track.first_life + band];
    if (index < members && life.born < 0) continue;
    const int64_t bytes = track.banding.rows_of(band).size() * row_bytes;
    change_bytes[std::max(life.born, 0) + (life.overwrites >= 0 ? 1 : 0)] += bytes;
    change_bytes[track.kept ? run.calls.size() : life.last + 1] -= bytes;
  }
}

CascadeRun run_cascade(const Problem& problem, const Design& design, const Chain& chain, Range positions) {
  return Runner(problem, design, chain, positions).run();
}

CascadeCost cost_of(const Problem& problem, const Design& design, const CascadeRun& run, int members) {
  CascadeCost cost{.member_peaks_bytes = std::vector<int64_t>(members)};
  const int call_count = static_cast<int>(run.calls.size());
  std::vector<int64_t> change_bytes(call_count + 1);
  for (int index = 0; index < std::ssize(run.tracks); ++index) {
    const CascadeRun::Track& track = run.tracks[index];
    if (!problem.section.slots[track.slot].in_arena) continue;
    if (index >= members) cost.received_bytes += problem.arena_bytes(track.slot);
    add_live_changes(problem, run, index, members, change_bytes);
  }

  const ethos::Npu* npu = problem.program.npu.get();
  std::vector<MemberCost> costs = member_costs(problem, design, run, members);
  for (int now = 0; now < call_count; ++now) {
    Range& calls = costs[run.calls[now].member].calls;
    calls = hull(calls, {now, now + 1});
  }
  for (int member = 0; member < members; ++member) {
    const int slot = run.tracks[member].slot;
    const Task& task = problem.task(design, slot);
    const int64_t copied_bytes =
        costs[member].copies_weights ? costs[member].kernel->weights.size_bytes() : 0;
    change_bytes[costs[member].calls.first] += task.state_bytes + copied_bytes;
    change_bytes[costs[member].calls.end] -= task.state_bytes + copied_bytes;
    if (copied_bytes > 0) cost.cycles += ethos::transfer_cycles(npu->constants, npu->sram, copied_bytes);
  }

  int64_t live_bytes = 0;
  bool was_on_npu = true;
  for (int now = 0; now < call_count; ++now) {
    const CascadeRun::Call& call = run.calls[now];
    MemberCost& member = costs[call.member];
    live_bytes += change_bytes[now];
    int64_t& peak_bytes = cost.member_peaks_bytes[call.member];
    peak_bytes = std::max(peak_bytes, live_bytes + (member.kernel ? member.kernel->scratch_bytes : 0));
    cost.peak_bytes = std::max(cost.peak_bytes, peak_bytes);
    cost.cycles += member.next_call(problem, call.rows.size()).cycles;
    cost.cycles += member.weights_cycles + problem.step_flash_cycles;
    const bool is_on_npu = member.kernel && member.kernel->routine;
    if (npu && std::exchange(was_on_npu, is_on_npu) && !is_on_npu) cost.cycles += npu->call_cycles;
  }
  return cost;
}

}  // namespace snugc
