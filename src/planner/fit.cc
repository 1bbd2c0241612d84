#include "planner/fit.h"

#include <algorithm>
#include <limits>

#include "plan/traffic.h"
#include "planner/cascade.h"

namespace snugc {
namespace {

constexpr int64_t most_cascade_tasks = 24;
constexpr int64_t single_rows = int64_t{1} << 32;  // as a number of rounds
constexpr int64_t round_counts[] = {1, 2, 3, 4, 7, 14, 28};
constexpr int64_t never = std::numeric_limits<int64_t>::max();

}  // namespace

Fitter::Fitter(const Problem& problem, const Homes& homes, Design base, bool has_dma, bool cascades)
    : problem_(problem),
      near_(homes.memories[arena_memory].spec),
      constants_(homes.memories[constant_memory].spec),
      has_dma_(has_dma),
      cascades_(cascades),
      base_(std::move(base)),
      chain_(chain_of(problem, base_)),
      position_(base_.size(), -1) {
  for (const MemoryId id : homes.memories.ids()) {
    if (!far_ && id != arena_memory && homes.memories[id].kind == Memory::Kind::arena)
      far_ = &homes.memories[id].spec;
  }
  for (int at = 0; at < chain_.size(); ++at) position_[chain_.slots[at]] = at;
}

bool Fitter::is_near(int slot, int64_t place, int nearness) const {
  return nearness == everything || (nearness == latest && position_[slot] == place - 1);
}

void Fitter::apply(Design& design, Range positions, Shape shape) const {
  for (int64_t at = positions.first; at < positions.end; ++at) {
    const int slot = chain_.slots[at];
    const Task& task = problem_.task(design, slot);
    Choice& choice = design[slot];
    choice.starts_cascade = at == positions.first;
    if (task.receives_input()) continue;
    if (!problem_.section.slots[slot].shared)
      choice.band_rows = allowed_band_rows(problem_, slot, choice.maker,
                                           ceil_div(problem_.program.rows_of(task), shape.rounds));
    const auto cycles = [&](const Kernel& kernel) {
      return problem_.program.cycles_of(kernel, {choice.band_rows, choice.band_rows});
    };
    choice.kernel =
        shape.lean || task.kernels.size() == 1
            ? 0
            : static_cast<int>(std::ranges::min_element(task.kernels, {}, cycles) - task.kernels.begin());
  }
}

Fitter::Variant Fitter::measure(Range positions, Shape shape) const {
  // What it is given comes in bands as tall as its own.
  Design design = base_;
  apply(design, positions, shape);
  for (int64_t at = positions.first; at < positions.end; ++at) {
    for (const int input : problem_.maker(design, chain_.slots[at]).inputs) {
      if (position_[input] >= 0 && position_[input] < positions.first)
        design[input].band_rows = allowed_band_rows(problem_, input, design[input].maker,
                                                    ceil_div(problem_.value(input).rows, shape.rounds));
    }
  }
  const CascadeRun run = run_cascade(problem_, design, chain_, positions);
  const int members = static_cast<int>(positions.size());

  // The values that cross an end are counted apart, for each nearness. The others are near.
  std::vector<int64_t> inner_bytes(run.calls.size() + 1);
  std::map<int, int64_t> far_cycles;  // by slot: what its accesses cost beyond those to near memory
  std::map<int, std::vector<int64_t>> crossing_bytes;
  int64_t received_bytes = 0;
  for (int index = 0; index < std::ssize(run.tracks); ++index) {
    const int slot = run.tracks[index].slot;
    if (!problem_.section.slots[slot].in_arena) continue;
    if (index >= members) received_bytes += problem_.arena_bytes(slot);
    const bool crosses = index >= members || run.tracks[index].kept;
    if (crosses) crossing_bytes[slot].resize(inner_bytes.size());
    add_live_changes(problem_, run, index, members, crosses ? crossing_bytes[slot] : inner_bytes);
  }

  int64_t cycles = 0;
  std::vector<int64_t> saved(members);  // by a copy of its weights
  const std::vector<CallCost> costs = call_costs(problem_, design, run, members);
  for (size_t now = 0; now < run.calls.size(); ++now) {
    const auto& [member, rows] = run.calls[now];
    const int slot = run.tracks[member].slot;
    const Task& task = problem_.task(design, slot);
    cycles += costs[now].cycles;
    const Kernel* kernel = task.receives_input() ? nullptr : &task.kernels[design[slot].kernel];
    // Scratch, state and sums that are read back are taken to be near, and to cost nothing.
    for (const Access& access : accesses_of(problem_.program, task, kernel, rows, costs[now].weights)) {
      if (access.kind == Buffer::Kind::weights) {
        cycles += access.cycles_in(constants_);
        saved[member] += saved_cycles(constants_, near_, access);
      }
      if (access.kind != Buffer::Kind::rows || (!access.input && !access.writes)) continue;
      const int touched = access.input ? problem_.maker(design, slot).inputs[*access.input] : slot;
      cycles += access.cycles_in(near_);
      if (far_ && crossing_bytes.contains(touched))
        far_cycles[touched] += access.cycles_in(*far_) - access.cycles_in(near_);
    }
    const int64_t scratch_bytes = kernel ? kernel->scratch_bytes : 0;
    inner_bytes[now] += scratch_bytes;
    inner_bytes[now + 1] -= scratch_bytes;
  }

  Variant variant{shape};
  for (int member = 0; member < members; ++member) {
    const Task& task = problem_.task(design, run.tracks[member].slot);
    if (task.receives_input()) continue;
    inner_bytes[0] += task.state_bytes;
    const int64_t bytes = task.kernels[design[run.tracks[member].slot].kernel].weights.size_bytes();
    const int64_t gain_cycles = buffering_gain_cycles(constants_, near_, bytes, saved[member], has_dma_);
    if (gain_cycles > 0) variant.weights.push_back({bytes, gain_cycles});
  }
  std::ranges::stable_sort(variant.weights, {},
                           [](const Weights& weights) { return -weights.gain_cycles / weights.bytes; });

  for (int before = far_ ? nothing : everything; before < nearnesses; ++before) {
    for (int after = far_ ? nothing : everything; after < nearnesses; ++after) {
      std::vector<int64_t> changes_bytes = inner_bytes;
      variant.cycles[before][after] = cycles;
      for (const auto& [slot, own_bytes] : crossing_bytes) {
        if (position_[slot] < positions.first ? is_near(slot, positions.first, before)
                                              : is_near(slot, positions.end, after)) {
          std::ranges::transform(changes_bytes, own_bytes, changes_bytes.begin(), std::plus());
        } else {
          variant.cycles[before][after] += far_cycles[slot];
        }
      }
      int64_t live_bytes = before == everything ? chain_.crossing_bytes[positions.first] - received_bytes : 0;
      for (const int64_t change_bytes : changes_bytes)
        variant.peak_bytes[before][after] =
            std::max(variant.peak_bytes[before][after], live_bytes += change_bytes);
    }
  }
  return variant;
}

const std::vector<Fitter::Variant>& Fitter::variants(Range positions) {
  const auto [entry, is_new] = variants_.try_emplace({positions.first, positions.end});
  if (!is_new) return entry->second;
  int64_t most_rows = 1;
  for (int64_t at = positions.first; at < positions.end; ++at)
    most_rows = std::max(most_rows, problem_.program.rows_of(problem_.task(base_, chain_.slots[at])));
  for (const int64_t rounds : round_counts) {
    if (rounds == 1 || (cascades_ && rounds < most_rows))
      entry->second.push_back(measure(positions, {rounds}));
  }
  if (cascades_ && most_rows > 1) entry->second.push_back(measure(positions, {single_rows}));
  entry->second.push_back(measure(positions, {cascades_ ? single_rows : 1, true}));
  return entry->second;
}

std::optional<Fit> Fitter::within(int64_t cap_bytes) {
  struct Arrival {
    int64_t cycles = never;
    int from_place = 0;
    int from_nearness = 0;
    Shape shape;
  };
  const int least = far_ ? nothing : everything;
  std::vector<std::array<Arrival, nearnesses>> arrivals(chain_.size() + 1);
  for (int nearness = least; nearness < nearnesses; ++nearness) arrivals[0][nearness].cycles = 0;
  for (int first = 0; first < chain_.size(); ++first) {
    if (std::ranges::min(arrivals[first], {}, &Arrival::cycles).cycles == never) continue;
    const int64_t last_end = std::min<int64_t>(first + (cascades_ ? most_cascade_tasks : 1), chain_.size());
    for (int end = first + 1; end <= last_end; ++end) {
      for (const Variant& variant : variants({first, end})) {
        for (int ends = 0; ends < nearnesses * nearnesses; ++ends) {
          const int before = ends / nearnesses, after = ends % nearnesses;
          int64_t room_bytes = cap_bytes - variant.peak_bytes[before][after];
          // A task alone can always run, with its scratch in far memory.
          const bool is_last_resort = far_ && ends == 0 && end == first + 1 && variant.shape.lean;
          if (after < least || arrivals[first][before].cycles == never || (room_bytes < 0 && !is_last_resort))
            continue;
          int64_t cycles = arrivals[first][before].cycles + variant.cycles[before][after];
          for (const Weights& weights : variant.weights) {
            if (weights.bytes > room_bytes) continue;
            room_bytes -= weights.bytes;
            cycles -= weights.gain_cycles;
          }
          if (cycles < arrivals[end][after].cycles)
            arrivals[end][after] = {cycles, first, before, variant.shape};
        }
      }
      if (far_ && variants({first, end}).back().peak_bytes[nothing][nothing] > cap_bytes) break;
    }
  }

  int nearness = static_cast<int>(std::ranges::min_element(arrivals.back(), {}, &Arrival::cycles) -
                                  arrivals.back().begin());
  if (arrivals.back()[nearness].cycles == never) return std::nullopt;
  Fit fit{base_};
  for (Choice& choice : fit.design) choice.starts_cascade = false;
  for (int place = chain_.size();;) {
    for (int slot = 0; slot < std::ssize(base_); ++slot) {
      if (position_[slot] < place && chain_.last_reader[slot] >= place && !is_near(slot, place, nearness))
        fit.far.push_back(problem_.section.slots[slot].value);
    }
    if (place == 0) return fit;
    const Arrival& arrival = arrivals[place][nearness];
    apply(fit.design, {arrival.from_place, place}, arrival.shape);
    place = arrival.from_place;
    nearness = arrival.from_nearness;
  }
}

}  // namespace snugc
