#include "portable/slide.h"

#include "common/shift.h"

void snug_slide(const snug_slide_params *p, const snug_call *call) {
  int8_t *out = call->output;
  snug_move_down(out, snug_row(call, 0, 0) + p->fresh_bytes, p->kept_bytes);
  snug_move_down(out + p->kept_bytes, snug_row(call, 1, 0) + p->skipped_bytes, p->fresh_bytes);
}
