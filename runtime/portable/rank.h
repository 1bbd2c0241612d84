#pragma once

#include "common/call.h"
#include "typed/int16.h"

enum { SNUG_SCORE_INT8, SNUG_SCORE_UINT8, SNUG_SCORE_INT16, SNUG_SCORE_INT32, SNUG_SCORE_FLOAT32 };

/* An integer that rises with a score, or for the sign -1 falls with it. NaN always has the least. */
static inline int32_t snug_rank(const uint8_t *scores, int32_t index, int32_t type, int32_t sign) {
  int32_t value;
  if (type == SNUG_SCORE_INT8) return sign * (int8_t)scores[index];
  if (type == SNUG_SCORE_UINT8) return sign * scores[index];
  if (type == SNUG_SCORE_INT16) return sign * snug_read_int16((const snug_int16 *)scores + index);
  memcpy(&value, scores + 4 * index, sizeof value);
  if (type == SNUG_SCORE_INT32) return sign < 0 ? ~value : value;
  const int32_t magnitude = value & INT32_MAX;
  return magnitude > 0x7f800000 ? INT32_MIN : (value < 0) == (sign < 0) ? magnitude : -magnitude;
}
