#include "dsp/history_filter.h"

void snug_dsp_history_filter(const snug_dsp_history_filter_params *p, const snug_call *call) {
  p->routine(snug_row(call, 0, 0), snug_row(call, 1, 0), call->output, call->weights);
}
