#include "portable/border.h"

/* Where an output index along one axis lies in the input. */
static int32_t snug_border_index(const snug_border_params *p, int32_t axis, int32_t index) {
  const int32_t last = p->axes[axis].in - 1, skips = p->mode == SNUG_BORDER_REFLECT;
  index -= p->axes[axis].before;
  if (p->mode == SNUG_BORDER_EDGE || last == 0) return index < 0 ? 0 : index > last ? last : index;
  if (p->mode == SNUG_BORDER_WRAP) return index < 0 ? last + (index + 1) % (last + 1) : index % (last + 1);
  const uint32_t period = 2 * (uint32_t)(last + 1 - skips);
  const uint32_t phase = (uint32_t)(index < 0 ? skips - 1 - index : index) % period;
  return (int32_t)(phase <= (uint32_t)last ? phase : period - phase - (uint32_t)!skips);
}

/* The same, for a count over several axes. */
static int32_t snug_border_source(const snug_border_params *p, int32_t axis, int32_t end_axis,
                                  int32_t count) {
  int32_t source = 0;
  for (int32_t stride = 1; axis < end_axis; axis++) {
    source += stride * snug_border_index(p, axis, count % p->axes[axis].out);
    stride *= p->axes[axis].in;
    count /= p->axes[axis].out;
  }
  return source;
}

void snug_border(const snug_border_params *p, const snug_call *call) {
  const int32_t unit_bytes = p->unit_bytes, width = p->axes[0].in;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, snug_border_source(p, p->depth_in_row, p->depth, row));
    for (int32_t run = 0; run < p->runs; run++) {
      const int8_t *line = in + snug_border_source(p, 1, p->depth_in_row, run) * width * unit_bytes;
      for (int32_t at = 0; at < p->axes[0].out;) {
        const int32_t units = at == p->axes[0].before ? width : 1, bytes = units * unit_bytes;
        memcpy(out, line + snug_border_index(p, 0, at) * unit_bytes, (size_t)bytes);
        out += bytes;
        at += units;
      }
    }
  }
}
