// NAME.h: what firmware sees.
#include "base/text.h"
#include "emit/parts.h"

namespace snugc {
namespace {

std::string c_type(DType type) {
  if (type == DType::boolean) return "uint8_t";
  return type == DType::float32 ? "float" : fmt::format("{}_t", name_of(type));
}

std::string port_macros(const Module& module, const Port& port, const std::string& side, size_t index) {
  const Tensor& tensor = module.graph.tensors[port.tensor];
  const std::string macro = fmt::format("SNUG_{}{}", to_upper(side), index);
  std::string code = fmt::format("typedef {} snug_{}{}_type;\n", c_type(tensor.type), side, index);
  append(code, "#define {}_BYTES {}\n#define {}_RANK {}\n", macro, tensor.size_bytes(), macro,
         tensor.shape.size());
  if (!tensor.shape.empty()) append(code, "#define {}_SHAPE {{{}}}\n", macro, join(tensor.shape, ", "));
  if (tensor.quantization.scales.size() == 1) {
    append(code, "#define {}_SCALE {:.8e}f\n#define {}_ZERO_POINT ({})\n", macro, tensor.quantization.scale(),
           macro, tensor.quantization.zero_point);
  }
  if (port.row_axis) {
    const Value& value = module.program.values[port.value];
    append(code, "#define {}_ROWS {}\n#define {}_ROW_BYTES {}\n", macro, value.rows, macro, value.row_bytes);
  }
  return fmt::format("\n/* {} {}: \"{}\" */\n{}", side, index, comment_text(tensor.name),
                     with_prefix(code, module.name));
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
/* What the model remembers between runs: the offset in the arena, and the bytes, of each state. */
#define SNUG_STATE_COUNT {}
#define SNUG_STATE_SPANS {{ \
)",
                                 module.program.states.size()),
                     module.name) +
         spans + "}\n";
}

std::string context_type(const Module& module) {
  std::string code = R"(
typedef struct {
  /* SNUG_ARENA_BYTES bytes, aligned to SNUG_ALIGNMENT. They need no initial value, and are free for
   * other uses between runs)";
  code += module.program.states.empty() ? ". */" : ", except for SNUG_STATE_SPANS. */";
  code += R"(
  void *arena;
  /* Unused: the weights are linked in. */
  const void *weights;
  /* Copies one row of a streamed input. Each row is asked for once, top to bottom. A result other
   * than 0 stops the run, and is returned by snug_run(). */
  int (*read_row)(void *user, int input, int row, void *destination);
  void *user;
)";
  if (has_external_io(module)) {
    code += "  /* The caller's buffers, aligned to 4 bytes and not overlapping. Inputs are only read. */\n";
    if (!module.program.inputs.empty()) code += "  const void *inputs[SNUG_INPUT_COUNT];\n";
    code += "  void *outputs[SNUG_OUTPUT_COUNT];\n";
  }
  return code + "} snug_context;\n";
}

constexpr const char* functions = R"(
#define SNUG_ERROR_MEMORY (-1)   /* a memory is missing or misaligned */
#define SNUG_ERROR_READ_ROW (-2) /* an input is streamed, but read_row is not set */

/* Checks the context, and resets any state. Returns 0 or one of the errors above, as snug_run() does. */
int snug_init(snug_context *context);

/* Where to write an input before each run; NULL if it is streamed. {} */
void *snug_input(const snug_context *context, int index);

/* Where to read an output. It holds until an input is next written. */
const void *snug_output(const snug_context *context, int index);

int snug_run(snug_context *context);

#ifdef SNUG_TRACE
/* Supplied by the caller, and called after each step with the output rows that it made. */
void snug_trace(const snug_context *context, int task, int first_row, int row_count, const void *rows);
#endif
)";

std::string profile_hooks(const Module& module) {
  std::vector<std::string> operators;
  for (const TaskId id : running_tasks(module.plan)) {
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
  std::string text =
      banner(fmt::format("the model's interface, for the target {}", comment_text(module.target.name)));
  text += with_prefix(fmt::format(R"(#ifndef SNUG_H_INCLUDED
#define SNUG_H_INCLUDED

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#define SNUG_ARENA_BYTES {} /* all the RAM that the model uses, apart from the stack */
#define SNUG_PERSISTENT_BYTES {} /* the part of it that must be kept between runs */
#define SNUG_ALIGNMENT {}
#define SNUG_INPUT_COUNT {}
#define SNUG_OUTPUT_COUNT {}
)",
                                  module.plan.memories[arena_memory].bytes, persistent_bytes(program),
                                  memory_alignment_bytes, program.inputs.size(), program.outputs.size()),
                      module.name);
  for (size_t i = 0; i < program.inputs.size(); ++i)
    text += port_macros(module, program.inputs[i], "input", i);
  for (size_t i = 0; i < program.outputs.size(); ++i)
    text += port_macros(module, program.outputs[i], "output", i);
  text += state_macros(module);
  const char* lifetime = module.plan.preserves_inputs ? "A run leaves it intact." : "A run may overwrite it.";
  text += with_prefix(context_type(module) + fmt::format(functions, lifetime) + profile_hooks(module),
                      module.name);
  if (!kernel_interface.empty()) text += "\n/* ---- Custom operators ---- */\n" + kernel_interface;
  return text + "\n#ifdef __cplusplus\n}\n#endif\n#endif\n";
}

}  // namespace snugc
