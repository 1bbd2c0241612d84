/* Runs a generated model, and holds it to its promises. Every memory has exactly the declared size and no
 * more than the declared alignment, lies between guards, and is full of junk before each run, but for state.
 *
 * job.bin:      the model's number, the number of runs, and the inputs of each run
 * results.bin:  for each run, any traced rows, END_OF_TRACE, the cost, any tallies, and the outputs
 */
#include "harness.h"

#include <string.h>

#include "platform.h"

#ifdef HARNESS_SANITIZED
#include <sanitizer/asan_interface.h>
const char *__asan_default_options(void) { return "detect_leaks=0"; }
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

enum { GUARD_BYTES = 256, GUARD = 0xA5, PORT_ALIGNMENT = 4, END_OF_TRACE = -1, IDLE_STEPS = 16 };

static uint8_t *allocate(size_t bytes, size_t alignment) {
  uint8_t *memory = platform_allocate(bytes + 2 * (GUARD_BYTES + alignment));
  require(memory != NULL, "out of memory");
  memory += GUARD_BYTES;
  while ((uintptr_t)memory % (2 * alignment) != alignment) memory++;
  return memory;
}

static void fill_with_junk(uint8_t *memory, size_t bytes) {
  static uint32_t junk = 1;
  for (size_t i = 0; i < bytes; i++) {
    junk = junk * 1664525u + 1013904223u;
    memory[i] = (uint8_t)(junk >> 24);
  }
}

static void forget_all_but_state(const harness_model *model, const harness_memory *memory) {
  for (size_t at = 0; at < memory->bytes;) {
    harness_span next = {memory->bytes, 0};
    for (int i = 0; memory->start == model->state_memory && i < model->state_count; i++) {
      if (model->states[i].offset >= at && model->states[i].offset < next.offset) next = model->states[i];
    }
    fill_with_junk((uint8_t *)*memory->start + at, next.offset - at);
    at = next.offset + next.bytes;
  }
}

static void guard(uint8_t *memory, size_t bytes) {
  memset(memory - GUARD_BYTES, GUARD, GUARD_BYTES);
  memset(memory + bytes, GUARD, GUARD_BYTES);
  ASAN_POISON_MEMORY_REGION(memory - GUARD_BYTES, GUARD_BYTES);
  ASAN_POISON_MEMORY_REGION(memory + bytes, GUARD_BYTES);
}

static void check_guards(const uint8_t *memory, size_t bytes, const char *fault) {
  ASAN_UNPOISON_MEMORY_REGION(memory - GUARD_BYTES, bytes + GUARD_BYTES + GUARD_BYTES);
  for (int i = 0; i < GUARD_BYTES; i++)
    require(memory[-1 - i] == GUARD && memory[bytes + (size_t)i] == GUARD, fault);
}

int harness_read_row(void *user, int input, int row, void *destination) {
  harness_port *port = (harness_port *)user + input;
  require(row == port->next_row && row < port->rows, "the model asked for a row out of order");
  const size_t row_bytes = port->bytes / (size_t)port->rows;
  if (destination) memcpy(destination, port->given + (size_t)row * row_bytes, row_bytes);
  port->next_row++;
  return 0;
}

int harness_write_row(harness_port *port, int row, const void *source) {
  require(row == port->next_row && row < port->rows, "the model handed over a row out of order");
  const size_t row_bytes = port->bytes / (size_t)port->rows;
  memcpy(port->given + (size_t)row * row_bytes, source, row_bytes);
  port->next_row++;
  return 0;
}

static struct {
  uint8_t *destination;
  const void *source;
  size_t bytes;
} in_flight;

void harness_copy_start(void *user, void *destination, const void *source, size_t bytes) {
  (void)user;
  require(in_flight.destination == NULL, "the model started a copy before waiting for the last");
  in_flight.destination = memset(destination, GUARD, bytes);
  in_flight.source = source;
  in_flight.bytes = bytes;
}

void harness_copy_wait(void *user) {
  (void)user;
  require(in_flight.destination != NULL, "the model waited for a copy that it had not started");
  for (size_t i = 0; i < in_flight.bytes; i++) {
    require(in_flight.destination[i] == GUARD, "the model wrote where a copy was in flight");
  }
  memcpy(in_flight.destination, in_flight.source, in_flight.bytes);
  in_flight.destination = NULL;
}

void harness_trace(int task, int first_row, int row_count, const void *rows, size_t row_bytes) {
  const int32_t header[] = {task, first_row, row_count};
  if (row_count == 0 || row_bytes == 0) return;
  platform_write(header, sizeof header);
  platform_write(rows, (size_t)row_count * row_bytes);
}

