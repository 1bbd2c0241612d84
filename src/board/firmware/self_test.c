/* ---- Printing, a line at a time ---- */

static void (*print_text)(const char *text);
static char line[120];
static size_t line_length;

static void add(const char *text) {
  while (*text && line_length < sizeof line - 2) line[line_length++] = *text++;
}

/* With commas, and ending at `column` if the line is shorter. */
static void add_number(uint64_t number, size_t column) {
  char text[27] = "";
  size_t first = sizeof text - 1;
  for (int digits = 0; digits == 0 || number > 0; digits++, number /= 10) {
    if (digits > 0 && digits % 3 == 0) text[--first] = ',';
    text[--first] = (char)('0' + number % 10);
  }
  while (line_length + sizeof text - 1 - first < column) add(" ");
  add(text + first);
}

static void finish_line(const char *text) {
  add(text);
  line[line_length++] = '\n';
  line[line_length] = 0;
  line_length = 0;
  print_text(line);
}

/* ---- Comparing ---- */

static uint32_t run_number;

static int fetch_stored(int input, uint32_t offset, void *destination, uint32_t bytes) {
  memcpy(destination, stored_inputs[input].runs + (size_t)run_number * stored_inputs[input].bytes + offset,
         bytes);
  return 0;
}

/* Elements of every type are ordered as these numbers are, so no floating point is needed. NaN comes last. */
static uint64_t rank_of(const struct stored_output *output, const uint8_t *elements, size_t index) {
  const uint64_t sign = (uint64_t)1 << (8 * output->element_bytes - 1);
  uint64_t bits = 0;
  memcpy(&bits, elements + index * output->element_bytes, output->element_bytes);
  if (output->kind != IS_FLOAT) return output->kind == IS_SIGNED ? bits ^ sign : bits;
  const uint64_t magnitude = bits & ~sign;
  return magnitude > 0x7f800000 ? UINT64_MAX : bits & sign ? sign - magnitude : sign + magnitude;
}

static void start_finding(void) {
  add("In run ");
  add_number(run_number + 1, 0);
  add(", ");
}

static int has_right_outputs(int status) {
  if (status != 0) {
    start_finding();
    add(status < 0 ? "the model returned -" : "the model returned ");
    add_number(status < 0 ? 0 - (uint64_t)status : (uint64_t)status, 0);
    finish_line(".");
    return 0;
  }
  int are_right = 1;
  for (int i = 0; i < SNUG_OUTPUT_COUNT; i++) {
    const struct stored_output *const output = &stored_outputs[i];
    uint32_t wrong = 0, first = 0;
    for (uint32_t index = 0; index < output->count; index++) {
      const size_t place = (size_t)run_number * output->count + index;
      const uint64_t rank = rank_of(output, snug_probe_result(i), index);
      if (rank >= rank_of(output, output->least, place) && rank <= rank_of(output, output->most, place))
        continue;
      if (wrong++ == 0) first = index;
    }
    if (wrong == 0) continue;
    are_right = 0;
    start_finding();
    add("output ");
    add_number((uint64_t)i, 0);
    add(" differs in ");
    add_number(wrong, 0);
    add(" of ");
    add_number(output->count, 0);
    add(" elements, first in element ");
    add_number(first, 0);
    finish_line(".");
  }
  return are_right;
}

static int has_right_tensors(void) {
  for (int task = 0; task < PROBE_TASKS; task++) {
    if (!stored_tasks[task].has_checksum) continue;
    if (snug_probe.tasks[task].checksum == stored_checksums[run_number][task]) continue;
    const char *label = stored_operators[stored_tasks[task].line].label;
    while (*label == ' ') label++;
    start_finding();
    add("the first operator that differs is ");
    add(label);
    finish_line(".");
    return 0;
  }
  return 1;
}

/* ---- The report ---- */

static void print_cycles(const char *label, uint64_t cycles, uint64_t estimated_cycles) {
  add(label);
  if (*snug_probe.counter) add_number(cycles, TEST_CYCLES_COLUMN);
  add_number(estimated_cycles, TEST_ESTIMATE_COLUMN);
  finish_line("");
}

static void print_measurements(uint64_t cycles, uint32_t stack_bytes) {
  finish_line(TEST_HEADING);
  for (int i = 0; i < TEST_OPERATORS; i++) {
    uint64_t own_cycles = 0;
    for (int task = 0; task < PROBE_TASKS; task++) {
      if (stored_tasks[task].line == i) own_cycles += snug_probe.tasks[task].cycles;
    }
    print_cycles(stored_operators[i].label, own_cycles, stored_operators[i].estimated_cycles);
  }
  print_cycles("      the whole run", cycles, TEST_ESTIMATED_CYCLES);
  if (*snug_probe.counter) {
    add("Cycles were counted by ");
    add(snug_probe.counter);
    finish_line(".");
  } else {
    finish_line("No cycles were measured: there is no free counter that this code knows. See snug_board.h.");
  }
  add(stack_bytes < PROBE_PAINTED_BYTES ? "Stack: " : "Stack: at least ");
  add_number(stack_bytes, 0);
  finish_line(" bytes used, " TEST_ESTIMATED_STACK " estimated.");
}

int snug_self_test_in(const snug_context *context, void (*print)(const char *text)) {
  print_text = print;
  finish_line(TEST_TITLE);
  snug_probe_attach(context, fetch_stored);
  run_number = 0;
  int status = snug_probe_reset();
  int passes = status == 0 || has_right_outputs(status);
  if (passes) {
    /* First the firmware's own code, */
    uint64_t cycles = 0;
    uint32_t stack_bytes = 0;
    for (; run_number < TEST_RUNS && passes; run_number++) {
      status = snug_probe_measure();
      passes = has_right_outputs(status);
      cycles = snug_probe.cycles;
      if (snug_probe.stack_bytes > stack_bytes) stack_bytes = snug_probe.stack_bytes;
    }
    /* and then the same runs with a look at each step. */
    int agrees = status == 0 && snug_probe_reset() == 0;
    for (run_number = 0; run_number < TEST_RUNS && agrees; run_number++) {
      status = snug_probe_observe(NULL);
      agrees = (status != 0 || has_right_tensors()) && (!passes || has_right_outputs(status));
    }
    passes = passes && agrees;
    if (!snug_probe_has_right_weights()) {
      finish_line("The weights are not those that were compiled.");
      passes = 0;
    }
    if (status == 0) print_measurements(cycles, stack_bytes);
    (void)snug_probe_reset();
  }
  finish_line(passes ? "PASS" : "FAIL");
  return !passes;
}

int snug_self_test(void (*print)(const char *text)) {
  return snug_self_test_in(snug_probe_own_memory(), print);
}
