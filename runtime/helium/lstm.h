#pragma once

#include "common/sequence.h"

/* One step of an int8 LSTM. Weights: the table of its activations; then for each four units, each of their
 * eight sums' weights and biases. */
typedef void snug_lstm_routine(const snug_time_step *step, const uint8_t *weights);

typedef struct {
  snug_sequence sequence;
  snug_lstm_routine *routine;
} snug_helium_lstm_params;

void snug_helium_lstm(const snug_helium_lstm_params *p, const snug_call *call);
