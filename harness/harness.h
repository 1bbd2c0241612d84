/* A generated model as the harness sees it, whatever its name. adapter.c makes one. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  size_t bytes;
  int rows;        /* 0 unless it is streamed */
  int next_row;    /* of those that are streamed */
  uint8_t *buffer; /* the caller's buffer, with external I/O */
  uint8_t *given;  /* an input as it was given, if it is streamed or must stay intact */
} harness_port;

typedef struct {
  size_t arena_bytes;
  size_t alignment;
  int input_count;
  int output_count;
  harness_port *ports; /* the inputs, then the outputs */
  int external_io;
  int preserves_inputs;
  int (*init)(void *arena);
  void *(*input)(int index);
  const void *(*output)(int index);
  void (*run)(void *status);
} harness_model;

extern const harness_model *const harness_models[];

/* `user` is the model's ports. */
int harness_read_row(void *user, int input, int row, void *destination);

void harness_trace(int task, int first_row, int row_count, const void *rows, size_t row_bytes);

#endif
