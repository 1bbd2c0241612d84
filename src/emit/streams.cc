// The C for outputs that leave row by row, and for an input whose rows do not wait.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "emit/parts.h"
#include "plan/pace.h"

namespace snugc {
namespace {

constexpr const char* write_rows_function = R"(
static int write_rows(const snug_context *context, int output, const snug_call *call) {
  int status = 0;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count && status == 0; row++) {
    status = context->write_row(context->user, output, (int)row, snug_row(call, 0, row));
  }
  return status;
}
)";

constexpr const char* pace_interface = R"(
/* Input {0} does not wait. The plan keeps pace with up to {1:g} rows a second at {2:g} MHz, while no step takes
 * over {3}% longer than estimated. Keep calling snug_step(), which returns as soon as it lacks a row. */
#define SNUG_PACED_INPUT {0}
#define SNUG_ERROR_OVERRUN (-6) /* a row came too early or out of turn, and the frame is lost */

/* For an interrupt handler. Ask for every row of every frame in turn, once the row two before it has ended.
 * Gives where to put its SNUG_INPUT{0}_ROW_BYTES, or NULL to let it go. */
void *snug_row_place(snug_context *context, int row);
/* The row has landed. It does no harm after NULL. */
void snug_row_done(snug_context *context, int row);

/* Whether snug_step() can do nothing until another row is done. */
int snug_waiting(const snug_context *context);
)";

// While a run is under way, each field has one writer, so none needs a lock.
constexpr const char* pace_functions = R"(
/* Keeps the accesses to a row on their own side of its handing over. */
static void fence(void) {{
#ifdef __GNUC__
  __sync_synchronize();
#endif
}}

void *snug_row_place(snug_context *context, int row) {{
  const uint32_t placed = context->placed_rows, progress = context->progress;
  const int is_within_frame = placed > 0 && placed < {end_row};
  if (row == 0 && (placed > 0 || progress < {first})) context->skipped_frames = context->skipped_frames + 1;
  if ((uint32_t)row != placed || placed == {end_row} || context->has_lost_row || progress < {first}) {{
    if (is_within_frame) context->has_lost_row = 1;
    return NULL;
  }}
  const uint32_t opening = openings[placed{per_band}];
  if (progress < opening) {{
    context->has_lost_row = 1;
    return NULL;
  }}
  context->placed_rows = placed + 1;
  if (opening == 0) return NULL;
  fence();
  const uint8_t *const memories[] = {{{memories}context->{memory}}};
  return snug_writable(snug_row_in(memories, &tasks[{task}].output, placed));
}}

void snug_row_done(snug_context *context, int row) {{
  if ((uint32_t)row >= context->placed_rows || (uint32_t)row < context->arrived_rows) return;
  fence();
  context->arrived_rows = (uint32_t)row + 1;
}}

static int lacks_rows(const snug_context *context) {{ return context->arrived_rows < context->awaited_rows; }}

static int has_lost_rows(const snug_context *context) {{
  return context->has_lost_row && context->placed_rows < context->awaited_rows;
}}

int snug_waiting(const snug_context *context) {{
  return snug_running(context) && lacks_rows(context) && !has_lost_rows(context);
}}

/* A loss is reported only at the lost row, when no earlier one can still be landing. */
static int await_rows(snug_context *context, uint32_t end_row, int *status) {{
  context->awaited_rows = end_row;
  if (has_lost_rows(context)) *status = SNUG_ERROR_OVERRUN;
  if (lacks_rows(context)) return 0;
  fence();
  return 1;
}}

static void publish(snug_context *context, uint32_t steps_done) {{
  if (context->progress == 0) {{
    context->placed_rows = 0;
    context->arrived_rows = 0;
    context->has_lost_row = 0;
    context->awaited_rows = 0;
  }}
  fence();
  context->progress = steps_done + 1;
}}
)";

// Each memory is a field of the context too.
void check_no_memory_is_called(const Module& module, std::initializer_list<std::string_view> fields) {
  for (const Memory& memory : module.plan.memories) {
    if (std::ranges::count(fields, memory.name) > 0)
      fail(Fault::invalid, "with these flags '{}' means something in the generated C; rename that memory",
           memory.name);
  }
}

}  // namespace

bool streams_output(const Module& module) {
  return std::ranges::any_of(module.program.outputs,
                             [](const Port& port) { return port.row_axis.has_value(); });
}

int64_t paced_input(const Module& module) {
  const std::vector<Port>& inputs = module.program.inputs;
  return std::ranges::find(inputs, module.program.pace.value().value, &Port::value) - inputs.begin();
}

int64_t paced_task(const Module& module) {
  const std::vector<TaskId> tasks = cpu_tasks(module.program, module.plan);
  return std::ranges::find(tasks, module.program.values[module.program.pace.value().value].makers.at(0)) -
         tasks.begin();
}

std::string stream_context_fields(const Module& module) {
  std::string code;
  if (streams_output(module)) {
    check_no_memory_is_called(module, {"write_row"});
    code +=
        R"(  /* Takes one row of a streamed output, which is gone once it returns. Each row comes once, top to
   * bottom. A result other than 0 stops the run, as that of read_row does. */
  int (*write_row)(void *user, int output, int row, const void *source);
)";
  }
  if (module.program.pace) {
    check_no_memory_is_called(module, {"skipped_frames", "progress", "placed_rows", "arrived_rows",
                                       "has_lost_row", "awaited_rows"});
    code +=
        R"(  /* Counts the frames that were let go, because they began while no run was waiting for one. */
  volatile uint32_t skipped_frames;
  /* The model's own, shared with the interrupt handler. */
  volatile uint32_t progress, placed_rows, arrived_rows, has_lost_row;
  uint32_t awaited_rows;
)";
  }
  return code;
}

std::string stream_declarations(const Module& module) {
  std::string code;
  if (streams_output(module))
    code += "\n#define SNUG_ERROR_WRITE_ROW (-7) /* an output is streamed, but write_row is not set */\n";
  if (const std::optional<Pace>& pace = module.program.pace) {
    const double clock_hz = module.target.clock_hz.value();
    append(code, pace_interface, paced_input(module), clock_hz / pace->row_cycles, clock_hz / 1e6,
           pace->headroom_percent);
  }
  return code;
}

std::string stream_functions(const Module& module) {
  std::string code = streams_output(module) ? write_rows_function : "";
  if (!module.program.pace) return code;
  const Openings openings = openings_of(module.program, module.plan);
  const MemoryId memory = module.plan.storage[module.program.pace->value].value().memory;
  std::string earlier_memories;
  for (int index = 0; index < index_of(memory); ++index) earlier_memories += "NULL, ";
  return code +
         fmt::format(
             pace_functions, fmt::arg("end_row", openings.end_row),
             fmt::arg("first", openings.first_step + 1),
             fmt::arg("per_band", openings.band_rows > 1 ? fmt::format(" / {}", openings.band_rows) : ""),
             fmt::arg("memories", earlier_memories), fmt::arg("memory", module.plan.memories[memory].name),
             fmt::arg("task", paced_task(module)));
}

}  // namespace snugc
