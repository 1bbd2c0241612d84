#include "portable/pad.h"

#include "common/copy.h"

/* The input row within an output row, or -1 if it is all padding. */
static int32_t snug_pad_source_row(const snug_pad_params *p, int32_t row) {
  int32_t source = 0, stride = 1;
  for (int32_t i = 0; i < p->depth; i++) {
    const int32_t index = row % p->axes[i].out - p->axes[i].before;
    if (index < 0 || index >= p->axes[i].in) return -1;
    source += index * stride;
    stride *= p->axes[i].in;
    row /= p->axes[i].out;
  }
  return source;
}

void snug_pad(const snug_pad_params *p, const snug_call *call) {
  uint8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += p->row_bytes) {
    if (p->element_bytes == 1) {
      snug_fill_bytes(out, call->weights[0], p->row_bytes);
    } else {
      memcpy(out, call->weights, (size_t)p->element_bytes);
      for (int32_t done = p->element_bytes, more; done < p->row_bytes; done += more) {
        more = p->row_bytes - done < done ? p->row_bytes - done : done;
        memcpy(out + done, out, (size_t)more);
      }
    }
    const int32_t source = snug_pad_source_row(p, row);
    if (source < 0) continue;
    const int8_t *in = snug_row(call, 0, source);
    for (int32_t run = 0; run < p->runs; run++, in += p->run_bytes) {
      snug_copy_bytes(out + snug_walk_at(&p->to, run), in, p->run_bytes);
    }
  }
}
