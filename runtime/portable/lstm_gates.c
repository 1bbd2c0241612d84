#include "portable/lstm_gates.h"

void snug_plain_lstm_gates(const snug_lstm_tile *tile, const snug_lstm_rule *rule) {
  const uint32_t *of_input = tile->sums, *of_hidden = of_input + rule->tile_units * SNUG_LSTM_GATES;
  const uint8_t *biases = tile->biases;
  for (int32_t unit = 0; unit < tile->units; unit++) {
    int32_t gates[SNUG_LSTM_GATES];
    for (int gate = 0; gate < SNUG_LSTM_GATES; gate++, biases += 8) {
      const uint32_t first = *of_input++ + (uint32_t)snug_load_s32(biases);
      const uint32_t second = *of_hidden++ + (uint32_t)snug_load_s32(biases + 4);
      gates[gate] = snug_add_s16(snug_rescale((int32_t)first, rule->of_input[gate]),
                                 snug_rescale((int32_t)second, rule->of_hidden[gate]));
    }
    const int32_t hidden =
        snug_lstm_unit(&rule->cell, tile->table, tile->cell + unit, tile->next_cell + unit, gates);
    tile->next_hidden[unit] = snug_saturate(hidden, rule->limits);
  }
}
