snug_probe_record snug_probe;

static snug_context model;
static snug_probe_source *input_source;
static snug_probe_sink *row_sink;

/* ---- The cycle counter. stop_counter() gives the firmware its settings back. ---- */

/* What the counter can count before it wraps; 0 if there is none. */
static uint32_t counter_mask;

#if defined SNUG_CYCLE_COUNTER

uint32_t SNUG_CYCLE_COUNTER(void);
static uint32_t ticks(void) { return SNUG_CYCLE_COUNTER(); }
static void stop_counter(void) {}

static const char *start_counter(void) {
  counter_mask = UINT32_MAX;
  return "your own counter";
}

#elif defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'

#define CORE_REGISTER(address) (*(volatile uint32_t *)(address))
#define CORE_DEMCR CORE_REGISTER(0xE000EDFC)
#define CORE_DWT_CTRL CORE_REGISTER(0xE0001000)
#define CORE_DWT_CYCCNT CORE_REGISTER(0xE0001004)
#define CORE_DWT_LAR CORE_REGISTER(0xE0001FB0)
#define CORE_SYST_CSR CORE_REGISTER(0xE000E010)
#define CORE_SYST_RVR CORE_REGISTER(0xE000E014)
#define CORE_SYST_CVR CORE_REGISTER(0xE000E018)

enum { TRACE_ENABLE = 1 << 24, COUNTER_ENABLE = 1, CORE_CLOCK = 4, SYSTICK_MASK = 0xFFFFFF };

static uint32_t saved[2];

static uint32_t ticks(void) {
  return counter_mask == UINT32_MAX ? CORE_DWT_CYCCNT : counter_mask ? 0 - CORE_SYST_CVR : 0;
}

static void stop_counter(void) {
  if (counter_mask == UINT32_MAX) {
    CORE_DWT_CTRL = saved[1];
    CORE_DEMCR = saved[0];
  } else if (counter_mask) {
    CORE_SYST_CSR = saved[0];
    CORE_SYST_RVR = saved[1];
  }
  counter_mask = 0;
}

/* A chip may leave either counter out, and then its registers read as 0. */
static int keeps_counter(void) {
  const uint32_t first = ticks();
  for (int i = 0; i < 10000; i++) {
    if (ticks() != first) return 1;
  }
  stop_counter();
  return 0;
}

static const char *start_counter(void) {
#ifdef __GNUC__
  uint32_t control, exception;
  __asm__ volatile("mrs %0, control\n mrs %1, ipsr" : "=l"(control), "=l"(exception));
  if ((control & 1) && !exception) return ""; /* an unprivileged thread would fault */
#endif
#if __ARM_ARCH_ISA_THUMB >= 2
  saved[0] = CORE_DEMCR;
  CORE_DEMCR = saved[0] | TRACE_ENABLE;
  CORE_DWT_LAR = 0xC5ACCE55; /* a Cortex-M7 starts locked */
  saved[1] = CORE_DWT_CTRL;
  CORE_DWT_CTRL = saved[1] | COUNTER_ENABLE;
  counter_mask = UINT32_MAX;
  if (keeps_counter()) return "the DWT";
#endif
  /* SysTick serves only if the firmware has no use for it, and no step comes near its range. */
  saved[0] = CORE_SYST_CSR;
  if ((saved[0] & COUNTER_ENABLE) || SNUG_LONGEST_STEP_CYCLES > SYSTICK_MASK / 4) return "";
  saved[1] = CORE_SYST_RVR;
  CORE_SYST_RVR = SYSTICK_MASK;
  CORE_SYST_CVR = 0;
  CORE_SYST_CSR = CORE_CLOCK | COUNTER_ENABLE;
  counter_mask = SYSTICK_MASK;
  return keeps_counter() ? "SysTick" : "";
}

#elif defined __XTENSA__ && defined ESP_PLATFORM

static uint32_t ticks(void) {
  uint32_t count;
  __asm__ volatile("rsr %0, ccount" : "=r"(count));
  return count;
}

static void stop_counter(void) {}

static const char *start_counter(void) {
  counter_mask = UINT32_MAX;
  return "CCOUNT";
}

#else

static uint32_t ticks(void) { return 0; }
static void stop_counter(void) {}
static const char *start_counter(void) { return ""; }

#endif

/* A stopwatch, which adds to `watched`. */
static uint32_t started;
static uint64_t *watched;

static void start_watch(void) { started = ticks(); }

static void stop_watch(void) {
  const uint32_t cycles = (ticks() - started) & counter_mask;
  *watched += cycles;
}

/* ---- The stack. It is painted within a frame, so that a stack's own guards see an overflow. ---- */

#define PAINT 0xC5A7E19Bu

static uintptr_t painted;

#ifdef __GNUC__
#define UNGUARDED __attribute__((no_sanitize_address))
#else
#define UNGUARDED
#endif

UNGUARDED static void paint_stack(void) {
  volatile uint32_t words[PROBE_PAINTED_BYTES / 4];
  for (int i = 0; i < PROBE_PAINTED_BYTES / 4; i++) words[i] = PAINT;
  painted = (uintptr_t)words;
}

