#include "run/profile.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "ops/ops.h"
#include "report/table.h"

namespace snugc {
namespace {

constexpr int no_operator = -1;

struct Tally {
  int64_t steps = 0;
  int64_t time = 0;
  int64_t cycles = 0;
  int64_t estimate = 0;

  void add(const Tally& other) {
    steps += other.steps;
    time += other.time;
    cycles += other.cycles;
    estimate += other.estimate;
  }
};

// By operator and kernel, since an operator may take several tasks.
using Tallies = std::map<std::pair<int, std::string>, Tally>;

Tallies tallies_of(const Compilation& model, const std::vector<RunResult>& runs) {
  Tallies tallies;
  for (size_t index = 0; index < runs.front().profile.size(); ++index) {
    TaskCost cost = runs.front().profile[index];
    for (const RunResult& run : runs) cost.time = std::min(cost.time, run.profile[index].time);
    const Task& task = model.program.tasks[cost.task];
    const Kernel* kernel = kernel_of(model.program, model.plan, cost.task);
    const int op = task.nodes.empty() ? no_operator : principal_operator(model.module(), task);
    tallies[{op, kernel ? kernel->name : "read_row"}].add(
        {cost.steps, cost.time, cost.cycles, model.plan.bindings[cost.task].value().cycles});
  }
  return tallies;
}

double percent(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

using Cells = std::vector<std::string>;

enum class Unit { microseconds, instructions, instructions_and_cycles, cycles };

Cells headings(Unit unit) {
  if (unit == Unit::cycles) return {"steps", "cycles", "share", "estimate", "off by"};
  if (unit == Unit::instructions_and_cycles)
    return {"steps", "instructions", "cycles", "share", "estimate", "off by"};
  return {"steps", unit == Unit::instructions ? "instructions" : "microseconds", "share", "estimated share"};
}

// Without cycles, estimates are in another unit than times, so only their shares compare.
Cells figures(const Tally& tally, const Tally& total, Unit unit) {
  Cells cells = {with_commas(tally.steps)};
  if (unit != Unit::cycles) {
    cells.push_back(unit == Unit::microseconds ? fmt::format("{:.1f}", static_cast<double>(tally.time) / 1000)
                                               : with_commas(tally.time));
  }
  if (unit == Unit::cycles || unit == Unit::instructions_and_cycles) {
    cells.insert(cells.end(),
                 {with_commas(tally.cycles), fmt::format("{:.1f}%", percent(tally.cycles, total.cycles)),
                  with_commas(tally.estimate),
                  fmt::format("{:+.1f}%", percent(tally.estimate - tally.cycles, tally.cycles))});
  } else {
    cells.insert(cells.end(), {fmt::format("{:.1f}%", percent(tally.time, total.time)),
                               fmt::format("{:.1f}%", percent(tally.estimate, total.estimate))});
  }
  return cells;
}

std::string profile_table(const Compilation& model, const std::vector<RunResult>& runs, Unit unit) {
  const Tallies tallies = tallies_of(model, runs);
  Tally total;
  for (const auto& [key, tally] : tallies) total.add(tally);

  std::vector<Cells> rows;
  const auto add_row = [&](Cells cells, const Cells& numbers, std::string name) {
    cells.insert(cells.end(), numbers.begin(), numbers.end());
    cells.push_back(std::move(name));
    rows.push_back(std::move(cells));
  };
  add_row({"#", "type", "output", "kernel"}, headings(unit), "name");
  for (const auto& [key, tally] : tallies) {
    const auto& [op, kernel] = key;
    if (op == no_operator) {
      add_row({"", "", "", kernel}, figures(tally, total, unit), "");
      continue;
    }
    const Node& node = model.imported.nodes[NodeId{op}];
    add_row({std::to_string(op), type_name(model.imported, node), to_text(model.imported.output(node).shape),
             kernel},
            figures(tally, total, unit), shortened(node.name));
  }
  add_row({"", "total", "", ""}, figures(total, total, unit), "");
  return aligned_table("rlll" + std::string(headings(unit).size(), 'r') + "l", rows);
}

}  // namespace

bool has_modelled_cycles(const RunResult& run) {
  return (run.cost && run.cost->cycles > 0) ||
         std::ranges::any_of(run.profile, [](const TaskCost& task) { return task.cycles > 0; });
}

std::string profile_text(const Compilation& model, const std::vector<RunResult>& runs) {
  const std::optional<Board>& board = model.options.target.cpu->board;
  return profile_table(model, runs,
                       !board                              ? Unit::microseconds
                       : has_modelled_cycles(runs.front()) ? Unit::instructions_and_cycles
                                                           : Unit::instructions);
}

std::string measured_profile_text(const Compilation& model, const RunResult& run) {
  return profile_table(model, {run}, Unit::cycles);
}

}  // namespace snugc
