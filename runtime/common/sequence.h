/* Runs a recurrent layer along time. Row r of the input and of the output is step r / batch of sequence
 * r % batch. Inputs 1 and 2 are the first hidden and cell states, and the call's state holds the later ones.
 * Any output rows after the last step hold the last cell states.
 *
 * A layer with one step has no state. If it has cells, it makes all its rows in one call. */
#pragma once

#include "common/call.h"

typedef struct {
  int32_t steps, batch;
  int32_t hidden_bytes, cell_bytes; /* of one sequence */
} snug_sequence;

/* One step of one sequence. `next_cell` may be `cell`. */
typedef struct {
  const void *in, *hidden, *cell;
  void *next_hidden, *next_cell;
} snug_time_step;

typedef void snug_step_function(const void *params, const snug_call *call, const snug_time_step *step);

void snug_run_sequence(const snug_sequence *s, snug_step_function *run, const void *params,
                       const snug_call *call);
