#include "signal/energy.h"

void snug_energy(const snug_energy_params *p, const snug_call *call) {
  const int8_t *const in = snug_row(call, 0, 0);
  uint32_t *const out = call->output;
  for (int32_t bin = p->first, end = p->end; bin < end; bin++) {
    int16_t parts[2]; /* the output may lie over them */
    memcpy(parts, in + 4 * bin, sizeof parts);
    out[bin] = (uint32_t)(parts[0] * parts[0]) + (uint32_t)(parts[1] * parts[1]);
  }
  memset(out, 0, (size_t)p->first * sizeof *out);
  memset(out + p->end, 0, (size_t)(p->count - p->end) * sizeof *out);
}
