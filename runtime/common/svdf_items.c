#include "common/svdf_items.h"

#include "common/shift.h"

void snug_svdf_items(const snug_svdf_items_params *p, const snug_call *call) {
  const int8_t *in = snug_row(call, 0, 0);
  int8_t *out = call->output;
  if (p->dropped_bytes)
    snug_move_down(out, snug_row(call, 1, 0) + p->dropped_bytes,
                   p->batch * p->output_bytes - p->dropped_bytes);
  for (int32_t item = 0; item < p->batch; item++, in += p->input_bytes, out += p->output_bytes)
    p->routine(in, out, call->weights);
}
