#include "helium/history_filter.h"

void snug_helium_history_filter(const snug_helium_history_filter_params *p, const snug_call *call) {
  const int8_t *taps[SNUG_MOST_HISTORY_TAPS];
  snug_list_history(p->parts, call, taps);
  p->routine(taps, call->output, call->weights, 1);
}
