#pragma once

#include "common/fixed_point.h"

/* Among weights, each of the five numbers takes 32 bits. */
typedef struct {
  snug_multiplier multiplier;
  snug_limits limits;
} snug_narrowing;

static inline snug_narrowing snug_load_narrowing(const uint8_t *at) {
  const snug_narrowing narrowing = {
      {snug_load_s32(at), snug_load_s32(at + 4)},
      {(int16_t)snug_load_s32(at + 8), (int16_t)snug_load_s32(at + 12), (int16_t)snug_load_s32(at + 16)}};
  return narrowing;
}
