// NAME.c: the functions of the interface, and the loop that runs the schedule.
#include <algorithm>

#include "base/text.h"
#include "emit/byte_order.h"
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
  for (const MemoryId id : writable_memories(module.plan))
    starts[id] = "context->" + module.plan.memories[id].name;
  starts[constant_memory] = module.weights.in_file          ? "(const uint8_t *)context->weights"
                            : module.plan.constants.empty() ? "NULL"
                                                            : "snug_weights.bytes";
  return starts;
}

std::string check_function(const Module& module) {
  const IdVector<MemoryId, std::string> starts = memory_starts(module);
  std::string code =
      "\nstatic int check_context(const snug_context *context) {\n  if (!context) return "
      "SNUG_ERROR_MEMORY;\n";
  for (const MemoryId id : module.plan.memories.ids()) {
    const Memory& memory = module.plan.memories[id];
    if (memory.kind == Memory::Kind::constants || memory.bytes == 0) continue;
    append(code, "  if (!{0} || (uintptr_t){0} % {1}) return SNUG_ERROR_MEMORY;\n", starts[id],
           memory.kind == Memory::Kind::caller ? word_bytes : memory.start_alignment_bytes());
  }
  if (streams_input(module)) code += "  if (!context->read_row) return SNUG_ERROR_READ_ROW;\n";
  if (streams_output(module)) code += "  if (!context->write_row) return SNUG_ERROR_WRITE_ROW;\n";
  if (module.weights.in_file) code += "  if (!weights_belong(context->weights)) return SNUG_ERROR_WEIGHTS;\n";
  return code + "  return 0;\n}\n";
}

std::string state_resets(const Module& module) {
  if (module.program.states.empty()) return "";
  const IdVector<MemoryId, std::string> starts = memory_starts(module);
  std::string code =
      fmt::format("  uint8_t *const memory = {};\n", starts[state_memory(module.program, module.plan)]);
  for (const ProgramState& state : module.program.states) {
    const Range span = state_span(module.program, module.plan, state);
    if (state.fill) {
      append(code, "  memset(memory + {}, 0x{:02x}, {});\n", span.first, *state.fill, span.size());
      continue;
    }
    const auto placed =
        std::ranges::find(module.plan.constants, state.initial.identity(),
                          [](const PlacedConstant& constant) { return constant.content.identity(); });
    const int64_t bytes = state.initial.size_bytes();
    const bool repeats = bytes < span.size();
    if (repeats) append(code, "  for (int32_t at = {}; at < {}; at += {})\n  ", span.first, span.end, bytes);
    append(code, "  memcpy(memory + {}, {} + {}, {});\n", repeats ? "at" : std::to_string(span.first),
           starts[constant_memory], constant_offset(module, placed->offset_bytes), bytes);
  }
  return code;
}

std::string init_function(const Module& module) {
  return fmt::format(R"(
int snug_init(snug_context *context) {{
  const int status = check_context(context);
  if (status != 0) return status;

  end_run(context);
{}  return 0;
}}
)",
                     state_resets(module));
}

std::string address_function(const Module& module, const std::vector<Port>& ports, const char* side,
                             const char* qualifier) {
  const IdVector<MemoryId, std::string> starts = memory_starts(module);
  std::string cases;
  for (size_t index = 0; index < ports.size(); ++index) {
    if (ports[index].row_axis) continue;
    const Storage& storage = module.plan.storage[ports[index].value].value();
    const std::string& start = starts[storage.memory];
    const bool drops_const = *qualifier == '\0' && start.starts_with("context->inputs");
    append(cases, "    case {}: return ({}uint8_t *){} + {};\n", index, qualifier,
           drops_const ? "snug_writable(" + start + ")" : start, storage.band_offsets_bytes.at(0));
  }
  return fmt::format(
      "\n{}void *snug_{}(const snug_context *context, int index) {{\n{}  switch (index) {{\n{}    default: "
      "return NULL;\n  }}\n}}\n",
      qualifier, side, cases.find("context") == std::string::npos ? "  (void)context;\n" : "", cases);
}

std::string constants_function(const Module& module) {
  if (zdnn_declarations(module).empty()) return "";
  return fmt::format("\nconst void *snug_constants(const snug_context *context) {{\n{}  return {};\n}}\n",
                     module.weights.in_file ? "" : "  (void)context;\n",
                     memory_starts(module)[constant_memory]);
}

constexpr const char* read_rows_function = R"(
static int read_rows(const snug_context *context, int input, const snug_call *call, size_t row_bytes) {
  int status = 0;
  for (int32_t i = 0; i < call->row_count && status == 0; i++) {
    status = context->read_row(context->user, input, (int)(call->first_row + i), (uint8_t *)call->output + (size_t)i * row_bytes);
  }
  return status;
}
)";