void harness_begin_step(void) { platform_start_watch(); }

void harness_end_step(harness_tally *tally) {
  tally->time += platform_read_watch();
  tally->steps++;
}

/* Writes the tallies, less what the hooks themselves take, and clears them. */
static void take_tallies(const harness_model *model) {
  harness_tally *const idle = &model->tallies[model->tally_count];
  uint64_t hooks = UINT64_MAX;
  for (int i = 0; i < IDLE_STEPS; i++) {
    idle->time = 0;
    model->idle_step();
    if (idle->time < hooks) hooks = idle->time;
  }
  for (harness_tally *tally = model->tallies; tally != idle; tally++) {
    tally->time -= tally->time > tally->steps * hooks ? tally->steps * hooks : tally->time;
    platform_write(tally, sizeof *tally);
    *tally = (harness_tally){0, 0};
  }
}

static void give_input(const harness_model *model, int index) {
  harness_port *port = &model->ports[index];
  void *place = model->input(index);
  require((place == NULL) == (port->rows > 0), "an input must have an address unless it is streamed");
  require(!port->buffer || place == port->buffer, "an input is not in the caller's buffer");
  platform_read(port->given ? port->given : place, port->bytes);
  if (port->given && place) memcpy(place, port->given, port->bytes);
  port->next_row = 0;
}

static void check_input(const harness_model *model, int index) {
  const harness_port *port = &model->ports[index];
  require(port->next_row == port->rows, "the model never asked for some rows of a streamed input");
  if (port->given && port->rows == 0) {
    require(memcmp(model->input(index), port->given, port->bytes) == 0,
            "the model changed an input that it promises to leave intact");
  }
}

static void take_output(const harness_model *model, int index) {
  harness_port *port = &model->ports[model->input_count + index];
  const void *place = port->buffer ? port->buffer : model->output(index);
  require((place == NULL) == (port->rows > 0) && place == model->output(index),
          "an output has the wrong address");
  require(port->next_row == port->rows, "the model never handed over some rows of a streamed output");
  port->next_row = 0;
  platform_write(place ? place : port->given, port->bytes);
}

static void run_once(const harness_model *model) {
  const harness_port *const end = model->ports + model->input_count + model->output_count;
  for (int i = 0; i < model->memory_count; i++) {
    forget_all_but_state(model, &model->memories[i]);
    guard(*model->memories[i].start, model->memories[i].bytes);
  }
  for (const harness_port *port = model->ports; port != end; port++) {
    if (!port->buffer) continue;
    fill_with_junk(port->buffer, port->bytes);
    guard(port->buffer, port->bytes);
  }
  for (int i = 0; i < model->input_count; i++) give_input(model, i);

  int status = 0;
  const platform_cost cost = platform_measure(model->run, &status);
  if (status == HARNESS_ERROR_INDEX) platform_exit(-HARNESS_ERROR_INDEX);
  require(status == 0, "the model's run function returned an error");

  require(in_flight.destination == NULL, "the model left a copy in flight");
  for (int i = 0; i < model->memory_count; i++) {
    check_guards(*model->memories[i].start, model->memories[i].bytes, "the model wrote outside its arena");
  }
  for (const harness_port *port = model->ports; port != end; port++) {
    if (port->buffer) check_guards(port->buffer, port->bytes, "the model wrote outside an input or output");
  }
  for (int i = 0; i < model->input_count; i++) check_input(model, i);

  const int32_t end_of_trace = END_OF_TRACE;
  platform_write(&end_of_trace, sizeof end_of_trace);
  platform_write(&cost, sizeof cost);
  if (model->tallies) take_tallies(model);
  for (int i = 0; i < model->output_count; i++) take_output(model, i);
}

int main(void) {
  struct {
    int32_t model, runs;
  } job;
  platform_open();
  platform_read(&job, sizeof job);
  const harness_model *model = harness_models[job.model];

  for (int i = 0; i < model->memory_count; i++) {
    const harness_memory *memory = &model->memories[i];
    *memory->start = allocate(memory->bytes, memory->alignment);
    fill_with_junk(*memory->start, memory->bytes);
  }
  for (int i = 0; i < model->input_count + model->output_count; i++) {
    harness_port *port = &model->ports[i];
    if (model->external_io && port->rows == 0) port->buffer = allocate(port->bytes, PORT_ALIGNMENT);
    if (port->rows > 0 || (i < model->input_count && (model->preserves_inputs || model->external_io))) {
      port->given = allocate(port->bytes, PORT_ALIGNMENT);
    }
  }
  require(model->init() == 0, "the model's init function returned an error");
  for (int run = 0; run < job.runs; run++) run_once(model);
  platform_exit(0);
  return 0;
}
