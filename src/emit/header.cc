// NAME.h: what firmware sees.
#include <algorithm>

#include "base/text.h"
#include "emit/footprint.h"
#include "emit/parts.h"
#include "ethos/npu.h"
#include "plan/traffic.h"
#include "program/c_type.h"

namespace snugc {
namespace {

std::string footprint_macros(const Module& module) {
  const Footprint footprint = footprint_of(module);
  std::string code = "\n/* Upper estimates, for GCC 12 at -O2. */\n";
  for (const auto& [name, bytes, meaning] :
       {std::tuple("flash", flash_bytes(module, footprint), "constants, tables and code"),
        {"code", footprint.code_bytes, "with the library routines that it calls"},
        {"stack", footprint.stack_bytes, "without that of your callbacks"}}) {
    // A writable memory of that name has the macro already.
    const auto has_name = [&, wanted = name](MemoryId id) { return module.plan.memories[id].name == wanted; };
    if (std::ranges::none_of(writable_memories(module.plan), has_name))
      append(code, "#define SNUG_{}_BYTES {} /* {} */\n", to_upper(name), bytes, meaning);
  }
  return code;
}

std::string port_macros(const Module& module, const Port& port, const std::string& side, size_t index) {
  const Tensor& tensor = module.graph.tensors[port.tensor];
  const std::string macro = fmt::format("SNUG_{}{}", to_upper(side), index);
  std::string code = fmt::format("typedef {} snug_{}{}_type;\n", c_type(tensor.type), side, index);
  append(code, "#define {}_BYTES {}\n#define {}_RANK {}\n", macro, tensor.size_bytes(), macro,
         tensor.shape.size());
  if (!tensor.shape.empty()) append(code, "#define {}_SHAPE {{{}}}\n", macro, join(tensor.shape, ", "));
  if (tensor.quantization.scales.size() == 1 && !module.weights.updatable) {
    append(code, "#define {}_SCALE {:.8e}f\n#define {}_ZERO_POINT ({})\n", macro, tensor.quantization.scale(),
           macro, tensor.quantization.zero_point);
  }
  if (port.row_axis) {
    const int64_t rows = module.program.rows_of(port);
    append(code, "#define {}_ROWS {}\n#define {}_ROW_BYTES {}\n", macro, rows, macro,
           tensor.size_bytes() / rows);
  }
  return fmt::format("\n/* {} {}: \"{}\" */\n{}", side, index, comment_text(tensor.port_name()),
                     with_prefix(code, module.name));
}

// Updatable code has none, since a retrained model may name its tensors anew.
std::string index_macros(const Module& module) {
  if (module.weights.updatable) return "";
  std::string text = "\n/* The index of each, by name. */\n";
  for (const auto& [ports, side] :
       {std::pair(&module.program.inputs, "input"), {&module.program.outputs, "output"}}) {
    int index = 0;
    for (const std::string& name : port_identifiers(module, *ports, side, PortNames::of_signature))
      append(text, "#define {} {}\n", to_upper(fmt::format("{}_{}_{}_INDEX", module.name, side, name)),
             index++);
  }
  return text;
}

std::string window_macros(const Module& module) {
  const std::optional<SlidingWindow>& window = module.graph.window;
  if (!window) return "";
  return with_prefix(fmt::format(R"(
/* Each run moves the model's window by a hop. After snug_init(), the window holds real zeros. */
#define SNUG_WINDOW_ROWS {}
#define SNUG_HOP_ROWS {}
)",
                                 window->rows, window->hop_rows),
                     module.name);
}

std::string state_macros(const Module& module) {
  if (module.program.states.empty()) return "";
  std::string spans;
  for (const ProgramState& state : module.program.states) {
    const Range span = state_span(module.program, module.plan, state);
    append(spans, "    {{{}, {}}}, /* \"{}\" */ \\\n", span.first, span.size(),
           comment_text(module.program.values[state.before].name));
  }
  return with_prefix(fmt::format(R"(
/* What the model remembers between runs: the field of the context, and each state's offset there and bytes. */
#define SNUG_STATE_MEMORY {}
#define SNUG_STATE_COUNT {}
#define SNUG_STATE_SPANS {{ \
)",
                                 module.plan.memories[state_memory(module.program, module.plan)].name,
                                 module.program.states.size()),
                     module.name) +
         spans + "}\n";
}

std::string context_type(const Module& module) {
  std::string code = fmt::format(R"(
/* Zero is the default for every field. */
typedef struct {{
  /* RAM of the sizes above, aligned. It needs no initial value, and is free for other uses between
   * runs{}. */
)",
                                 module.program.states.empty() ? "" : ", except for SNUG_STATE_SPANS");
  for (const MemoryId id : writable_memories(module.plan))
    append(code, "  void *{};\n", module.plan.memories[id].name);
  code += module.weights.in_file
              ? "  /* The bytes of the weights file, aligned to SNUG_WEIGHTS_ALIGNMENT. */\n"
              : "  /* Unused: the weights are linked in. */\n";
  code += R"(  const void *weights;
  /* Copies one row of a streamed input. Each row is asked for once, top to bottom. A result other
   * than 0 stops the run, and is returned by snug_run(). */
  int (*read_row)(void *user, int input, int row, void *destination);
  void *user;
)";
  code += stream_context_fields(module);
  if (has_external_io(module)) {
    code += "  /* The caller's buffers, aligned to 4 bytes and not overlapping. Inputs are only read. */\n";
    if (!module.program.inputs.empty()) code += "  const void *inputs[SNUG_INPUT_COUNT];\n";
    code += "  void *outputs[SNUG_OUTPUT_COUNT];\n";
  }
  return code +
         R"(  /* A copy engine for weights, such as DMA; without one, memcpy. Each copy is waited for once, before
   * the next is started. Behind a data cache, invalidate the destination before the copy and after it. It
   * starts a cache line, and shares its last one with nothing. */
  void (*copy_start)(void *user, void *destination, const void *source, size_t bytes);
  void (*copy_wait)(void *user);
  /* The model's own: how far a run has come. */
  uint32_t next_step, next_copy;
)" + npu_context_fields(module) +
         "} snug_context;\n";
}

