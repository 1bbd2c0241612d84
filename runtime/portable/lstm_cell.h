/* What the integer LSTMs share. A gate is Q3.12 before its activation and Q0.15 after, and cells are int16.
 * Their weights hold the table of the logistic function. */
#pragma once

#include "common/fixed_point.h"
#include "common/sequence.h"
#include "typed/sigmoid.h"

enum { SNUG_LSTM_GATES = 4, SNUG_LSTM_TABLE_BYTES = 512 };

typedef struct {
  snug_multiplier update, output;
  int32_t min, max;
  int32_t factor, shift; /* from a cell to the steps of the table */
} snug_lstm_cell;

static inline int32_t snug_clamp_s16(int32_t x) {
  return x < INT16_MIN ? INT16_MIN : x > INT16_MAX ? INT16_MAX : x;
}

static inline int32_t snug_add_s16(int32_t a, int32_t b) {
  return snug_clamp_s16(snug_clamp_s16(a) + snug_clamp_s16(b));
}

/* Writes the unit's next cell, and returns its hidden value, without a zero point or a clamp. */
static inline int32_t snug_lstm_unit(const snug_lstm_cell *p, const uint8_t *table_bytes,
                                     const snug_int16 *last_cell, snug_int16 *next_cell,
                                     const int32_t gates[SNUG_LSTM_GATES]) {
  const snug_int16 *table = (const snug_int16 *)table_bytes;
  const snug_multiplier from_q15 = {1 << 30, -14};
  const int32_t update = snug_table_logistic(table, 3 * gates[0]) * snug_table_tanh(table, 3 * gates[2]);
  const int32_t kept = snug_table_logistic(table, 3 * gates[1]) * snug_read_int16(last_cell);
  int32_t cell = snug_add_s16(snug_rescale(kept, from_q15), snug_rescale(update, p->update));
  cell = cell < p->min ? p->min : cell > p->max ? p->max : cell;
  snug_write_int16(next_cell, (int16_t)cell);

  const int32_t squashed = snug_table_tanh(table, (cell * p->factor + (1 << p->shift >> 1)) >> p->shift);
  return snug_rescale(squashed * snug_table_logistic(table, 3 * gates[3]), p->output);
}
