#include "planner/section.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "base/limits.h"

namespace snugc {
namespace {

constexpr int usual_section_tasks = 192;
constexpr int most_section_tasks = 4 * usual_section_tasks;

// Long axes use taller bands, so that tables and planning time stay small.
int64_t least_band_rows(int64_t rows, int64_t row_bytes) {
  int64_t band_rows = 1;
  while (rows > band_rows * (band_rows * row_bytes >= 1024 ? 2048 : 512)) band_rows *= 2;
  return band_rows;
}

std::vector<std::vector<Range>> row_reads_of(const Program& program, const Task& task) {
  const int64_t rows = program.rows_of(task);
  if (task.granule_rows > 1 || least_band_rows(rows, program.values[task.output].row_bytes) > 1) return {};
  std::vector<std::vector<Range>> reads;
  for (const Operand& input : task.inputs) {
    std::vector<Range>& each = reads.emplace_back(rows);
    for (int64_t row = 0; row < rows; ++row)
      each[row] = rows_read(input, program.values[input.value], {row, row + 1});
  }
  return reads;
}

// The program as its plain makers compute it.
struct Plain {
  const Program& program;
  const Homes& homes;
  std::vector<ValueId> order;
  IdVector<ValueId, int> position;     // in `order`, or -1
  IdVector<ValueId, int> last_reader;  // a position; past the end for what outlives the run
  IdVector<ValueId, int> depth;

