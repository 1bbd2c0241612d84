#include "signal/frames.h"

#include "common/copy.h"

void snug_frames(const snug_frames_params *p, const snug_call *call) {
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    int32_t sample = row / p->frames * p->samples + row % p->frames * p->step;
    for (const int32_t end = sample + p->size; sample < end;) {
      const int32_t count = snug_adjacent_rows(call, 0, sample, end - sample);
      snug_copy_bytes(out, snug_row(call, 0, sample), count * p->sample_bytes);
      out += count * p->sample_bytes, sample += count;
    }
  }
}
