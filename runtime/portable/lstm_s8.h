#pragma once

#include "portable/lstm_cell.h"
#include "portable/tile_product.h"

/* Weights, after the table: for each gate of each unit, the 32-bit biases of its two sums, which hold the
 * zero points' share; then those of the stages, whose rows are in that order too. Scratch: both sums of a
 * tile. */
typedef struct {
  snug_sequence sequence;
  snug_lstm_cell cell;
  int32_t tiles, tile_units;
  snug_multiplier of_input[SNUG_LSTM_GATES], of_hidden[SNUG_LSTM_GATES];
  snug_limits limits;
  snug_stage input_product, hidden_product;
} snug_lstm_s8_params;

void snug_lstm_s8(const snug_lstm_s8_params *p, const snug_call *call);
