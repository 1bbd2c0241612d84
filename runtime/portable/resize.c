#include "portable/resize.h"

typedef struct {
  int32_t low, high, weight;
} snug_resize_tap;

static snug_resize_tap snug_resize_tap_at(const snug_call *call, int32_t index) {
  const uint8_t *record = call->weights + 12 * (size_t)index;
  const snug_resize_tap tap = {snug_load_s32(record), snug_load_s32(record + 4), snug_load_s32(record + 8)};
  return tap;
}

static int32_t snug_blend_columns(const int8_t *line, snug_resize_tap x, int32_t pixel_bytes) {
  return line[x.low * pixel_bytes] * (1024 - x.weight) + line[x.high * pixel_bytes] * x.weight;
}

void snug_resize(const snug_resize_params *p, const snug_call *call) {
  const int32_t bytes = p->pixel_bytes;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_resize_tap y = snug_resize_tap_at(call, row % p->out_height);
    const int8_t *upper = snug_row(call, 0, row / p->out_height * p->in_height + y.low);
    const int8_t *lower = snug_row(call, 0, row / p->out_height * p->in_height + y.high);
    for (int32_t column = 0; column < p->out_width; column++, out += bytes) {
      const snug_resize_tap x = snug_resize_tap_at(call, p->out_height + column);
      if (!p->interpolates) {
        memcpy(out, upper + x.low * bytes, (size_t)bytes);
        continue;
      }
      for (int32_t i = 0; i < bytes; i++) {
        const int64_t blend = (int64_t)snug_blend_columns(upper + i, x, bytes) * (1024 - y.weight) +
                              (int64_t)snug_blend_columns(lower + i, x, bytes) * y.weight;
        out[i] = (int8_t)snug_round_shift((int32_t)blend, 20);
      }
    }
  }
}
