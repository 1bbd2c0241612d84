#include "pie/history_filter.h"

void snug_pie_history_filter(const snug_pie_history_filter_params *p, const snug_call *call) {
  const int8_t *taps[SNUG_MOST_HISTORY_TAPS];
  snug_list_history(p->parts, call, taps);
  const snug_patches patches = {
      .runs = taps, .weights = call->weights, .channels = p->channels, .limits = p->limits};
  p->loop(&patches, call->output, 1);
}
