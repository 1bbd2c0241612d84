#include "common/coded.h"

static inline uint32_t snug_halfword(const uint8_t *at) { return at[0] | (uint32_t)at[1] << 8; }

/* Returns where the next slice starts. */
static const uint8_t *snug_unpack_slice(const snug_coded_params *p, const snug_call *call,
                                        const uint8_t *runs) {
  for (uint8_t *words = call->scratch;;) {
    const uint32_t coded = snug_halfword(runs), plain = snug_halfword(runs + 2);
    runs += 4;
    if (coded + plain == 0) return runs;
    p->unpack(words, runs, coded, p->table);
    words += 4 * coded, runs += 2 * coded;
    for (uint32_t left = plain; left > 0; left--, words += 4, runs += 4) memcpy(words, runs, 4);
  }
}

static void snug_spread_slice(uint8_t *to, const uint8_t *from, uint32_t pixels, uint32_t bytes,
                              uint32_t pixel_bytes) {
  for (; pixels > 0; pixels--, to += pixel_bytes, from += bytes) {
    uint32_t at = 0;
    for (; at + 4 <= bytes; at += 4) memcpy(to + at, from + at, 4);
    for (; at < bytes; at++) to[at] = from[at];
  }
}

void snug_coded(const snug_coded_params *p, const snug_call *call) {
  uint8_t *const scratch = call->scratch;
  snug_call inner = *call;
  inner.weights = scratch;
  inner.scratch = scratch + p->stage_scratch;
  if (p->staging_rows) inner.output = scratch + p->staging;
  const uint8_t *slice = call->weights;
  for (uint32_t made = 0, bytes = 0; made < p->pixel_bytes; made += bytes) {
    const snug_stage *stage = &p->stages[snug_halfword(slice)];
    bytes = snug_halfword(slice + 2);
    slice = snug_unpack_slice(p, call, slice + 4);
    uint8_t *output = (uint8_t *)call->output + made;
    for (int32_t row = 0; row < call->row_count; row += inner.row_count) {
      inner.first_row = call->first_row + row;
      inner.row_count = call->row_count - row;
      if (p->staging_rows && inner.row_count > p->staging_rows) inner.row_count = p->staging_rows;
      stage->run(stage->params, &inner);
      if (!p->staging_rows) return;
      const uint32_t pixels = (uint32_t)inner.row_count * p->row_pixels;
      if (row > 0) output += (size_t)p->staging_rows * p->row_pixels * p->pixel_bytes;
      snug_spread_slice(output, inner.output, pixels, bytes, p->pixel_bytes);
    }
  }
}
