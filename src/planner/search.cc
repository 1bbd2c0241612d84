#include "planner/search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <random>

#include "plan/periods.h"
#include "planner/cuts.h"
#include "planner/grow.h"
#include "planner/shrink.h"

namespace snugc {
namespace {

// One for each of two threads. Prices are the same whoever finds them, and so is the result.
using Lanes = std::array<std::shared_ptr<CascadeCosts>, 2>;

Estimator leanest_order(const Program& program, std::vector<Section> orders, const PlanOptions& options,
                        const MemorySpec& constants, const Lanes& lanes) {
  // An NPU would need an output and its input in the same bands and the same layout.
  const bool in_place = options.cascades && options.in_place && !program.npu;
  std::vector<Estimator> estimators;
  estimators.reserve(orders.size());
  for (Section& order : orders) {
    estimators.emplace_back(Problem{program, std::move(order), in_place, constants, options.free_tiles,
                                    std::llround(options.flash_byte_cycles * step_table_bytes)},
                            lanes.at(estimators.size() % lanes.size()));
  }
  if (estimators.size() == 1) return std::move(estimators[0]);
  std::vector<int64_t> peaks_bytes(estimators.size());
  const auto measure = [&](size_t lane) {
    for (size_t index = lane; index < estimators.size(); index += lanes.size()) {
      Estimator& estimator = estimators[index];
      peaks_bytes[index] =
          estimator.estimate(cut_into_cascades(estimator, plain_design(estimator.problem(), 1))).peak_bytes;
    }
  };
  std::future<void> second_lane = std::async(std::launch::async, measure, 1);
  measure(0);
  second_lane.get();
  return std::move(estimators[std::ranges::min_element(peaks_bytes) - peaks_bytes.begin()]);
}

// The first rungs leave the allocator slack everywhere but at the peak. Above the least peak they
// start close together, since that is where a little memory buys the most.
int64_t rung_bytes(int64_t least_bytes, int rung) {
  constexpr int first_percents[] = {75, 90, 96, 100};
  if (rung < std::ssize(first_percents)) return least_bytes * first_percents[rung] / 100;
  int64_t bytes = least_bytes;
  for (int step = 0; step <= rung - std::ssize(first_percents); ++step)
    bytes += bytes * std::max(3, step / 4) / 200 + 1;
  return bytes;
}

}  // namespace

Search::Search(const Program& program, const Homes& homes, const PlanOptions& options)
    : cascades_(options.cascades) {
  const Lanes lanes = {std::make_shared<CascadeCosts>(), std::make_shared<CascadeCosts>()};
  for (std::vector<Section>& orders :
       split_into_sections(program, homes, options.cascades && options.reorder)) {
    sections_.push_back(
        leanest_order(program, std::move(orders), options, homes.memories[constant_memory].spec, lanes));
  }
}

Candidate Search::priced(std::vector<Design> designs) {
  Candidate candidate{std::move(designs)};
  for (size_t index = 0; index < sections_.size(); ++index) {
    const Estimate estimate = sections_[index].estimate(candidate.designs[index]);
    candidate.peak_bytes = std::max(candidate.peak_bytes, estimate.peak_bytes);
    candidate.cycles += estimate.cycles;
  }
  return candidate;
}

Candidate Search::uniform(int64_t band_rows, bool cascades) {
  std::vector<Design> designs;
  for (Estimator& section : sections_) {
    const Design design = plain_design(section.problem(), band_rows);
    designs.push_back(cascades ? cut_into_cascades(section, design) : design);
  }
  return priced(std::move(designs));
}

Candidate Search::random(uint64_t seed) {
  std::mt19937_64 generator(seed);
  const auto below = [&](size_t end) { return static_cast<int>(generator() % std::max<size_t>(end, 1)); };
  std::vector<Design> designs;
  for (const Estimator& section : sections_) {
    const Problem& problem = section.problem();
    Design& design = designs.emplace_back(plain_design(problem, 1));
    for (int slot = 0; slot < std::ssize(design); ++slot) {
      if (problem.section.slots[slot].makers.empty() || problem.section.slots[slot].shared) continue;
      Choice& choice = design[slot];
      choice.maker = below(problem.section.slots[slot].makers.size());
      choice.kernel = below(problem.task(design, slot).kernels.size());
      choice.band_rows = allowed_band_rows(problem, slot, choice.maker, 1 + below(1 + below(8)));
      choice.starts_cascade = below(4) == 0;
      const Task& task = problem.task(design, slot);
      choice.copies_weights = task.runs_on_npu() && !task.kernels[0].weights.empty() && below(3) == 0;
    }
  }
  return priced(std::move(designs));
}

std::vector<Candidate> Search::descend(Candidate first, bool recomputes) {
  std::vector<Candidate> descent = {std::move(first)};
  while (cascades_) {
    const int64_t peak_bytes = descent.back().peak_bytes;
    const int64_t cap_bytes = peak_bytes * 96 / 100;
    std::vector<Design> designs = descent.back().designs;
    for (size_t index = 0; index < sections_.size(); ++index) {
      designs[index] = shrink(sections_[index], std::move(designs[index]), cap_bytes, recomputes);
    }
    Candidate leaner = priced(std::move(designs));
    if (leaner.peak_bytes >= peak_bytes) break;
    descent.push_back(std::move(leaner));
    if (descent.back().peak_bytes > cap_bytes) break;
  }
  return descent;
}

Candidate Search::pressed(const Candidate& leanest) {
  constexpr int64_t cap_percent = 88;
  std::vector<Design> designs = leanest.designs;
  for (size_t index = 0; index < sections_.size(); ++index)
    designs[index] =
        press(sections_[index], std::move(designs[index]), leanest.peak_bytes * cap_percent / 100);
  return priced(std::move(designs));
}

std::vector<Candidate> Search::climb(const std::vector<Candidate>& descent, int64_t limit_bytes) {
  std::vector<Growth> growths;
  for (const Design& design : descent.back().designs) growths.push_back({design});
  std::vector<Candidate> rungs;
  auto restart = descent.rbegin();
  for (int rung = 0;; ++rung) {
    const int64_t cap_bytes = rung_bytes(descent.back().peak_bytes, rung);
    if (cap_bytes > limit_bytes && rung > 0) break;
    // Growth keeps its cuts, so each point of the descent, with cuts of its own, competes once it fits.
    const auto previous = restart;
    while (std::next(restart) != descent.rend() && std::next(restart)->peak_bytes <= cap_bytes) ++restart;
    // Once grown to the cap it may not allocate within it, so it is also offered as it is.
    if (restart != previous) rungs.push_back(*restart);

    std::vector<Design> designs;
    for (size_t index = 0; index < sections_.size(); ++index) {
      Estimator& section = sections_[index];
      Growth& growth = growths[index];
      if (!growth.finished) growth = grow(section, std::move(growth), cap_bytes, !cascades_);
      if (restart != previous && restart->designs[index] != previous->designs[index]) {
        Growth rival = grow(section, {restart->designs[index]}, cap_bytes, !cascades_);
        if (section.estimate(rival.design).cycles < section.estimate(growth.design).cycles)
          growth = std::move(rival);
      }
      designs.push_back(growth.design);
    }
    if (rungs.empty() || designs != rungs.back().designs) rungs.push_back(priced(std::move(designs)));
    if (std::next(restart) == descent.rend() && std::ranges::all_of(growths, &Growth::finished)) break;
  }
  return rungs;
}

}  // namespace snugc
