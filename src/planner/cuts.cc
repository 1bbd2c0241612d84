// The places between tasks are the nodes of a graph, and every possible cascade is an edge. Running
// a cascade is costly, but the bytes alive at its two ends bound its peak from below. So an edge is
// queued under that bound, and is run only if it reaches the front.
#include "planner/cuts.h"

#include <algorithm>
#include <limits>
#include <queue>
#include <tuple>

namespace snugc {
namespace {

struct Path {
  std::vector<int> starts;
  double cost = 0;
};

// A place is wide if one nearby has fewer bytes alive, by more than the rows that the tasks between them
// keep. A cascade may as well end there. So in a long chain, only one task at a time goes to or from a wide
// place.
std::vector<bool> wide_places(const Problem& problem, const Design& design, const Chain& chain) {
  constexpr int least_tasks = 48, nearby = 2;
  std::vector<bool> is_wide(chain.size() + 1);
  if (chain.size() < least_tasks) return is_wide;
  std::vector<int64_t> kept_bytes = {0};  // by all tasks before each place
  for (const int slot : chain.slots) {
    const Task& task = problem.task(design, slot);
    const int64_t row = problem.program.rows_of(task) / 2;
    int64_t bytes = task.state_bytes;
    for (const Operand& input : task.inputs)
      bytes += (input.reach({row, row + 1}).size() - 1) * input.row_bytes;
    kept_bytes.push_back(kept_bytes.back() + std::max<int64_t>(bytes, 0));
  }
  const std::vector<int64_t>& crossing = chain.crossing_bytes;
  for (int place = 1; place < chain.size(); ++place) {
    for (int other = std::max(place - nearby, 0); other <= std::min(place + nearby, chain.size()); ++other) {
      const int64_t bytes = crossing[other] + 2 * std::abs(kept_bytes[other] - kept_bytes[place]);
      if (std::pair(bytes, -other) < std::pair(crossing[place], -place)) is_wide[place] = true;
    }
  }
  return is_wide;
}

// `extend` gives the cost of a path after a cascade of some tasks with some peak. No peak may pass
// `limit_bytes`.
template <typename Extend>
Path cheapest_path(Estimator& estimator, const Design& design, const Chain& chain, int64_t limit_bytes,
                   Extend extend) {
  struct Edge {
    double cost;
    int first, end;
    bool measured;
    // Ties go to the edge that gets furthest, which ends the search soonest.
    bool operator<(const Edge& other) const {
      return std::tie(other.cost, end, measured, other.first) <
             std::tie(cost, other.end, other.measured, first);
    }
  };
  const std::vector<int64_t>& crossing = chain.crossing_bytes;
  std::vector<bool> is_wide = wide_places(estimator.problem(), design, chain);
  for (const Range cascade : chain.cascades) {
    if (cascade.size() > 1) is_wide[cascade.first] = is_wide[cascade.end] = false;
  }
  std::vector<double> costs(chain.size() + 1, std::numeric_limits<double>::infinity());
  std::vector<int> previous(chain.size() + 1, -1);
  std::priority_queue<Edge> queue;
  queue.push({0, 0, 0, true});
  while (previous[chain.size()] < 0) {
    const Edge edge = queue.top();
    queue.pop();
    if (previous[edge.end] >= 0 || edge.cost > costs[edge.end]) continue;
    if (!edge.measured) {
      const int64_t peak_bytes = estimator.cascade(design, chain, {edge.first, edge.end}).peak_bytes();
      const double cost = extend(costs[edge.first], edge.end - edge.first, peak_bytes);
      if (peak_bytes > limit_bytes || cost >= costs[edge.end]) continue;
      costs[edge.end] = cost;
      queue.push({cost, edge.first, edge.end, true});
      continue;
    }
    costs[edge.end] = edge.cost;
    previous[edge.end] = edge.first;
    for (int end = edge.end + 1; end <= chain.size(); ++end) {
      if (previous[end] >= 0 || (crossing[end] > limit_bytes && end < chain.size())) continue;
      if (end > edge.end + 1 && (is_wide[edge.end] || is_wide[end])) continue;
      queue.push({extend(edge.cost, end - edge.end, std::max(crossing[edge.end], crossing[end])), edge.end,
                  end, false});
    }
  }
  Path path{.cost = costs[chain.size()]};
  for (int at = chain.size(); at > 0; at = previous[at]) path.starts.push_back(previous[at]);
  return path;
}

}  // namespace

Design cut_into_cascades(Estimator& estimator, Design design) {
  const Chain chain = chain_of(estimator.problem(), design);
  // Rows that nothing reads are dropped on entry, so a cascade's peak can be below what crosses its start.
  int64_t limit_bytes = estimator.estimate(design).peak_bytes;
  for (const Range cascade : chain.cascades)
    limit_bytes = std::max(limit_bytes, chain.crossing_bytes[cascade.first]);

  // Peaks below the floor all tie, which spares running the many cascades that could only lower them.
  const int64_t floor_bytes = estimator.problem().section.floor_bytes;
  Path path = cheapest_path(estimator, design, chain, limit_bytes,
                            [=](double cost, int /*tasks*/, int64_t peak_bytes) {
                              return std::max(cost, static_cast<double>(std::max(peak_bytes, floor_bytes)));
                            });
  const double least_peak = std::max(path.cost, 1.0);
  limit_bytes = static_cast<int64_t>(least_peak);
  for (const int start : path.starts) limit_bytes = std::max(limit_bytes, chain.crossing_bytes[start]);

  // The eighth power lets the highest cascades decide. Below half the peak, all are equally good. Below half
  // the floor, a task is best left alone, which makes every later trial of it quick.
  path =
      cheapest_path(estimator, design, chain, limit_bytes, [=](double cost, int tasks, int64_t peak_bytes) {
        if (tasks == 1 && peak_bytes <= floor_bytes / 2) return cost;
        double share = std::max(static_cast<double>(peak_bytes) / least_peak, 0.5);
        for (int squarings = 0; squarings < 3; ++squarings) share *= share;
        return cost + share;
      });
  for (Choice& choice : design) choice.starts_cascade = false;
  for (const int start : path.starts) design[chain.slots[start]].starts_cascade = true;
  return design;
}

}  // namespace snugc
