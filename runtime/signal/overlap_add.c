#include "signal/overlap_add.h"

#include "signal/samples.h"

static inline void snug_add_floats(float *sums, const float *in, int32_t count) {
  for (int32_t i = 0; i < count; i++) sums[i] += in[i];
}

static inline void snug_add_samples(int16_t *sums, const int16_t *in, int32_t count) {
  for (int32_t i = 0; i < count; i++) sums[i] = snug_saturate_sample(sums[i] + in[i]);
}

void snug_overlap_add(const snug_overlap_add_params *p, const snug_call *call) {
  const int32_t length = p->step + p->kept, step_bytes = p->step * p->sample_bytes,
                kept_bytes = p->kept * p->sample_bytes;
  const int8_t *in = snug_row(call, 0, 0);
  int8_t *out = call->output;
  for (int32_t signal = 0; signal < p->signals; signal++, out += kept_bytes) {
    if (kept_bytes > 0) memcpy(out, snug_row(call, 1, 0) + signal * kept_bytes, (size_t)kept_bytes);
    memset(out + kept_bytes, 0, (size_t)p->frames * (size_t)step_bytes);
    for (int32_t frame = 0; frame < p->frames; frame++, in += step_bytes + kept_bytes, out += step_bytes) {
      if (p->sample_bytes == sizeof(float)) {
        snug_add_floats((void *)out, (const void *)in, length);
      } else {
        snug_add_samples((void *)out, (const void *)in, length);
      }
    }
  }
}
