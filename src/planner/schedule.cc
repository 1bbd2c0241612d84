#include "planner/schedule.h"

#include "base/error.h"

namespace snugc {
namespace {

class Scheduler {
 public:
  Scheduler(const Program& program, const Homes& homes)
      : program_(program),
        homes_(homes),
        plan_{.memories = homes.memories,
              .storage = IdVector<ValueId, std::optional<Storage>>(program.values.size()),
              .bindings = IdVector<TaskId, std::optional<Binding>>(program.tasks.size())},
        band_buffers_(program.values.size()) {}

  void add_cascade(const Problem& problem, const Design& design, const Chain& chain, Range positions) {
    const CascadeRun run = run_cascade(problem, design, chain, positions);
    const int members = static_cast<int>(positions.size());
    Cascade cascade;
    for (int member = 0; member < members; ++member) {
      const int slot = run.tracks[member].slot;
      cascade.tasks.push_back(problem.maker(design, slot).task);
      plan_.bindings[cascade.tasks.back()] = Binding{design[slot].kernel};
    }
    add_bands(problem, run);
    const std::vector<Range> times = add_steps(cascade, run, call_costs(problem, design, run, members));
    for (int member = 0; member < members; ++member) {
      if (design[run.tracks[member].slot].copies_weights && !times[member].empty())
        add_copy(cascade.tasks[member], times[member]);
    }
    plan_.cascades.push_back(std::move(cascade));
  }

  Plan finish() && {
    for (const std::vector<Port>* ports : {&program_.inputs, &program_.outputs}) {
      for (const Port& port : *ports) open_if_untouched(port.value);
    }
    for (const ProgramState& state : program_.states) open_if_untouched(state.before);
    for (Buffer& buffer : plan_.buffers) {
      if (buffer.kind == Buffer::Kind::rows && homes_.values[buffer.value].outlives_run)
        buffer.times.end = now_ + 1;
    }
    return std::move(plan_);
  }

 private:
  bool is_allocated(ValueId id) const {
    return homes_.memories[homes_.values[id].memory].kind == Memory::Kind::arena;
  }

  // Bands that are given exist from the start; the others get their buffer when they are written.
  void open(ValueId id, const Banding& banding) {
    plan_.storage[id] = Storage{homes_.values[id].memory, banding};
    band_buffers_[id].assign(banding.count(), -1);
    if (!program_.values[id].makers.empty() || !is_allocated(id)) return;
    for (int64_t band = 0; band < banding.count(); ++band) add_band(id, band, 0);
  }

  void open_if_untouched(ValueId id) {
    const int64_t rows = program_.values[id].rows;
    if (!plan_.storage[id]) open(id, {rows, rows});
  }

  void add_band(ValueId id, int64_t band, int64_t time) {
    const Range rows = plan_.storage[id].value().banding.rows_of(band);
    band_buffers_[id][band] = static_cast<int>(plan_.buffers.size());
    plan_.buffers.push_back({.value = id,
                             .rows = rows,
                             .bytes = rows.size() * program_.values[id].row_bytes,
                             .times = {time, time + 1},
                             .memory = homes_.values[id].memory});
  }

  void add_bands(const Problem& problem, const CascadeRun& run) {
    std::vector<int> buffer_of(run.lives.size(), -1);
    for (const CascadeRun::Track& track : run.tracks) {
      const ValueId id = problem.section.slots[track.slot].value;
      if (!plan_.storage[id]) open(id, track.banding);
      if (!is_allocated(id)) continue;
      invariant(plan_.storage[id].value().banding.band_rows == track.banding.band_rows,
                "cascades agree on a value's bands");
      for (int64_t band = 0; band < track.banding.count(); ++band) {
        const CascadeRun::Life& life = run.lives[track.first_life + band];
        if (life.born >= 0) add_band(id, band, now_ + life.born);
        if (life.last < 0) continue;
        buffer_of[track.first_life + band] = band_buffers_[id][band];
        plan_.buffers.at(band_buffers_[id][band]).times.end = now_ + life.last + 1;
      }
    }
    for (size_t index = 0; index < run.lives.size(); ++index) {
      if (run.lives[index].overwrites < 0) continue;
      Buffer& buffer = plan_.buffers[buffer_of[index]];
      buffer.overwrites = buffer_of[run.lives[index].overwrites];
      plan_.buffers[*buffer.overwrites].times.end = buffer.times.first;
    }
  }

  void add_copy(TaskId task, Range times) {
    plan_.bindings[task].value().copy = static_cast<int>(plan_.copies.size());
    plan_.copies.push_back({task, times.first - 1, times.first - 1});
    plan_.buffers.push_back({Buffer::Kind::weights,
                             program_.tasks[task].output,
                             {},
                             kernel_of(program_, plan_, task)->weights.size_bytes(),
                             times});
  }

  // Returns the times of each task.
  std::vector<Range> add_steps(Cascade& cascade, const CascadeRun& run, const std::vector<CallCost>& costs) {
    std::vector<Range> times(cascade.tasks.size());
    for (const CascadeRun::Call& call : run.calls) {
      const TaskId task = cascade.tasks[call.member];
      const Kernel* kernel = kernel_of(program_, plan_, task);
      const CallCost& cost = costs[cascade.steps.size()];
      cascade.steps.push_back({kernel ? Step::Action::compute : Step::Action::read_rows, task, call.rows, 0,
                               cost.cycles, cost.weights});
      if (kernel && kernel->scratch_bytes > 0) {
        plan_.buffers.push_back({Buffer::Kind::scratch,
                                 program_.tasks[task].output,
                                 call.rows,
                                 kernel->scratch_bytes,
                                 {now_, now_ + 1}});
      }
      times[call.member] = hull(times[call.member], {now_, now_ + 1});
      ++now_;
    }
    for (size_t member = 0; member < times.size(); ++member) {
      const Task& task = program_.tasks[cascade.tasks[member]];
      if (task.state_bytes == 0 || times[member].empty()) continue;
      plan_.buffers.push_back({Buffer::Kind::state, task.output, {}, task.state_bytes, times[member]});
    }
    return times;
  }

  const Program& program_;
  const Homes& homes_;
  Plan plan_;
  IdVector<ValueId, std::vector<int>> band_buffers_;
  int64_t now_ = 1;
};

}  // namespace

Plan schedule(const Program& program, const Homes& homes, const Search& search, const Candidate& candidate) {
  Scheduler scheduler(program, homes);
  for (size_t index = 0; index < candidate.designs.size(); ++index) {
    const Problem& problem = search.sections()[index].problem();
    const Chain chain = chain_of(problem, candidate.designs[index]);
    for (const Range positions : chain.cascades) {
      scheduler.add_cascade(problem, candidate.designs[index], chain, positions);
    }
  }
  return std::move(scheduler).finish();
}

}  // namespace snugc