std::string step_macros(const Module& module) {
  int64_t longest_cycles = 0;
  for (const Step* step : all_steps(module.plan)) {
    const bool is_on_npu = module.program.tasks[step->task].runs_on_npu();
    longest_cycles = std::max(longest_cycles, is_on_npu ? module.program.npu->call_cycles
                                                        : step_cycles(module.program, module.plan, *step));
  }
  return fmt::format("\n#define SNUG_STEP_COUNT {}\n#define SNUG_LONGEST_STEP_CYCLES {} /* estimated */\n",
                     step_count(module), longest_cycles);
}

constexpr const char* functions = R"(
#define SNUG_ERROR_MEMORY (-1)   /* a memory is missing or misaligned */
#define SNUG_ERROR_READ_ROW (-2) /* an input is streamed, but read_row is not set */
#define SNUG_ERROR_WEIGHTS (-3)  /* a weights file is missing, misaligned, or not this code's */
#define SNUG_ERROR_INDEX (-4)    /* during the run, an operator was given an index outside its axis */

/* Checks the context, and resets any state. Returns 0 or one of the errors above, as snug_run() does. */
int snug_init(snug_context *context);

/* Where to write an input before each run; NULL if it is streamed. {} */
void *snug_input(const snug_context *context, int index);

/* Where to read an output; NULL if it is streamed. It holds until an input is next written. */
const void *snug_output(const snug_context *context, int index);

int snug_run(snug_context *context);

/* A run in slices. Takes up to `count` steps of the run under way, or else of a new one.
 *   do {{ status = snug_step(&context, 4); feed_watchdog(); }} while (snug_running(&context)); */
int snug_step(snug_context *context, int count);
int snug_running(const snug_context *context);

#ifdef SNUG_TRACE
/* Supplied by the caller, and called after each step with the output rows that it made. */
void snug_trace(const snug_context *context, int task, int first_row, int row_count, const void *rows);
#endif
)";

std::string profile_hooks(const Module& module) {
  std::vector<std::string> operators;
  for (const TaskId id : cpu_tasks(module.program, module.plan)) {
    const Task& task = module.program.tasks[id];
    operators.push_back(std::to_string(task.nodes.empty() ? -1 : principal_operator(module, task)));
  }
  return fmt::format(R"(
#ifdef SNUG_PROFILE
/* Supplied by the caller, and called around each step. A task may take many steps. */
void snug_profile_begin(const snug_context *context, int task);
void snug_profile_end(const snug_context *context, int task);

/* Each task's operator, as report.json numbers them; -1 if it only moves an input or an output. */
#define SNUG_TASK_COUNT {}
#define SNUG_TASK_OPERATORS {{ \
{}}}
#endif
)",
                     operators.size(), replace_all(wrapped(operators), "\n", " \\\n"));
}

}  // namespace

std::string api_header(const Module& module, const std::string& kernel_interface) {
  const Program& program = module.program;
  std::string text = banner(
      module, fmt::format("the model's interface, for the target {}", comment_text(module.target.name)));
  text += with_prefix(R"(#ifndef SNUG_H_INCLUDED
#define SNUG_H_INCLUDED

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

)",
                      module.name);
  text += memory_macros(module) + with_prefix(footprint_macros(module) + weights_macros(module), module.name);
  text += with_prefix(fmt::format("\n#define SNUG_INPUT_COUNT {}\n#define SNUG_OUTPUT_COUNT {}\n",
                                  program.inputs.size(), program.outputs.size()),
                      module.name);
  for (size_t i = 0; i < program.inputs.size(); ++i)
    text += port_macros(module, program.inputs[i], "input", i);
  for (size_t i = 0; i < program.outputs.size(); ++i)
    text += port_macros(module, program.outputs[i], "output", i);
  text += index_macros(module) + window_macros(module) + state_macros(module);
  const char* lifetime = module.plan.preserves_inputs ? "A run leaves it intact." : "A run may overwrite it.";
  text += with_prefix(step_macros(module) + npu_macros(module) + context_type(module) +
                          fmt::format(functions, lifetime) + stream_declarations(module) +
                          weights_declarations(module) + profile_hooks(module),
                      module.name);
  text += zdnn_declarations(module);
  if (!kernel_interface.empty()) text += "\n/* ---- Custom operators ---- */\n" + kernel_interface;
  text += placement_macros(module);
  return text + "\n#ifdef __cplusplus\n}\n#endif\n#endif\n";
}

}  // namespace snugc
