#include "portable/lstm_s16.h"

static int64_t snug_lstm_dot(const snug_int16 *values, const int8_t *weights, int32_t count) {
  int64_t sum = 0;
  for (int32_t i = 0; i < count; i++) sum += (int64_t)snug_read_int16(values + i) * weights[i];
  return sum;
}

static void snug_lstm_s16_step(const void *params, const snug_call *call, const snug_time_step *step) {
  const snug_lstm_s16_params *p = params;
  const ptrdiff_t rows = (ptrdiff_t)SNUG_LSTM_GATES * p->units;
  const uint8_t *biases = call->weights + SNUG_LSTM_TABLE_BYTES;
  const int8_t *on_input = (const int8_t *)biases + 8 * rows, *on_hidden = on_input + rows * p->inputs;

  for (int32_t unit = 0; unit < p->units; unit++) {
    int32_t gates[SNUG_LSTM_GATES];
    for (ptrdiff_t gate = 0, row = unit; gate < SNUG_LSTM_GATES; gate++, row += p->units) {
      snug_wide_record biased = p->of_input[gate];
      biased.bias_low = (uint32_t)snug_load_s32(biases + 8 * row);
      biased.bias_high = (uint32_t)snug_load_s32(biases + 8 * row + 4);
      const int64_t first = snug_lstm_dot(step->in, on_input + row * p->inputs, p->inputs);
      const int64_t second = snug_lstm_dot(step->hidden, on_hidden + row * p->units, p->units);
      gates[gate] =
          snug_add_s16(snug_rescale_wide(first, &biased), snug_rescale_wide(second, &p->of_hidden[gate]));
    }
    const int32_t hidden =
        snug_clamp_s16(snug_lstm_unit(&p->cell, call->weights, (const snug_int16 *)step->cell + unit,
                                      (snug_int16 *)step->next_cell + unit, gates));
    snug_write_int16((snug_int16 *)step->next_hidden + unit, (int16_t)hidden);
  }
}

void snug_lstm_s16(const snug_lstm_s16_params *p, const snug_call *call) {
  snug_run_sequence(&p->sequence, snug_lstm_s16_step, p, call);
}
