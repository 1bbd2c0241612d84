#include "portable/svdf_f32.h"

static float snug_svdf_dot_f32(const float *a, const float *b, int32_t count) {
  float sum = 0;
  for (int32_t i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

void snug_svdf_push_f32(const snug_svdf_push_f32_params *p, const snug_call *call) {
  const snug_svdf size = p->size;
  const float *in = (const float *)snug_row(call, 0, 0), *weights = (const float *)call->weights;
  float *newest = (float *)snug_svdf_shift(&size, call);
  for (int32_t item = 0; item < size.batch; item++, in += size.inputs) {
    for (ptrdiff_t filter = 0; filter < size.filters; filter++) {
      newest[(item * size.filters + filter) * size.memory] =
          snug_svdf_dot_f32(in, weights + filter * size.inputs, size.inputs);
    }
  }
}

void snug_svdf_sum_f32(const snug_svdf_sum_f32_params *p, const snug_call *call) {
  const snug_svdf size = p->size;
  const float *history = (const float *)snug_row(call, 0, 0);
  const float *biases = (const float *)call->weights + (ptrdiff_t)size.filters * size.memory;
  float *out = call->output;
  for (int32_t item = 0; item < size.batch; item++) {
    const float *weights = (const float *)call->weights;
    for (int32_t unit = 0; unit < size.filters / size.rank; unit++) {
      float sum = biases[unit];
      for (int32_t i = 0; i < size.rank; i++, history += size.memory, weights += size.memory) {
        sum += snug_svdf_dot_f32(history, weights, size.memory);
      }
      snug_f32_put(out++, sum, p->range);
    }
  }
}
