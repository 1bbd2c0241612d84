#include "common/strip.h"

snug_strip snug_next_strip(const snug_scan *scan, const snug_call *call, int32_t done,
                           const int8_t **inputs) {
  return snug_strip_at(scan, call, call->first_row + done, call->row_count - done, inputs);
}
