#pragma once

#include <stdint.h>

typedef enum {
  SNUG_INT8,
  SNUG_UINT8,
  SNUG_INT16,
  SNUG_INT32,
  SNUG_UINT32,
  SNUG_INT64,
  SNUG_UINT64,
  SNUG_FLOAT32,
  SNUG_BOOL
} snug_type;

/* Row-major, and aligned to its element or to 4 bytes, whichever is less. */
typedef struct {
  snug_type type;
  uint32_t bytes;
  int32_t rank;
  int32_t shape[6];
  float scale; /* 0 unless it is quantised with one scale */
  int32_t zero_point;
} snug_tensor;

/* One call of a custom operator. */
typedef struct {
  void *user;   /* from the context */
  int instance; /* the operator's index in its graph, which tells several uses apart */
  int input_count, output_count;
  const uint8_t *options; /* as in the model */
  uint32_t options_bytes;
  const void *internal[2];
} snug_user_call;

/* These give an operand's data, and describe it in `*tensor` unless that is NULL. No two outputs overlap,
 * nor does an output overlap an input. */
const void *snug_user_input(const snug_user_call *call, int index, const snug_tensor **tensor);
void *snug_user_output(const snug_user_call *call, int index, const snug_tensor **tensor);

/* Supplied by the caller. A result other than 0 stops the run, and is returned by snug_run(). */
typedef int snug_user_function(const snug_user_call *call);
