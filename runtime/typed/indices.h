#pragma once

#include "typed/int64.h"

static inline int64_t snug_index_at(const void *indices, int32_t index_bytes, int32_t at) {
  return index_bytes == 4 ? ((const int32_t *)indices)[at]
                          : snug_read_int64((const snug_int64 *)indices + at);
}

/* Tuples of `depth` indices, each of which names a part of a tensor. */
typedef struct {
  int32_t index_bytes, counts_from_end, depth;
  int32_t extents[6];
  int32_t part_bytes;
} snug_parts;

enum { SNUG_STATUS_INDEX = -4 }; /* SNUG_ERROR_INDEX */

/* An index outside its axis fails the run. Until the step ends, 0 stands in for it. */
static inline size_t snug_part_offset(const snug_parts *parts, const snug_call *call, const void *indices,
                                      int32_t tuple) {
  int32_t part = 0;
  for (int32_t axis = 0; axis < parts->depth; axis++) {
    const int32_t extent = parts->extents[axis];
    int64_t index = snug_index_at(indices, parts->index_bytes, tuple * parts->depth + axis);
    if (index < 0 && parts->counts_from_end) index += extent;
    if (index < 0 || index >= extent) {
      *call->status = SNUG_STATUS_INDEX;
      return 0;
    }
    part = part * extent + (int32_t)index;
  }
  return (size_t)part * (size_t)parts->part_bytes;
}
