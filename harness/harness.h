/* A generated model as the harness sees it, whatever its name. adapter.c makes one. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stddef.h>
#include <stdint.h>

enum { HARNESS_ERROR_INDEX = -4 }; /* as in a model's header */

typedef struct {
  size_t bytes;
  int rows;        /* 0 unless it is streamed */
  int next_row;    /* of those that are streamed */
  uint8_t *buffer; /* the caller's buffer, with external I/O */
  uint8_t *given;  /* all its rows, if it is streamed; or an input that must stay intact */
} harness_port;

/* Of one task in one run. */
typedef struct {
  uint64_t steps;
  uint64_t time; /* as platform_read_watch() counts it */
} harness_tally;

typedef struct {
  size_t offset, bytes;
} harness_span;

typedef struct {
  size_t bytes, alignment;
  void **start; /* its field of the context */
} harness_memory;

typedef struct {
  const harness_memory *memories; /* the writable ones */
  int memory_count;
  void *const *state_memory;
  const harness_span *states; /* what that memory must keep between runs */
  int state_count;
  int input_count;
  int output_count;
  harness_port *ports; /* the inputs, then the outputs */
  int external_io;
  int preserves_inputs;
  int (*init)(void);
  void *(*input)(int index);
  const void *(*output)(int index);
  void (*run)(void *status);
  /* If the model is profiled: a tally for each task, and one more for idle_step(). */
  harness_tally *tallies;
  int tally_count;
  void (*idle_step)(void);
} harness_model;

extern const harness_model *const harness_models[];

/* `user` is the model's ports. Without a destination, the row is let go. */
int harness_read_row(void *user, int input, int row, void *destination);
int harness_write_row(harness_port *port, int row, const void *source);

/* The worst copy engine that is allowed: it spoils the destination at once, and copies when waited for. */
void harness_copy_start(void *user, void *destination, const void *source, size_t bytes);
void harness_copy_wait(void *user);

void harness_trace(int task, int first_row, int row_count, const void *rows, size_t row_bytes);

void harness_begin_step(void);
void harness_end_step(harness_tally *tally);

#endif
