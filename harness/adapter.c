/* Presents one model to the harness. snugc writes a copy for each, with the model's name as the prefix,
 * after the model's header and the macros MEMORIES, PORTS, EXTERNAL_IO, PRESERVES_INPUTS and TRACED_TASKS. */
#include "harness.h"

static harness_port ports[] = {PORTS};
static snug_context context;
static const harness_memory memories[] = {MEMORIES};
#if SNUG_PERSISTENT_BYTES > 0
static const harness_span states[] = SNUG_STATE_SPANS;
#endif

#ifdef SNUG_ERROR_WRITE_ROW
static int write_row(void *user, int output, int row, const void *source) {
  return harness_write_row((harness_port *)user + SNUG_INPUT_COUNT + output, row, source);
}
#endif

static int init(void) {
#ifdef SNUG_ERROR_WRITE_ROW
  context.write_row = write_row;
#endif
#ifdef SNUG_WEIGHTS_BYTES
  context.weights = snug_weights_file;
#endif
#ifdef HARNESS_LATE_COPIES
  context.copy_start = harness_copy_start;
  context.copy_wait = harness_copy_wait;
#endif
  context.read_row = harness_read_row;
  context.user = ports;
#if EXTERNAL_IO && SNUG_INPUT_COUNT > 0
  for (int i = 0; i < SNUG_INPUT_COUNT; i++) context.inputs[i] = ports[i].buffer;
#endif
#if EXTERNAL_IO
  for (int i = 0; i < SNUG_OUTPUT_COUNT; i++) context.outputs[i] = ports[SNUG_INPUT_COUNT + i].buffer;
#endif
  return snug_init(&context);
}

static void *input(int index) { return snug_input(&context, index); }
static const void *output(int index) { return snug_output(&context, index); }

#ifdef SNUG_PACED_INPUT
/* The worst sensor that is allowed: each row lands as soon as its place is open. snugc defines OPENING_STEPS
 * and OPENING_ROWS. */
static void run(void *result) {
  static const uint32_t openings[] = {OPENING_STEPS};
  harness_port *const port = &ports[SNUG_PACED_INPUT];
  int status, count = 1;
  do {
    status = snug_step(&context, count);
    count = SNUG_STEP_COUNT;
    for (int row = port->next_row; row < port->rows; row++) {
      const size_t band = (size_t)row / OPENING_ROWS;
      if (band < sizeof openings / sizeof *openings && openings[band] > context.next_step) {
        count = (int)(openings[band] - context.next_step);
        break;
      }
      harness_read_row(ports, SNUG_PACED_INPUT, row, snug_row_place(&context, row));
      snug_row_done(&context, row);
    }
  } while (status == 0 && snug_running(&context) && !snug_waiting(&context));
  *(int *)result = snug_running(&context) ? SNUG_ERROR_OVERRUN : status;
}
#else
static void run(void *status) { *(int *)status = snug_run(&context); }
#endif

#ifdef SNUG_TRACE
void snug_trace(const snug_context *traced, int task, int first_row, int row_count, const void *rows) {
  /* A task that accumulates finishes a row of its output once in `fold` rows of its own. */
  static const struct {
    size_t row_bytes;
    int fold;
  } tasks[] = {TRACED_TASKS};
  const int first = first_row / tasks[task].fold;
  const int end = (first_row + row_count) / tasks[task].fold;
  harness_trace(task, first, end - first, rows, tasks[task].row_bytes);
  (void)traced;
}
#endif

#ifdef SNUG_PROFILE
static harness_tally tallies[SNUG_TASK_COUNT + 1];

void snug_profile_begin(const snug_context *profiled, int task) {
  (void)profiled, (void)task;
  harness_begin_step();
}

void snug_profile_end(const snug_context *profiled, int task) {
  (void)profiled;
  harness_end_step(&tallies[task]);
}

/* Calls the hooks as a step does, with nothing between them, into the spare tally. */
static void idle_step(void) {
  void (*volatile begin)(const snug_context *, int) = snug_profile_begin;
  void (*volatile end)(const snug_context *, int) = snug_profile_end;
  begin(&context, SNUG_TASK_COUNT);
  end(&context, SNUG_TASK_COUNT);
}
#endif

const harness_model snug_harness_model = {
    .memories = memories,
    .memory_count = sizeof memories / sizeof *memories,
#if SNUG_PERSISTENT_BYTES > 0
    .state_memory = &context.SNUG_STATE_MEMORY,
    .states = states,
    .state_count = SNUG_STATE_COUNT,
#endif
    .input_count = SNUG_INPUT_COUNT,
    .output_count = SNUG_OUTPUT_COUNT,
    .ports = ports,
    .external_io = EXTERNAL_IO,
    .preserves_inputs = PRESERVES_INPUTS,
    .init = init,
    .input = input,
    .output = output,
    .run = run,
#ifdef SNUG_PROFILE
    .tallies = tallies,
    .tally_count = SNUG_TASK_COUNT,
    .idle_step = idle_step,
#endif
};
