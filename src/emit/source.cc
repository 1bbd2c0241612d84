// NAME.c: the functions of the interface, and the loop that runs the schedule.
#include <algorithm>

#include "base/text.h"
#include "emit/parts.h"

namespace snugc {
namespace {

// The expression for the start of each memory.
IdVector<MemoryId, std::string> memory_starts(const Module& module) {
  IdVector<MemoryId, std::string> starts(module.plan.memories.size());
  const auto name_ports = [&](const std::vector<Port>& ports, const char* field) {
    for (size_t index = 0; index < ports.size(); ++index) {
      starts[module.plan.storage[ports[index].value].value().memory] =
          fmt::format("context->{}[{}]", field, index);
    }
  };
  name_ports(module.program.inputs, "inputs");
  name_ports(module.program.outputs, "outputs");
  starts[arena_memory] = "context->arena";
  starts[constant_memory] = module.plan.constants.empty() ? "NULL" : "snug_weights.bytes";
  return starts;
}

std::string check_function(const Module& module) {
  const IdVector<MemoryId, std::string> starts = memory_starts(module);
  std::string code =
      "\nstatic int check_context(const snug_context *context) {\n  if (!context) return "
      "SNUG_ERROR_MEMORY;\n";
  if (module.plan.memories[arena_memory].bytes > 0) {
    code +=
        "  if (!context->arena || (uintptr_t)context->arena % SNUG_ALIGNMENT) return SNUG_ERROR_MEMORY;\n";
  }
  for (const MemoryId id : module.plan.memories.ids()) {
    if (module.plan.memories[id].kind != Memory::Kind::caller) continue;
    append(code, "  if (!{0} || (uintptr_t){0} % {1}) return SNUG_ERROR_MEMORY;\n", starts[id], word_bytes);
  }
  if (streams_input(module)) code += "  if (!context->read_row) return SNUG_ERROR_READ_ROW;\n";
  return code + "  return 0;\n}\n";
}

std::string init_function(const Module& module) {
  if (module.program.states.empty())
    return "\nint snug_init(snug_context *context) { return check_context(context); }\n";
  std::string code = R"(
int snug_init(snug_context *context) {
  const int status = check_context(context);
  if (status != 0) return status;

  uint8_t *const arena = context->arena;
)";
  for (const ProgramState& state : module.program.states) {
    const Range span = state_span(module.program, module.plan, state);
    if (state.fill) {
      append(code, "  memset(arena + {}, 0x{:02x}, {});\n", span.first, *state.fill, span.size());
      continue;
    }
    const auto placed =
        std::ranges::find(module.plan.constants, state.initial.identity(),
                          [](const PlacedConstant& constant) { return constant.content.identity(); });
    append(code, "  memcpy(arena + {}, snug_weights.bytes + {}, {});\n", span.first, placed->offset_bytes,
           span.size());
  }
  return code + "  return 0;\n}\n";
}

std::string address_function(const Module& module, const std::vector<Port>& ports, const char* side,
                             const char* qualifier) {
  const IdVector<MemoryId, std::string> starts = memory_starts(module);
  std::string cases;
  for (size_t index = 0; index < ports.size(); ++index) {
    if (ports[index].row_axis) continue;
    const Storage& storage = module.plan.storage[ports[index].value].value();
    append(cases, "    case {}: return ({}uint8_t *){} + {};\n", index, qualifier, starts[storage.memory],
           storage.band_offsets_bytes.at(0));
  }
  return fmt::format(
      "\n{}void *snug_{}(const snug_context *context, int index) {{\n{}  switch (index) {{\n{}    default: "
      "return NULL;\n  }}\n}}\n",
      qualifier, side, cases.find("context") == std::string::npos ? "  (void)context;\n" : "", cases);
}

constexpr const char* read_rows_function = R"(
static int read_rows(const snug_context *context, int input, const snug_call *call, size_t row_bytes) {
  int status = 0;
  for (int32_t i = 0; i < call->row_count && status == 0; i++) {
    status = context->read_row(context->user, input, (int)(call->first_row + i), (uint8_t *)call->output + i * row_bytes);
  }
  return status;
}
)";

std::string run_function(const Module& module) {
  if (module.plan.cascades.empty())
    return "\nint snug_run(snug_context *context) { return check_context(context); }\n";
  std::string memories;
  for (const std::string& start : memory_starts(module)) {
    append(memories, "  memories[{}] = {};\n", std::ranges::count(memories, '\n'), start);
  }
  return fmt::format(
      R"(
int snug_run(snug_context *context) {{
  int status = check_context(context);
  if (status != 0) return status;

  const uint8_t *memories[{}];
{}{}  return status;
}}
)",
      module.plan.memories.size(), memories, step_loop(module, true));
}

}  // namespace

std::string api_source(const Module& module) {
  std::string functions = check_function(module) + init_function(module) +
                          address_function(module, module.program.inputs, "input", "") +
                          address_function(module, module.program.outputs, "output", "const ");
  if (streams_input(module)) functions += read_rows_function;
  return banner("the schedule, and the loop that runs it") +
         fmt::format("#include \"{0}.h\"\n\n#include \"{0}_kernels.h\"\n", module.name) +
         schedule_tables(module) + with_prefix(functions + run_function(module), module.name);
}

}  // namespace snugc
