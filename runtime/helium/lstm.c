#include "helium/lstm.h"

static void snug_helium_lstm_step(const void *params, const snug_call *call, const snug_time_step *step) {
  ((const snug_helium_lstm_params *)params)->routine(step, call->weights);
}

void snug_helium_lstm(const snug_helium_lstm_params *p, const snug_call *call) {
  snug_run_sequence(&p->sequence, snug_helium_lstm_step, p, call);
}
