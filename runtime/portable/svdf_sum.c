#include "portable/svdf_sum.h"

#include "typed/int16.h"

static uint32_t snug_svdf_dot_s16(const snug_int16 *a, const snug_int16 *b, int32_t count) {
  uint32_t sum = 0;
  for (int32_t i = 0; i < count; i++) sum += (uint32_t)(snug_read_int16(a + i) * snug_read_int16(b + i));
  return sum;
}

static uint32_t snug_svdf_dot_s8(const int8_t *a, const int8_t *b, int32_t count) {
  uint32_t sum = 0;
  for (int32_t i = 0; i < count; i++) sum += (uint32_t)(a[i] * b[i]);
  return sum;
}

void snug_svdf_sum(const snug_svdf_sum_params *p, const snug_call *call) {
  const snug_svdf size = p->size;
  const int32_t units = size.filters / size.rank, count = size.rank * size.memory;
  const int32_t unit_bytes = count * size.value_bytes;
  const int8_t *history = snug_row(call, 0, 0);
  int8_t *out = call->output;

  for (int32_t item = 0; item < size.batch; item++) {
    const int8_t *weights = (const int8_t *)call->weights + 4 * units;
    for (int32_t unit = 0; unit < units; unit++, history += unit_bytes, weights += unit_bytes) {
      uint32_t sum = (uint32_t)snug_load_s32(call->weights + 4 * unit);
      sum += size.value_bytes == 1
                 ? snug_svdf_dot_s8(history, weights, count)
                 : snug_svdf_dot_s16((const snug_int16 *)history, (const snug_int16 *)weights, count);
      *out++ = snug_saturate(snug_rescale((int32_t)sum, p->multiplier), p->limits);
    }
  }
}
