#include "portable/svdf_push.h"

void snug_svdf_push(const snug_svdf_push_params *p, const snug_call *call) {
  const snug_svdf *size = &p->rule.size;
  const int32_t filter_bytes = size->memory * size->value_bytes;
  const int8_t *in = snug_row(call, 0, 0);
  uint8_t *newest = snug_svdf_shift(size, call);
  uint32_t sums[SNUG_SUMS_ON_STACK];

  for (int32_t item = 0; item < size->batch; item++, in += size->inputs) {
    for (int32_t tile = 0, done = 0; done < size->filters; tile++, done += p->tile_filters) {
      const int32_t left = size->filters - done;
      snug_tile_product(&p->product, call, call->scratch, tile, in, sums, p->tile_filters);
      p->append(sums, call->weights + 4 * done, newest + (item * size->filters + done) * filter_bytes,
                left < p->tile_filters ? left : p->tile_filters, &p->rule);
    }
  }
}