// These two leave end_run() open.
constexpr const char* plain_end_function = R"(
static void end_run(snug_context *context) {
  context->next_step = 0;
)";

constexpr const char* copy_functions = R"(
static void wait_for_copy(const snug_context *context) {
  if (context->copy_start && context->copy_wait) context->copy_wait(context->user);
}

static void serve_copies(snug_context *context, const uint8_t *const *memories, uint32_t step) {
  for (; context->next_copy < sizeof copies / sizeof *copies; context->next_copy++) {
    const struct copy *copy = &copies[context->next_copy];
    if (copy->start_step == step) {
      void *destination = snug_writable(memories[0] + copy->destination);
      if (context->copy_start) {
        context->copy_start(context->user, destination, memories[1] + copy->source, copy->bytes);
      } else {
        memcpy(destination, memories[1] + copy->source, copy->bytes);
      }
    }
    if (copy->wait_step != step) return;
    wait_for_copy(context);
  }
}

/* A run that is cut short leaves no copy in flight. */
static void end_run(snug_context *context) {
  if (context->next_copy < sizeof copies / sizeof *copies && copies[context->next_copy].start_step < context->next_step) {
    wait_for_copy(context);
  }
  context->next_step = context->next_copy = 0;
)";

constexpr const char* step_without_steps = R"(
int snug_step(snug_context *context, int count) {
  (void)count;
  return check_context(context);
}
)";

std::string step_function(const Module& module) {
  if (module.plan.cascades.empty()) return step_without_steps;
  std::string memories;
  for (const std::string& start : memory_starts(module)) {
    append(memories, "  memories[{}] = {};\n", std::ranges::count(memories, '\n'), start);
  }
  return fmt::format(
      R"(
{} {{
  int status = check_context(context);
  if (status != 0 || count <= 0) return status;

  const uint8_t *memories[{}];
{}  uint32_t next = context->next_step;
  const uint32_t end = (uint32_t)count < SNUG_STEP_COUNT - next ? next + (uint32_t)count : SNUG_STEP_COUNT;
{}  context->next_step = next;
  if (status != 0 || context->next_step == SNUG_STEP_COUNT) end_run(context);
  return status;
}}
)",
      calls_npu(module) ? "static int take_steps(snug_context *context, int count, bool blocks)"
                        : "int snug_step(snug_context *context, int count)",
      module.plan.memories.size(), memories,
      (module.program.pace ? "  publish(context, next);\n" : "") + step_loop(module, true));
}

constexpr const char* run_functions = R"(
int snug_running(const snug_context *context) { return context && context->next_step != 0; }

int snug_run(snug_context *context) {
  if (context) end_run(context);
  return snug_step(context, SNUG_STEP_COUNT);
}
)";

constexpr const char* paced_run_functions = R"(
int snug_running(const snug_context *context) { return context && context->progress != 0; }

/* It waits for the next frame to start, and then for each row. */
int snug_run(snug_context *context) {
  int status;
  if (context) end_run(context);
  do status = snug_step(context, SNUG_STEP_COUNT);
  while (status == 0 && snug_running(context));
  return status;
}
)";

constexpr const char* npu_run_functions = R"(
/* It returns as soon as it finds the NPU at work. */
int snug_step(snug_context *context, int count) { return take_steps(context, count, false); }

int snug_running(const snug_context *context) { return context && (context->next_step != 0 || context->npu_is_busy); }

int snug_run(snug_context *context) {
  if (context) end_run(context);
  return take_steps(context, SNUG_STEP_COUNT, true);
}
)";

}  // namespace

std::string api_source(const Module& module, const std::string& weights_check) {
  std::string functions = weights_check + check_function(module);
  if (streams_input(module)) functions += read_rows_function;
  functions += stream_functions(module);
  const char* const end_of_frame = module.program.pace ? "  context->progress = 0;\n" : "";
  functions += calls_npu(module)       ? npu_functions(module)
               : copies_by_cpu(module) ? fmt::format("{}{}}}\n", copy_functions, end_of_frame)
                                       : fmt::format("{}{}}}\n", plain_end_function, end_of_frame);
  functions += init_function(module) + address_function(module, module.program.inputs, "input", "") +
               address_function(module, module.program.outputs, "output", "const ") +
               constants_function(module) + step_function(module) +
               (calls_npu(module)     ? npu_run_functions
                : module.program.pace ? paced_run_functions
                                      : run_functions);
  return banner(module, "the schedule, and the loop that runs it") +
         fmt::format("#include \"{0}.h\"\n\n{1}#include \"{0}_kernels.h\"\n", module.name,
                     calls_npu(module) ? "#include \"ethosu_driver.h\"\n" : "") +
         schedule_tables(module) + with_prefix(functions, module.name);
}

}  // namespace snugc
