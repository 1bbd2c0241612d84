#include "signal/filter_bank.h"

#include "common/byte_order.h"

void snug_filter_bank(const snug_filter_bank_params *p, const snug_call *call) {
  const uint32_t *const bins = (const void *)snug_row(call, 0, 0);
  const uint16_t *weight = (const void *)call->weights;
  uint32_t *out = call->output;
  for (int32_t left = p->bands; left > 0; left--, out += 2) {
    const uint32_t *in = bins + weight[0], *const end = in + weight[1];
    uint64_t sum = 0;
    for (weight += 2; in != end; in++) sum += (uint64_t)*in * *weight++;
    out[SNUG_LOWER_HALF] = (uint32_t)sum;
    out[SNUG_UPPER_HALF] = (uint32_t)(sum >> 32);
  }
}
