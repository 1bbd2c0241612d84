#include "portable/svdf_push.h"

void snug_svdf_push(const snug_svdf_push_params *p, const snug_call *call) {
  const snug_svdf size = p->size;
  const snug_multiplier multiplier = p->multiplier;
  const int32_t largest = size.value_bytes == 1 ? INT8_MAX : INT16_MAX;
  const int32_t most = largest - p->zero_point, least = ~largest - p->zero_point;
  const int8_t *in = snug_row(call, 0, 0);
  uint32_t *const sums = call->scratch;
  uint8_t *newest = snug_svdf_shift(&size, call);

  for (int32_t item = 0; item < size.batch; item++, in += size.inputs) {
    const uint8_t *bias = call->weights;
    for (int32_t tile = 0; tile * p->tile_filters < size.filters; tile++) {
      snug_tile_product(&p->product, call, tile, in, sums, p->tile_filters);
      for (int32_t i = 0; i < p->tile_filters; i++, bias += 4, newest += size.memory * size.value_bytes) {
        const int32_t value = snug_rescale((int32_t)(sums[i] + (uint32_t)snug_load_s32(bias)), multiplier);
        const uint16_t stored = (uint16_t)((value > most    ? most
                                            : value < least ? least
                                                            : value) +
                                           p->zero_point);
        if (size.value_bytes == 1) {
          *newest = (uint8_t)stored;
        } else {
          memcpy(newest, &stored, sizeof stored);
        }
      }
    }
  }
}
