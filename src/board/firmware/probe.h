#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#error "the self-test and the agent need a little-endian CPU"
#endif

/* Gives some bytes of an input, whose rows follow each other if it is streamed. Returns 0 on success. */
typedef int snug_probe_source(int input, uint32_t offset, void *destination, uint32_t bytes);
typedef void snug_probe_sink(int task, int first_row, int row_count, const void *rows, uint32_t bytes);

/* Of the last run. Neither the source nor the sink counts in the cycles. */
typedef struct {
  const char *counter; /* empty if there is none */
  uint64_t cycles;
  uint32_t stack_bytes; /* 0 if the run was observed; PROBE_PAINTED_BYTES for that or more */
  struct {
    uint64_t cycles;
    uint32_t steps;
    uint32_t checksum; /* of the rows that it made */
  } tasks[PROBE_TASKS + 1];
} snug_probe_record;

extern snug_probe_record snug_probe;

/* A context whose memories are static arrays. */
snug_context *snug_probe_own_memory(void);

/* Keeps a copy of the context for the functions below, and finds a cycle counter. */
void snug_probe_attach(const snug_context *context, snug_probe_source *source);
int snug_probe_has_right_weights(void);

/* These return what the model does. The second runs the firmware's own code, and the third the copy of its
 * loop that has hooks. */
int snug_probe_reset(void);
int snug_probe_measure(void);
int snug_probe_observe(snug_probe_sink *sink);

const uint8_t *snug_probe_result(int output);

/* CRC-32, as zlib's. It starts from 0. */
uint32_t snug_probe_checksum(uint32_t so_far, const void *data, size_t bytes);

/* That copy, and its hooks. */
int snug_observed_run(snug_context *context);
void snug_probe_step_begins(const snug_context *context, int task);
void snug_probe_step_ends(const snug_context *context, int task);
void snug_probe_rows_made(const snug_context *context, int task, int first_row, int row_count,
                          const void *rows);
