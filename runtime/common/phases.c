#include "common/phases.h"

#include "common/copy.h"

void snug_phases(const snug_phases_params *p, const snug_call *call) {
  snug_call inner = *call;
  inner.row_count = 1;
  if (p->staging_bytes) inner.scratch = (int8_t *)call->scratch + p->staging_bytes;
  int8_t *output = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count;
       row++, output += p->row_bytes) {
    const int32_t y = row % p->height, phase = y % p->stride;
    const int32_t phase_height = (p->height - phase - 1) / p->stride + 1;
    const snug_stage *stage = &p->phases[phase];
    inner.first_row = row / p->height * phase_height + y / p->stride;
    inner.output = p->staging_bytes ? call->scratch : output;
    inner.weights = call->weights + stage->weights;
    stage->run(stage->params, &inner);
    if (p->staging_bytes) snug_copy_bytes(output, call->scratch, p->row_bytes);
  }
}
