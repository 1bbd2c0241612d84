#pragma once

#include "common/call.h"

static inline int16_t snug_saturate_sample(int32_t x) {
  x = x < INT16_MIN ? INT16_MIN : x;
  return (int16_t)(x > INT16_MAX ? INT16_MAX : x);
}
