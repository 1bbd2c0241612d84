#pragma once

#include "linear/wide.h"
#include "portable/lstm_cell.h"

/* Weights, after the table: int64 biases [4, units], and int8 [4, units, inputs] and [4, units, units]. */
typedef struct {
  snug_sequence sequence;
  snug_lstm_cell cell;
  int32_t inputs, units;
  snug_wide_record of_input[SNUG_LSTM_GATES], of_hidden[SNUG_LSTM_GATES]; /* without biases */
} snug_lstm_s16_params;

void snug_lstm_s16(const snug_lstm_s16_params *p, const snug_call *call);
