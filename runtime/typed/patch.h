/* For an output that is its first input, with some parts replaced. */
#pragma once

#include "common/call.h"

static inline void snug_keep_rows(const snug_call *call) {
  const size_t row_bytes = call->inputs[0].row_bytes;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += row_bytes) {
    const int8_t *in = snug_row(call, 0, row);
    if (in != out) memcpy(out, in, row_bytes);
  }
}

/* Writes as much of a part as falls in the call's rows. `offset` is in the output as a whole. */
static inline void snug_patch_rows(const snug_call *call, int32_t offset, const int8_t *part, int32_t bytes) {
  const int32_t row_bytes = (int32_t)call->inputs[0].row_bytes, room = call->row_count * row_bytes;
  offset -= call->first_row * row_bytes;
  const int32_t first = offset < 0 ? 0 : offset, end = offset + bytes > room ? room : offset + bytes;
  if (first < end) memcpy((int8_t *)call->output + first, part + (first - offset), (size_t)(end - first));
}
