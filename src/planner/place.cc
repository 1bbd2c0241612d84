#include "planner/place.h"

#include "base/error.h"

namespace snugc {

Placement place(const Program& program, const PlanOptions& options) {
  Placement placement;
  placement.memories.add({"arena", Memory::Kind::arena});
  placement.memories.add({"flash", Memory::Kind::constants});
  for (const Value& value : program.values)
    placement.homes.add({value.constant ? constant_memory : arena_memory});

  const auto leave_with_caller = [&](ValueId value, std::string name) {
    invariant(placement.homes[value].memory == arena_memory,
              "an external input or output has a value to itself");
    placement.homes[value].memory =
        placement.memories.add({std::move(name), Memory::Kind::caller, program.values[value].size_bytes()});
  };
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    const Port& port = program.inputs[index];
    if (port.row_axis) continue;
    placement.homes[port.value].outlives_run = options.preserve_inputs || options.external_io;
    if (options.external_io) leave_with_caller(port.value, fmt::format("input{}", index));
  }
  for (size_t index = 0; index < program.outputs.size(); ++index) {
    placement.homes[program.outputs[index].value].outlives_run = true;
    if (options.external_io) leave_with_caller(program.outputs[index].value, fmt::format("output{}", index));
  }
  for (const ProgramState& state : program.states) placement.homes[state.after].outlives_run = true;
  return placement;
}

}  // namespace snugc
