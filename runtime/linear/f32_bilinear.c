#include "linear/f32_bilinear.h"

void snug_f32_bilinear(const snug_f32_bilinear_params *p, const snug_call *call) {
  const snug_f32_between *rows = (const void *)call->weights, *columns = rows + p->out_height;
  snug_f32_value *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_f32_between y = rows[row % p->out_height];
    const snug_f32_value *upper = (const void *)snug_row(call, 0, row / p->out_height * p->in_height + y.low);
    const snug_f32_value *lower =
        (const void *)snug_row(call, 0, row / p->out_height * p->in_height + y.high);
    for (int32_t column = 0; column < p->out_width; column++) {
      const snug_f32_between x = columns[column];
      const int32_t left = x.low * p->channels, right = x.high * p->channels;
      for (int32_t i = 0; i < p->channels; i++) {
        const snug_f32_number corners[4] = {snug_f32_get(upper + left + i), snug_f32_get(upper + right + i),
                                            snug_f32_get(lower + left + i), snug_f32_get(lower + right + i)};
        snug_f32_put(out++, snug_f32_blend(corners, y.share, x.share), p->range);
      }
    }
  }
}
