#pragma once

#include "common/sequence.h"
#include "floats/tile.h"

enum { SNUG_LSTM, SNUG_GRU, SNUG_RNN };
enum { SNUG_SQUASH_TANH, SNUG_SQUASH_LOGISTIC, SNUG_SQUASH_RELU };

/* Some gates of one chunk of units. Each term is [gates, chunk_units], with its bias. */
typedef struct {
  int32_t first_unit, first_gate, gates;
  const float *in, *hidden;
  float *of_input, *of_hidden;
} snug_gates;

typedef struct snug_float_recurrent_params snug_float_recurrent_params;
typedef void snug_gate_finder(const snug_float_recurrent_params *p, const snug_call *call,
                              const snug_gates *g);

/* Scratch: the two terms of a chunk. A GRU that resets before its product has `units` floats before them, and
 * finds one gate at a time.
 * Weights: for each chunk, and each find in it: biases and panels on the input, and on the hidden state. */
struct snug_float_recurrent_params {
  snug_sequence sequence;
  int32_t inputs, units, gates, chunk_units;
  int32_t kind, squash, resets_first;
  float cell_clip;
  snug_gate_finder *find_gates; /* if set, it reads weights in a layout of its own */
  snug_panels on_input, on_hidden;
};

void snug_float_recurrent(const snug_float_recurrent_params *p, const snug_call *call);
