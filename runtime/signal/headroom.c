#include "signal/headroom.h"

#include "common/reciprocal.h"
#include "signal/samples.h"

void snug_headroom(const snug_headroom_params *p, const snug_call *call) {
  const int16_t *in = (const void *)snug_row(call, 0, 0);
  int32_t bits = 0;
  SNUG_SAMPLE_LOOP
  for (const int16_t *const end = in + p->count; in != end; in++) bits |= *in < 0 ? -*in : *in;
  *(int32_t *)call->output = bits == 0 || bits > INT16_MAX ? 0 : snug_leading_zeros((uint32_t)bits) - 17;
}
