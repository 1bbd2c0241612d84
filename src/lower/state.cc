#include "lower/state.h"

#include <algorithm>

namespace snugc {
namespace {

// Each row of a state is a buffer of its own to the planner.
constexpr int64_t most_state_rows = 512;

std::optional<uint8_t> repeated_byte(const Constant& constant) {
  const std::vector<uint8_t> first = constant.elements<uint8_t>(0, 1);
  return have_equal_bytes(constant, filled_constant(constant.size_bytes(), first)) ? std::optional(first[0])
                                                                                   : std::nullopt;
}

// The rows of a sliding window all start alike, so one is enough to store.
Constant shortest_period(const Constant& constant, int64_t element_bytes) {
  constexpr int64_t least_saved_bytes = 32;  // the loop takes some
  const int64_t bytes = constant.size_bytes();
  for (int64_t period = element_bytes; period <= std::min(bytes / 2, bytes - least_saved_bytes);
       period += element_bytes) {
    if (bytes % period == 0 &&
        have_equal_bytes(part_of(constant, 0, bytes - period), part_of(constant, period, bytes - period)))
      return part_of(constant, 0, period);
  }
  return constant;
}

bool is_port(const std::vector<Port>& ports, ValueId id) {
  return std::ranges::count(ports, id, &Port::value) > 0;
}

// Null for a value that is given, or that only an alternative needs.
Task* plain_maker(Program& program, ValueId id) {
  const Value& value = program.values[id];
  return value.makers.empty() || value.serves ? nullptr : &program.tasks[value.makers[0]];
}

bool reads(const Task& task, ValueId id) { return std::ranges::count(task.inputs, id, &Operand::value) > 0; }

// Whether the maker of `after` can turn all of `source` into it in one call.
bool updates_in_place(Program& program, ValueId after, ValueId source) {
  const Task& task = *plain_maker(program, after);
  return program.rows_of(task) == 1 && reads(task, source) &&
         std::ranges::all_of(task.kernels, &Kernel::in_place) &&
         std::ranges::all_of(task.inputs, [&](const Operand& input) {
           return input.value != source || input.row_bytes == program.values[after].row_bytes;
         });
}

// For each value's maker, how many of its rows must have run before `row` of `after` can be begun.
IdVector<ValueId, int64_t> rows_run_before(Program& program, ValueId after, int64_t row, ValueId earliest) {
  IdVector<ValueId, int64_t> rows(program.values.size());
  rows[after] = row * plain_maker(program, after)->fold + 1;
  for (int index = index_of(after); index > index_of(earliest); --index) {
    const ValueId id{index};
    if (rows[id] == 0) continue;
    for (const Operand& input : plain_maker(program, id)->inputs) {
      const Range read = rows_read(input, program.values[input.value], {0, rows[id]});
      const Task* maker = plain_maker(program, input.value);
      if (maker && !read.empty()) rows[input.value] = std::max(rows[input.value], read.end * maker->fold);
    }
  }
  // The call that writes the row may have begun at any row before it.
  rows[after] = 0;
  return rows;
}

// Whether `after` could lie over `source` in every order that the tasks may run in.
bool can_lie_over(Program& program, ValueId after, ValueId source) {
  std::vector<const Task*> readers;
  for (const ValueId id : program.values.ids()) {
    const Task* task = plain_maker(program, id);
    if (task && reads(*task, source) && !(id == after && updates_in_place(program, after, source)))
      readers.push_back(task);
  }
  const Value& old = program.values[source];
  for (int64_t row = 0; row < program.values[after].rows && !readers.empty(); ++row) {
    const IdVector<ValueId, int64_t> run = rows_run_before(program, after, row, source);
    const int64_t covered_bytes = (row + 1) * program.values[after].row_bytes;
    for (const Task* reader : readers) {
      const Range pending = {run[reader->output], program.rows_of(*reader)};
      for (const Operand& input : reader->inputs) {
        const Range read =
            input.value == source && !pending.empty() ? rows_read(input, old, pending) : Range{};
        if (!read.empty() && read.first * old.row_bytes < covered_bytes) return false;
      }
    }
  }
  return true;
}

// An alternative that reads the copy is left without it, and so is never chosen.
void drop_copy(Program& program, const ProgramState& state, ValueId copy) {
  if (updates_in_place(program, state.after, copy)) {
    Value& before = program.values[state.before];
    before.row_bytes = before.size_bytes();
    before.rows = 1;
  }
  program.values[copy].makers.clear();
  for (const ValueId id : program.values.ids()) {
    Task* task = plain_maker(program, id);
    if (!task) continue;
    for (Operand& input : task->inputs) input.value = input.value == copy ? state.before : input.value;
  }
}

// A value that has another role cannot lie where the state does, so a copy of it lies there.
void choose_after(Builder::Shared& shared, int index, bool separate_outputs) {
  Program& program = shared.program;
  const State& tensors = shared.graph.states[index];
  ProgramState& state = program.states[index];
  state.after = shared.value_of(tensors.after);
  const auto is_copy = [&](const State& any) { return shared.values[any.before] == state.after; };
  const auto is_taken = [&](const ProgramState& other) { return other.after == state.after; };
  if (program.values[state.after].constant ||
      std::count_if(program.states.begin(), program.states.begin() + index, is_taken) > 0 ||
      is_port(program.inputs, state.after) || (separate_outputs && is_port(program.outputs, state.after)) ||
      std::ranges::any_of(shared.graph.states, is_copy)) {
    state.after = shared.add_copy(state.after, tensors.after);
  }
}

void order_state(Builder::Shared& shared, int index) {
  Program& program = shared.program;
  const State& tensors = shared.graph.states[index];
  ProgramState& state = program.states[index];
  const ValueId copy = shared.value_of(tensors.before);
  if (!is_port(program.outputs, copy) && can_lie_over(program, state.after, copy)) {
    drop_copy(program, state, copy);
  } else if (!can_lie_over(program, state.after, state.before)) {
    if (state.after < copy) state.after = shared.add_copy(state.after, tensors.after);
    wait_for(program, state.after, copy);
  }
  // Copying the state again later, to save holding the first copy, would be too late.
  for (Value& value : program.values) {
    if (value.serves)
      std::erase_if(value.makers, [&](TaskId id) { return reads(program.tasks[id], state.before); });
  }
  program.values[state.after].state = index;
  program.values[state.after].contiguous = true;
}

}  // namespace

// Kernels never look at an operand past those that they know.
void wait_for(Program& program, ValueId waiting, ValueId awaited) {
  const Value& value = program.values[awaited];
  const Reach last_row_at_first = [rows = value.rows](Range own) {
    return own.first == 0 ? Range{rows - 1, rows} : Range{};
  };
  for (const TaskId maker : program.values[waiting].makers)
    program.tasks[maker].inputs.push_back({awaited, value.row_bytes, last_row_at_first});
}

void open_states(Builder::Shared& shared) {
  for (const State& state : shared.graph.states) {
    const Tensor& tensor = shared.graph.tensors[state.before];
    const int64_t preferred = shared.preferred_rows[state.before];
    const int64_t rows = preferred <= most_state_rows ? preferred : 1;
    const ValueId before = shared.program.values.add({.name = tensor.name,
                                                      .tensor = state.before,
                                                      .rows = rows,
                                                      .row_bytes = tensor.size_bytes() / rows,
                                                      .contiguous = true,
                                                      .state = shared.program.states.size()});
    // New weights may bring any other value.
    const bool is_fixed = !shared.lookup.is_updatable;
    const std::optional<uint8_t> fill = is_fixed ? repeated_byte(state.initial) : std::nullopt;
    const Constant initial = in_words(state.initial, element_bytes(tensor.type));
    shared.program.states.push_back(
        {before, before, is_fixed && !fill ? shortest_period(initial, element_bytes(tensor.type)) : initial,
         fill});
  }
}

void close_states(Builder::Shared& shared, bool separate_outputs) {
  // One state may become the next value of another, so all readers exist only after the first loop.
  for (int index = 0; index < std::ssize(shared.graph.states); ++index)
    choose_after(shared, index, separate_outputs);
  for (int index = 0; index < std::ssize(shared.graph.states); ++index) order_state(shared, index);
}

}  // namespace snugc
