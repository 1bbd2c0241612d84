#include "portable/lstm_s8.h"

static void snug_lstm_s8_step(const void *params, const snug_call *call, const snug_time_step *step) {
  const snug_lstm_s8_params *p = params;
  const int32_t units = p->sequence.hidden_bytes, tile_units = p->rule.tile_units;
  const int32_t count = tile_units * SNUG_LSTM_GATES, unit_bias_bytes = 8 * SNUG_LSTM_GATES;
  uint32_t on_stack[SNUG_SUMS_ON_STACK], *sums = on_stack, *scratch = call->scratch;
  if (2 * count > SNUG_SUMS_ON_STACK) sums = scratch, scratch += 2 * count;

  for (int32_t index = 0, done = 0; done < units; index++, done += tile_units) {
    snug_tile_product(&p->input_product, call, scratch, index, step->in, sums, count);
    snug_tile_product(&p->hidden_product, call, scratch, index, step->hidden, sums + count, count);
    const snug_lstm_tile tile = {sums,
                                 call->weights + done * unit_bias_bytes,
                                 call->weights + units * unit_bias_bytes,
                                 (const snug_int16 *)step->cell + done,
                                 (snug_int16 *)step->next_cell + done,
                                 (int8_t *)step->next_hidden + done,
                                 units - done < tile_units ? units - done : tile_units};
    p->gates(&tile, &p->rule);
  }
}

void snug_lstm_s8(const snug_lstm_s8_params *p, const snug_call *call) {
  snug_run_sequence(&p->sequence, snug_lstm_s8_step, p, call);
}
