#include "planner/homes.h"

#include <algorithm>

#include "base/error.h"

namespace snugc {
namespace {

// They stay in one piece, in the nearest read-only memory that holds them, or else in the largest.
const MemorySpec& memory_for_constants(const Program& program, const Hierarchy& hierarchy) {
  int64_t bytes = 0;
  for (const Value& value : program.values) {
    int64_t most_bytes = value.constant ? value.size_bytes() : 0;
    for (const TaskId maker : value.makers) {
      for (const Kernel& kernel : program.tasks[maker].kernels) {
        if (maker == value.makers[0] && !value.serves)
          most_bytes = std::max(most_bytes, kernel.weights.size_bytes());
      }
    }
    bytes += round_up(most_bytes, word_bytes);
  }
  const MemorySpec* largest = nullptr;
  for (const MemorySpec& memory : hierarchy.memories) {
    if (!memory.read_only) continue;
    if (memory.size_bytes.value_or(bytes) >= bytes) return memory;
    if (!largest || memory.size_bytes > largest->size_bytes) largest = &memory;
  }
  if (!largest) fail_invariant("a target has a read-only memory");
  return *largest;
}

}  // namespace

Homes homes_of(const Program& program, const PlanOptions& options) {
  Homes homes;
  for (const MemorySpec& spec : options.hierarchy.memories) {
    if (spec.read_only) continue;
    homes.memories.add({spec.name, Memory::Kind::arena, 0, spec});
    if (homes.memories.size() > 1) continue;
    const MemorySpec& constants = memory_for_constants(program, options.hierarchy);
    homes.memories.add({constants.name, Memory::Kind::constants, 0, constants});
  }
  for (const Value& value : program.values)
    homes.values.add({value.constant ? constant_memory : value.is_far ? far_memory : arena_memory});

  const auto leave_with_caller = [&](ValueId value, std::string name) {
    invariant(homes.values[value].memory == arena_memory,
              "an external input or output has a value to itself");
    homes.values[value].memory =
        homes.memories.add({std::move(name), Memory::Kind::caller, program.values[value].size_bytes()});
  };
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    const Port& port = program.inputs[index];
    if (port.row_axis) continue;
    homes.values[port.value].outlives_run = options.preserve_inputs || options.external_io;
    if (options.external_io) leave_with_caller(port.value, fmt::format("input{}", index));
  }
  for (size_t index = 0; index < program.outputs.size(); ++index) {
    homes.values[program.outputs[index].value].outlives_run = true;
    if (options.external_io && !program.outputs[index].row_axis)
      leave_with_caller(program.outputs[index].value, fmt::format("output{}", index));
  }
  for (const ProgramState& state : program.states) homes.values[state.after].outlives_run = true;
  return homes;
}

}  // namespace snugc
