#include "portable/copy.h"

void snug_copy(const snug_copy_params *p, const snug_call *call) {
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += p->row_bytes) {
    const int8_t *in = snug_row(call, 0, p->skipped_rows + row) + p->skipped_bytes;
    if (in != out) memcpy(out, in, (size_t)p->row_bytes);
  }
}
