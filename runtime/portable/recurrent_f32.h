#pragma once

#include "common/fixed_point.h"
#include "common/sequence.h"

enum { SNUG_RECURRENT_TILE = 8 };
enum { SNUG_LSTM, SNUG_GRU, SNUG_RNN };
enum { SNUG_SQUASH_TANH, SNUG_SQUASH_LOGISTIC, SNUG_SQUASH_RELU };

/* The two terms of one gate, for a tile of units. */
typedef struct {
  float of_input[SNUG_RECURRENT_TILE], of_hidden[SNUG_RECURRENT_TILE];
} snug_gate_terms;

typedef struct snug_recurrent_f32_params snug_recurrent_f32_params;
typedef void snug_gate_finder(snug_gate_terms *terms, const snug_recurrent_f32_params *p,
                              const snug_call *call, int32_t first_unit, int32_t gate, const float *in,
                              const float *hidden);

/* Weights: for each tile of units, and in it each gate, a row of floats for each input, for the bias, for
 * each hidden unit and for the second bias. A GRU that resets before its product needs `units` floats of
 * scratch. */
struct snug_recurrent_f32_params {
  snug_sequence sequence;
  int32_t inputs, units, gates;
  int32_t kind, squash, resets_after_product;
  float cell_clip;
  snug_gate_finder *find_gate; /* if set, it reads weights in a layout of its own */
};

void snug_recurrent_f32(const snug_recurrent_f32_params *p, const snug_call *call);
