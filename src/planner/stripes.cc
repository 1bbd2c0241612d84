#include "planner/stripes.h"

#include <algorithm>

#include "ethos/blocks.h"
#include "planner/cuts.h"
#include "planner/shortlist.h"

namespace snugc {
namespace {

constexpr int64_t most_cascade_tasks = 40;
constexpr int64_t round_counts[] = {2, 3, 4, 6, 8, 12, 16, 24, 48};
constexpr int64_t short_heights[] = {4, 2, 1};

// Commands have no loops, so each step takes about 100 bytes of flash. It must save this much to be worth
// them.
constexpr int64_t flash_cycles = 60;

// Refining seldom saves more than the rest.
constexpr int64_t hoped_percent = 92;
constexpr int64_t exploring_rows = 12'000'000;
constexpr int64_t most_refining_rows = 4'000'000;  // for one cascade, once
constexpr int64_t exploring_trials = 60;
constexpr int64_t final_trials = 500;

}  // namespace

Striper::Striper(Estimator& estimator, Design base, bool cascades)
    : estimator_(estimator),
      problem_(estimator.problem()),
      cascades_(cascades),
      design_(std::move(base)),
      chain_(chain_of(problem_, design_)),
      limits_(problem_.program.values.size()) {}

const Task& Striper::task_at(int64_t position) const {
  return problem_.task(design_, chain_.slots[position]);
}

// Were all its steps whole.
int64_t Striper::task_cycles(int64_t position, const Choice& choice) const {
  const Task& task = task_at(position);
  const Kernel& kernel = task.kernels[choice.kernel];
  const ethos::Npu& npu = *problem_.program.npu;
  return problem_.program.cycles_of(kernel, {choice.band_rows, 1, choice.copies_weights}) *
             problem_.program.rows_of(task) / choice.band_rows +
         (choice.copies_weights ? ethos::transfer_cycles(npu.constants, npu.sram, kernel.weights.size_bytes())
                                : 0);
}

// With the fastest kernel for that height.
Choice Striper::settled(int64_t position, int64_t band_rows, bool copies_weights) const {
  const int slot = chain_.slots[position];
  const Task& task = task_at(position);
  Choice best = design_[slot];
  best.band_rows = allowed_band_rows(problem_, slot, best.maker, band_rows);
  best.copies_weights = copies_weights && task.runs_on_npu() && !task.kernels[0].weights.empty();
  for (Choice other = best; ++other.kernel < std::ssize(task.kernels);) {
    if (task_cycles(position, other) < task_cycles(position, best)) best = other;
  }
  return best;
}

// Of a step in the middle.
int64_t Striper::window_cycles(int64_t position, int64_t band_rows) const {
  const Task& task = task_at(position);
  const int64_t first = (problem_.program.rows_of(task) - band_rows) / 2;
  const auto price_of = [&](ValueId id, int64_t rows) {
    const auto bytes = static_cast<double>(rows * problem_.program.values[id].row_bytes);
    return limits_[id].window_price * bytes * bytes;
  };
  double cycles = price_of(task.output, ceil_div(band_rows, task.fold));
  for (const Operand& input : task.inputs) {
    if (limits_[input.value].window_price > 0)
      cycles +=
          price_of(input.value,
                   rows_read(input, problem_.program.values[input.value], {first, first + band_rows}).size());
  }
  return static_cast<int64_t>(std::min(cycles, 1e11));
}

Striper::Edge Striper::measured(Range positions, Choices choices) {
  const auto swap_in = [&] {
    for (int64_t at = positions.first; at < positions.end; ++at)
      std::swap(design_[chain_.slots[at]], choices[at - positions.first]);
  };
  swap_in();
  const CascadeEstimate estimate = estimator_.cascade(design_, chain_, positions);
  swap_in();
  int64_t cycles = estimate.cost->cycles;
  for (int64_t at = positions.first; at < positions.end; ++at) {
    spent_rows_ += problem_.value(chain_.slots[at]).rows + 8;
    const int64_t band_rows = choices[at - positions.first].band_rows;
    cycles += window_cycles(at, band_rows) +
              flash_cycles * ceil_div(problem_.program.rows_of(task_at(at)), band_rows);
  }
  return {std::move(choices), estimate.peak_bytes(), cycles};
}

Striper::Edge Striper::leanest(Range positions) {
  Choices choices;
  for (int64_t at = positions.first; at < positions.end; ++at) {
    Choice& choice = choices.emplace_back(settled(at, cascades_ ? 1 : unlimited, false));
    if (!task_at(at).runs_on_npu()) choice.kernel = 0;
  }
  return measured(positions, std::move(choices));
}

// Those that save the most for each byte first, as if all were alive at the peak.
Striper::Edge Striper::with_copies(Range positions, const Edge& edge, int64_t cap_bytes) {
  struct Offer {
    int64_t member, bytes, gain_cycles;
    Choice choice;
  };
  std::vector<Offer> offers;
  for (int64_t member = 0; member < positions.size(); ++member) {
    const int64_t at = positions.first + member;
    const Choice choice = settled(at, edge.choices[member].band_rows, true);
    if (!choice.copies_weights) continue;
    const int64_t gain_cycles = task_cycles(at, edge.choices[member]) - task_cycles(at, choice);
    if (gain_cycles > 0)
      offers.push_back(
          {member, task_at(at).kernels[choice.kernel].weights.size_bytes(), gain_cycles, choice});
  }
  std::ranges::stable_sort(offers, {},
                           [](const Offer& offer) { return -1000 * offer.gain_cycles / offer.bytes; });
  Edge result = edge;
  for (const Offer& offer : offers) {
    if (result.peak_bytes + offer.bytes > cap_bytes) continue;
    result.peak_bytes += offer.bytes;
    result.cycles -= offer.gain_cycles;
    result.choices[offer.member] = offer.choice;
  }
  return result;
}

// Every task takes the same number of steps, or has the same short height.
Striper::Edge Striper::best_shape(Range positions, int64_t cap_bytes) {
  Edge best = with_copies(positions, leanest(positions), cap_bytes);
  Choices previous;
  const auto consider = [&](int64_t rounds, int64_t least_rows) {
    Choices choices;
    for (int64_t at = positions.first; at < positions.end; ++at) {
      const int64_t rows = std::max(ceil_div(problem_.program.rows_of(task_at(at)), rounds), least_rows);
      choices.push_back(
          settled(at, rows > 1 ? round_up(rows, problem_.program.npu->micro_block().height) : 1, false));
    }
    if (choices == std::exchange(previous, choices)) return;
    const Edge edge = measured(positions, std::move(choices));
    if (edge.peak_bytes > cap_bytes) return;
    if (Edge copied = with_copies(positions, edge, cap_bytes); copied.cycles < best.cycles)
      best = std::move(copied);
  };
  consider(1, 1);
  if (!cascades_) return best;
  for (const int64_t rounds : round_counts) consider(rounds, 1);
  for (const int64_t rows : short_heights) consider(unlimited, rows);
  return best;
}

int64_t Striper::cap_of(Range positions) const {
  int64_t cap_bytes = unlimited;
  for (int64_t at = positions.first; at < positions.end; ++at)
    cap_bytes = std::min(cap_bytes, limits_[task_at(at).output].cap_bytes);
  return cap_bytes;
}

Striper::Edges Striper::all_edges() {
  Edges edges;
  std::vector<bool> is_reached(chain_.size() + 1);
  is_reached[0] = true;
  const auto add = [&](Range positions) {
    const int64_t cap_bytes = cap_of(positions);
    if (leanest(positions).peak_bytes > cap_bytes) return false;
    edges.emplace(std::pair(positions.first, positions.end), best_shape(positions, cap_bytes));
    is_reached[positions.end] = true;
    return true;
  };
  for (const Range positions : chain_of(problem_, design_).cascades) add(positions);
  for (int64_t first = 0; first < chain_.size(); ++first) {
    const int64_t last_end = std::min<int64_t>(first + (cascades_ ? most_cascade_tasks : 1), chain_.size());
    for (int64_t end = first + 1; end <= last_end && is_reached[first]; ++end) {
      const int64_t cap_bytes = cap_of({first, end});
      if (chain_.crossing_bytes[end] > cap_bytes) continue;
      // A cut where so little is alive costs next to nothing, so no cascade goes past it.
      if (add({first, end}) && chain_.crossing_bytes[end] <= cap_bytes / 5) break;
    }
  }
  return edges;
}

std::vector<Range> Striper::shortest_path(const Edges& edges, int64_t unrefined_percent) const {
  std::vector<int64_t> cycles(chain_.size() + 1, unlimited), previous(chain_.size() + 1, -1);
  cycles[0] = 0;
  for (const auto& [ends, edge] : edges) {
    const int64_t total =
        cycles[ends.first] + edge.cycles * (edge.is_refined ? 100 : unrefined_percent) / 100;
    // Of equal paths, the one with the shortest cascades.
    if (total > cycles[ends.second] || total >= unlimited) continue;
    cycles[ends.second] = total;
    previous[ends.second] = ends.first;
  }
  std::vector<Range> path;
  for (int64_t end = chain_.size(); previous[end] >= 0; end = previous[end])
    path.push_back({previous[end], end});
  return path;
}

// One task changes, or the heights of a few in a row do, or two changes pay for each other.
Striper::Choices Striper::neighbour(Range positions, Choices choices) {
  const auto below = [&](int64_t end) {
    return static_cast<int64_t>(generator_() % static_cast<uint64_t>(end));
  };
  for (int64_t changes = below(3) == 0 ? 2 : 1; changes > 0; --changes) {
    const int64_t first = below(positions.size()), move = below(10);
    const int64_t end =
        below(2) == 0 ? first + 1
                      : std::min(first + 2 + below(below(2) == 0 ? 3 : positions.size()), positions.size());
    if (move < 2) {
      const Task& task = task_at(positions.first + first);
      choices[first] =
          settled(positions.first + first, choices[first].band_rows, !choices[first].copies_weights);
      if (!task.runs_on_npu() && !task.receives_input())
        choices[first].kernel = static_cast<int>(below(std::ssize(task.kernels)));
      continue;
    }
    const int64_t model = std::clamp<int64_t>(below(2) == 0 ? first - 1 : end, 0, positions.size() - 1);
    const int64_t model_rows = problem_.program.rows_of(task_at(positions.first + model)),
                  step = 1 + below(2);
    for (int64_t member = first; member < end; ++member) {
      const int64_t rows = problem_.program.rows_of(task_at(positions.first + member)),
                    now = choices[member].band_rows;
      const int64_t rounds = ceil_div(rows, now);
      const int64_t heights[] = {now + step,
                                 now - step,
                                 now * 2,
                                 now / 2,
                                 ceil_div(rows, std::max<int64_t>(rounds - 1, 1)),
                                 ceil_div(rows, rounds + 1),
                                 choices[model].band_rows * rows / model_rows,
                                 choices[model].band_rows};
      choices[member] = settled(positions.first + member, heights[move - 2], choices[member].copies_weights);
    }
  }
  return choices;
}

// Takes any change that is not much worse, and ever less of that. Bytes above the cap count as cycles.
void Striper::refine(Range positions, Edge& edge, int64_t trials_per_task) {
  const int64_t cap_bytes = cap_of(positions);
  edge = measured(positions, edge.choices);
  const int64_t start_rows = spent_rows_;
  Edge current = measured(positions, edge.choices);
  const int64_t trials =
      std::min(positions.size() == 1 ? exploring_trials : trials_per_task * positions.size(),
               most_refining_rows / (spent_rows_ - start_rows));
  const double byte_cycles =
      2 * static_cast<double>(edge.cycles) / static_cast<double>(std::max<int64_t>(cap_bytes, 1));
  const auto cost_of = [&](const Edge& each) {
    return each.cycles + static_cast<int64_t>(byte_cycles * static_cast<double>(std::max<int64_t>(
                                                                each.peak_bytes - cap_bytes, 0)));
  };
  const int64_t first_slack_cycles = edge.cycles / (12 * positions.size() + 12);
  for (int64_t trial = 0; cascades_ && trial < trials; ++trial) {
    Choices choices = neighbour(positions, current.choices);
    if (choices == current.choices) continue;
    Edge next = measured(positions, std::move(choices));
    if (next.peak_bytes <= cap_bytes &&
        std::pair(next.cycles, next.peak_bytes) < std::pair(edge.cycles, edge.peak_bytes))
      edge = next;
    const int64_t left = trials - trial;
    if (cost_of(next) <= cost_of(current) + first_slack_cycles * left / trials * left / trials)
      current = std::move(next);
    if (trial % (trials / 4 + 1) == 0 && current.peak_bytes > cap_bytes) current = edge;
  }
  edge.is_refined = true;
}

int64_t Striper::least_peak_bytes() {
  if (cascades_) design_ = cut_into_cascades(estimator_, design_);
  int64_t peak_bytes = 0;
  for (const Range positions : chain_of(problem_, design_).cascades)
    peak_bytes = std::max(peak_bytes, leanest(positions).peak_bytes);
  return peak_bytes;
}

std::optional<Design> Striper::within(const StripeLimits& limits) {
  limits_ = limits;
  generator_.seed(1);
  Edges edges = all_edges();
  if (shortest_path(edges, 100).empty()) return std::nullopt;
  spent_rows_ = 0;
  for (bool has_refined = true; has_refined && spent_rows_ < exploring_rows;) {
    has_refined = false;
    for (const Range positions : shortest_path(edges, hoped_percent)) {
      Edge& edge = edges.at({positions.first, positions.end});
      if (edge.is_refined) continue;
      refine(positions, edge, exploring_trials);
      has_refined = true;
    }
  }
  Design design = design_;
  for (Choice& choice : design) choice.starts_cascade = false;
  for (const Range positions : shortest_path(edges, 100)) {
    Edge& edge = edges.at({positions.first, positions.end});
    refine(positions, edge, final_trials);
    for (int64_t at = positions.first; at < positions.end; ++at) {
      design[chain_.slots[at]] = edge.choices[at - positions.first];
      design[chain_.slots[at]].starts_cascade = at == positions.first;
    }
  }
  return design;
}

}  // namespace snugc
