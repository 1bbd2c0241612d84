#pragma once

#include "common/call.h"

/* Nested loops as data. A count of iterations splits into one index per loop, innermost first. */
typedef struct {
  int32_t start;
  int32_t depth;
  struct {
    int32_t extent, stride;
  } loops[6];
} snug_walk;

static inline int32_t snug_walk_at(const snug_walk *walk, int32_t count) {
  int32_t position = walk->start;
  for (int32_t i = 0; i < walk->depth; i++) {
    const int32_t outer = count / walk->loops[i].extent;
    position += (count - outer * walk->loops[i].extent) * walk->loops[i].stride;
    count = outer;
  }
  return position;
}