UNGUARDED static uint32_t stack_used(void) {
  uint32_t bytes = PROBE_PAINTED_BYTES;
  for (const volatile uint32_t *word = (uint32_t *)painted; bytes > 0 && *word == PAINT; word++) bytes -= 4;
  return bytes;
}

/* ---- Runs ---- */

uint32_t snug_probe_checksum(uint32_t so_far, const void *data, size_t bytes) {
  static const uint32_t table[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4,
                                     0x4db26158, 0x5005713c, 0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
                                     0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};
  uint32_t sum = ~so_far;
  for (size_t i = 0; i < bytes; i++) {
    sum ^= ((const uint8_t *)data)[i];
    sum = sum >> 4 ^ table[sum & 15];
    sum = sum >> 4 ^ table[sum & 15];
  }
  return ~sum;
}

static int fetch_row(void *user, int input, int row, void *destination) {
  const uint32_t bytes = piece_bytes[input];
  (void)user;
  stop_watch();
  const int status = input_source(input, (uint32_t)row * bytes, destination, bytes);
  start_watch();
  return status;
}

void snug_probe_attach(const snug_context *context, snug_probe_source *source) {
  model = *context;
  model.read_row = fetch_row;
  input_source = source;
  snug_probe.counter = start_counter();
  stop_counter();
}

int snug_probe_has_right_weights(void) {
  const uint8_t *const weights = PROBE_WEIGHTS;
  return (weights ? snug_probe_checksum(0, weights + PROBE_WEIGHTS_START, PROBE_WEIGHTS_LENGTH) : 0) ==
         PROBE_WEIGHTS_CHECKSUM;
}

int snug_probe_reset(void) { return snug_init(&model); }

const uint8_t *snug_probe_result(int output) { return snug_output(&model, output); }

static int prepare(void) {
  int status = 0;
  for (int i = 0; i < SNUG_INPUT_COUNT && status == 0; i++) {
    void *const place = snug_input(&model, i);
    if (place) status = input_source(i, 0, place, piece_bytes[i]);
  }
  memset(&snug_probe, 0, sizeof snug_probe);
  snug_probe.counter = start_counter();
  return status;
}

int snug_probe_measure(void) {
  /* A call through these is never inlined, so each frame starts where the model's does. */
  void (*const volatile paint)(void) = paint_stack;
  uint32_t (*const volatile scan)(void) = stack_used;
  int status = prepare();
  /* In slices, so that the counter cannot come round within one. */
  const uint64_t slice = counter_mask ? counter_mask / 4 / (SNUG_LONGEST_STEP_CYCLES + 1ull) : UINT32_MAX;
  const int steps = slice > SNUG_STEP_COUNT ? SNUG_STEP_COUNT : slice > 0 ? (int)slice : 1;
  watched = &snug_probe.cycles;
  paint();
  for (int runs = status == 0; runs; runs = snug_running(&model)) {
    start_watch();
    status = snug_step(&model, steps);
    stop_watch();
  }
  snug_probe.stack_bytes = scan();
  stop_counter();
  return status;
}

void snug_probe_step_begins(const snug_context *context, int task) {
  (void)context;
  watched = &snug_probe.tasks[task].cycles;
  start_watch();
}

void snug_probe_step_ends(const snug_context *context, int task) {
  (void)context;
  stop_watch();
  snug_probe.tasks[task].steps++;
}

void snug_probe_rows_made(const snug_context *context, int task, int first_row, int row_count,
                          const void *rows) {
  const int first = first_row / task_rows[task].fold;
  const int count = (first_row + row_count) / task_rows[task].fold - first;
  const uint32_t bytes = (uint32_t)count * task_rows[task].bytes;
  (void)context;
  if (bytes == 0) return;
  snug_probe.tasks[task].checksum = snug_probe_checksum(snug_probe.tasks[task].checksum, rows, bytes);
  if (row_sink) row_sink(task, first, count, rows, bytes);
}

/* What the hooks add to a step: the least of a few with nothing between them, in the spare task. */
static uint64_t hook_cycles(void) {
  void (*const volatile begin)(const snug_context *, int) = snug_probe_step_begins;
  void (*const volatile end)(const snug_context *, int) = snug_probe_step_ends;
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < 8; i++) {
    snug_probe.tasks[PROBE_TASKS].cycles = 0;
    begin(&model, PROBE_TASKS);
    end(&model, PROBE_TASKS);
    if (*watched < least) least = *watched;
  }
  return least;
}

int snug_probe_observe(snug_probe_sink *sink) {
  int status = prepare();
  const uint64_t hooks = hook_cycles();
  row_sink = sink;
  if (status == 0) status = snug_observed_run(&model);
  stop_counter();
  for (int task = 0; task < PROBE_TASKS; task++) {
    const uint64_t added = hooks * snug_probe.tasks[task].steps;
    uint64_t *const cycles = &snug_probe.tasks[task].cycles;
    *cycles = *cycles > added ? *cycles - added : 0;
  }
  return status;
}
