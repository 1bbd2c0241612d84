#include "signal/shift_left.h"

#include "signal/samples.h"

void snug_shift_left(const snug_shift_left_params *p, const snug_call *call) {
  const uint16_t *in = (const void *)snug_row(call, 0, 0);
  const int32_t shift = *(const int32_t *)(const void *)snug_row(call, 1, 0) & 31;
  uint16_t *out = call->output;
  SNUG_SAMPLE_LOOP
  for (const uint16_t *const end = in + p->count; in != end; in++)
    *out++ = (uint16_t)((uint32_t)*in << shift);
}
