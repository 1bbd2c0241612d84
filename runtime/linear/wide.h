/* Sums of 64 bits are rescaled by a 16-bit fraction, and rounded once, with ties upward. */
#pragma once

#include "linear/s16.h"

typedef struct {
  uint32_t bias_low, bias_high;
  int32_t fraction, shift;
} snug_wide_record;

static inline int32_t snug_rescale_wide(int64_t sum, const snug_wide_record *record) {
  const uint64_t biased = (uint64_t)sum + ((uint64_t)record->bias_high << 32 | record->bias_low);
  const uint64_t scaled = biased * (uint32_t)record->fraction + ((uint64_t)1 << (record->shift - 1));
  return (int32_t)((int64_t)scaled >> record->shift);
}
