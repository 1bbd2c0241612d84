#pragma once

#include "common/fixed_point.h"
#include "common/sequence.h"

enum { SNUG_RECURRENT_TILE = 8 };
enum { SNUG_LSTM, SNUG_GRU, SNUG_RNN };
enum { SNUG_SQUASH_TANH, SNUG_SQUASH_LOGISTIC, SNUG_SQUASH_RELU };

/* Weights: for each tile of units, and in it each gate, a row of floats for each input, for the bias, for
 * each hidden unit and for the second bias. A GRU that resets before its product needs `units` floats of
 * scratch. */
typedef struct {
  snug_sequence sequence;
  int32_t inputs, units, gates;
  int32_t kind, squash, resets_after_product;
  float cell_clip;
} snug_recurrent_f32_params;

void snug_recurrent_f32(const snug_recurrent_f32_params *p, const snug_call *call);
