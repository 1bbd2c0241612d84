#include "portable/lstm_s8.h"

static void snug_lstm_s8_step(const void *params, const snug_call *call, const snug_time_step *step) {
  const snug_lstm_s8_params *p = params;
  const int32_t count = p->tile_units * SNUG_LSTM_GATES;
  const uint8_t *biases = call->weights + SNUG_LSTM_TABLE_BYTES;
  uint32_t *const of_input = call->scratch, *const of_hidden = of_input + count;
  int8_t *out = step->next_hidden;

  for (int32_t tile = 0, unit = 0; tile < p->tiles; tile++) {
    snug_tile_product(&p->input_product, call, tile, step->in, of_input, count);
    snug_tile_product(&p->hidden_product, call, tile, step->hidden, of_hidden, count);
    for (int32_t i = 0; i < count; unit++) {
      int32_t gates[SNUG_LSTM_GATES];
      for (int gate = 0; gate < SNUG_LSTM_GATES; gate++, i++, biases += 8) {
        const uint32_t first = of_input[i] + (uint32_t)snug_load_s32(biases);
        const uint32_t second = of_hidden[i] + (uint32_t)snug_load_s32(biases + 4);
        gates[gate] = snug_add_s16(snug_rescale((int32_t)first, p->of_input[gate]),
                                   snug_rescale((int32_t)second, p->of_hidden[gate]));
      }
      out[unit] = snug_saturate(snug_lstm_unit(&p->cell, call, step, unit, gates), p->limits);
    }
  }
}

void snug_lstm_s8(const snug_lstm_s8_params *p, const snug_call *call) {
  snug_run_sequence(&p->sequence, snug_lstm_s8_step, p, call);
}