  const Task& maker(ValueId value) const { return program.tasks[program.values[value].makers.front()]; }
  bool is_given(ValueId value) const { return program.values[value].makers.empty(); }
  int64_t arena_bytes(ValueId value) const {
    return homes.values[value].memory == arena_memory ? program.values[value].size_bytes() : 0;
  }
};

// Keeps the file's order, except that a streamed input waits for its first reader.
Plain trace_plain(const Program& program, const Homes& homes) {
  const IdVector<ValueId, int> none(program.values.size(), -1);
  Plain plain{program, homes, {}, none, none, none};
  IdVector<ValueId, bool> needed(program.values.size());
  for (const Port& port : program.outputs) needed[port.value] = true;
  for (const ProgramState& state : program.states) needed[state.after] = true;
  for (int index = program.values.size() - 1; index >= 0; --index) {
    const ValueId id{index};
    if (!needed[id] || plain.is_given(id)) continue;
    for (const Operand& input : plain.maker(id).inputs) needed[input.value] = true;
  }

  const auto append = [&](ValueId id) {
    if (plain.is_given(id) || plain.position[id] >= 0) return;
    plain.position[id] = static_cast<int>(plain.order.size());
    plain.order.push_back(id);
  };
  for (const ValueId id : program.values.ids()) {
    if (plain.is_given(id) || plain.maker(id).receives_input()) continue;
    for (const Operand& input : plain.maker(id).inputs) {
      plain.depth[id] = std::max(plain.depth[id], plain.depth[input.value] + 1);
    }
    if (!needed[id]) continue;
    for (const Operand& input : plain.maker(id).inputs) append(input.value);
    append(id);
    for (const Operand& input : plain.maker(id).inputs) plain.last_reader[input.value] = plain.position[id];
  }
  for (const Port& port : program.inputs) append(port.value);
  for (const ValueId id : program.values.ids()) {
    if (homes.values[id].outlives_run) plain.last_reader[id] = static_cast<int>(plain.order.size());
  }
  return plain;
}

// A sum is made a row at a time, and each plane of an input has its own bands.
int64_t most_steps(const Plain& plain) {
  int64_t steps = 0;
  for (const ValueId id : plain.program.values.ids()) {
    const Value& value = plain.program.values[id];
    if (plain.position[id] < 0 && value.planes == 1) continue;
    const int64_t rows = plain.is_given(id) ? value.rows : plain.program.rows_of(plain.maker(id));
    steps += std::max(ceil_div(rows, least_band_rows(rows, value.row_bytes)) * value.planes,
                      rows > value.rows ? value.rows : 0);
  }
  return steps;
}

// The bytes alive just before each position.
std::vector<int64_t> crossing_bytes(const Plain& plain) {
  std::vector<int64_t> bytes(plain.order.size() + 2);
  for (const ValueId id : plain.program.values.ids()) {
    if (plain.last_reader[id] < 0) continue;
    bytes[plain.position[id] + 1] += plain.arena_bytes(id);
    bytes[plain.last_reader[id] + 1] -= plain.arena_bytes(id);
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return bytes;
}

// Each value directly after what it needs, taking the deepest or the shallowest input first.
std::vector<ValueId> depth_first_order(const Plain& plain, Range span, bool deepest_first) {
  std::vector<ValueId> order;
  std::set<ValueId> seen;
  const auto visit = [&](const auto& self, ValueId id) -> void {
    if (!span.contains(plain.position[id]) || !seen.insert(id).second) return;
    std::vector<ValueId> inputs;
    for (const Operand& input : plain.maker(id).inputs) inputs.push_back(input.value);
    std::ranges::stable_sort(inputs, {},
                             [&](ValueId input) { return plain.depth[input] * (deepest_first ? -1 : 1); });
    for (const ValueId input : inputs) self(self, input);
    order.push_back(id);
  };
  std::vector<ValueId> results;
  for (int64_t at = span.first; at < span.end; ++at) {
    if (!span.contains(plain.last_reader[plain.order[at]])) results.push_back(plain.order[at]);
  }
  std::ranges::stable_sort(results, {},
                           [&](ValueId id) { return plain.depth[id] * (deepest_first ? -1 : 1); });
  for (const ValueId id : results) visit(visit, id);
  return order;
}

// Of the values that can be made, always the one that adds the fewest live bytes.
std::vector<ValueId> greedy_order(const Plain& plain, Range span) {
  std::vector<ValueId> waiting(plain.order.begin() + span.first, plain.order.begin() + span.end);
  std::map<ValueId, std::set<ValueId>> inputs;
  std::map<ValueId, int> readers_left;
  for (const ValueId id : waiting) {
    for (const Operand& input : plain.maker(id).inputs)
      readers_left[input.value] += inputs[id].insert(input.value).second ? 1 : 0;
  }
  std::set<ValueId> unmade(waiting.begin(), waiting.end());
  const auto added_bytes = [&](ValueId id) {
    int64_t bytes = plain.arena_bytes(id);
    for (const ValueId input : inputs[id]) {
      if (unmade.contains(input)) return std::numeric_limits<int64_t>::max();
      if (readers_left[input] == 1 && plain.last_reader[input] < span.end) bytes -= plain.arena_bytes(input);
    }
    return bytes;
  };
  std::vector<ValueId> order;
  while (!waiting.empty()) {
    const auto next = std::ranges::min_element(waiting, {}, added_bytes);
    for (const ValueId input : inputs[*next]) --readers_left[input];
    unmade.erase(*next);
    order.push_back(*next);
    waiting.erase(next);
  }
  return order;
}

std::vector<std::vector<ValueId>> orders_to_try(const Plain& plain, Range span, bool reorder) {
  std::vector<std::vector<ValueId>> orders = {
      {plain.order.begin() + span.first, plain.order.begin() + span.end}};
  if (!reorder) return orders;
  for (const std::vector<ValueId>& order :
       {depth_first_order(plain, span, true), depth_first_order(plain, span, false),
        greedy_order(plain, span)}) {
    if (std::ranges::find(orders, order) == orders.end()) orders.push_back(order);
  }
  return orders;
}

// Where the fewest bytes are alive. A cut across parallel branches holds whole what a cascade would hold a
// few rows of, so the section may then run on to where they have joined.
int64_t section_end(const Plain& plain, const std::vector<int64_t>& crossing, int64_t first) {
  const int64_t count = std::ssize(plain.order);
  if (count - first <= usual_section_tasks) return count;
  const auto limit = std::make_reverse_iterator(crossing.begin() + first + usual_section_tasks);
  const int64_t near =
      std::min_element(limit, limit + usual_section_tasks * 3 / 4).base() - 1 - crossing.begin();
  int64_t rows_bytes = 0;
  for (int64_t end = first + 1; end <= std::min(count, first + most_section_tasks); ++end) {
    rows_bytes += plain.program.values[plain.order[end - 1]].row_bytes;
    if (end > near && 2 * crossing[end] + rows_bytes < crossing[near]) return end;
  }
  return near;
}

class SectionBuilder {
 public:
  SectionBuilder(const Plain& plain, Range span) : plain_(plain), span_(span) {}

  Section build(const std::vector<ValueId>& order, int64_t crossing_bytes) {
    section_.bystander_bytes = crossing_bytes;
    for (const ValueId id : order) {
      for (const Operand& input : plain_.maker(id).inputs) {
        if (span_.contains(plain_.position[input.value]) || slot_of_.contains(input.value)) continue;
        add_slot(input.value, {});
        section_.bystander_bytes -= plain_.arena_bytes(input.value);
      }
    }
    for (const ValueId id : order) add_made(id);
    return std::move(section_);
  }

 private:
  void add_slot(ValueId id, std::vector<Maker> makers) {
    const Value& value = plain_.program.values[id];
    const bool outlives = plain_.last_reader[id] >= span_.end;
    const int64_t task_rows = makers.empty() ? value.rows : plain_.program.rows_of(plain_.maker(id));
    slot_of_[id] = static_cast<int>(section_.slots.size());
    section_.slots.push_back({.value = id,
                              .makers = std::move(makers),
                              .in_arena = plain_.arena_bytes(id) > 0,
                              .outlives_section = outlives,
                              .shared = outlives && span_.end < std::ssize(plain_.order),
                              .least_band_rows = least_band_rows(task_rows, value.row_bytes)});
  }

  // Values that only another maker needs come directly before its output. A maker that reads from
  // beyond the section is left out.
  bool add_made(ValueId id) {
    std::vector<Maker> makers;
    for (const TaskId task : plain_.program.values[id].makers) {
      const std::vector<Operand>& inputs = plain_.program.tasks[task].inputs;
      if (!std::ranges::all_of(inputs, [&](const Operand& input) { return provide(input.value); })) continue;
      Maker maker{task};
      for (const Operand& input : inputs) {
        maker.demand_order.push_back(static_cast<int>(maker.inputs.size()));
        maker.inputs.push_back(slot_of_.at(input.value));
      }
      maker.row_reads = row_reads_of(plain_.program, plain_.program.tasks[task]);
      std::ranges::stable_sort(maker.demand_order, {},
                               [&](int index) { return -plain_.depth[inputs[index].value]; });
      makers.push_back(std::move(maker));
    }
    if (makers.empty()) return false;
    add_slot(id, std::move(makers));
    return true;
  }

  bool provide(ValueId id) {
    if (slot_of_.contains(id)) return true;
    if (plain_.program.values[id].constant) {
      add_slot(id, {});
      return true;
    }
    // A stand-in serves one plain value, so it belongs to that value's section alone.
    const std::optional<ValueId> served = plain_.program.values[id].serves;
    return served && span_.contains(plain_.position[*served]) && add_made(id);
  }

  const Plain& plain_;
  Range span_;
  Section section_;
  std::map<ValueId, int> slot_of_;
};

}  // namespace

std::vector<std::vector<Section>> split_into_sections(const Program& program, const Homes& homes,
                                                      bool reorder) {
  const Plain plain = trace_plain(program, homes);
  check_limit(step_limit, most_steps(plain));
  const std::vector<int64_t> crossing = crossing_bytes(plain);
  const int64_t count = std::ssize(plain.order);
  std::vector<std::vector<Section>> sections;
  for (Range span; span.end < count;) {
    span = {span.end, section_end(plain, crossing, span.end)};
    sections.emplace_back();
    for (const std::vector<ValueId>& order : orders_to_try(plain, span, reorder)) {
      sections.back().push_back(SectionBuilder(plain, span).build(order, crossing[span.first]));
      sections.back().back().floor_bytes = crossing[count];
    }
  }
  return sections;
}

}  // namespace snugc
