#include "pie/history_filter.h"

void snug_pie_history_filter(const snug_pie_history_filter_params *p, const snug_call *call) {
  const int8_t *taps[SNUG_PIE_MOST_HISTORY_TAPS], **next = taps;
  for (int input = 0; input < 2; input++) {
    const int8_t *first = snug_row(call, input, 0) + p->parts[input].start_bytes;
    const int32_t count = p->parts[input].count, step_bytes = p->parts[input].step_bytes;
    for (int32_t tap = 0; tap < count; tap++) *next++ = first + tap * step_bytes;
  }
  const snug_patches patches = {
      .runs = taps, .weights = call->weights, .channels = p->channels, .limits = p->limits};
  p->loop(&patches, call->output, 1);
}
