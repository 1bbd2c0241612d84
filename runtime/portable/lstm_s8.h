#pragma once

#include "portable/lstm_cell.h"
#include "portable/tile_product.h"

/* What a loop in assembly has built in. */
typedef struct {
  int32_t tile_units;
  snug_lstm_cell cell;
  snug_multiplier of_input[SNUG_LSTM_GATES], of_hidden[SNUG_LSTM_GATES];
  snug_limits limits;
} snug_lstm_rule;

typedef struct {
  const uint32_t
      *sums; /* of the input for each gate of each unit of a whole tile; then of the hidden state */
  const uint8_t *biases, *table;
  const snug_int16 *cell;
  snug_int16 *next_cell;
  int8_t *next_hidden;
  int32_t units;
} snug_lstm_tile;

typedef void snug_lstm_gates(const snug_lstm_tile *tile, const snug_lstm_rule *rule);

/* Weights: for each gate of each unit, the 32-bit biases of its two sums, which hold the zero points' share;
 * the table of the gates' loop; and those of the stages. Scratch: a tile's sums, if the stack cannot hold
 * them, and then the stages'. */
typedef struct {
  snug_sequence sequence;
  snug_lstm_gates *gates;
  snug_lstm_rule rule;
  snug_stage input_product, hidden_product;
} snug_lstm_s8_params;

void snug_lstm_s8(const snug_lstm_s8_params *p, const snug_call *call);
