#pragma once

#include "typed/int64.h"

static inline int64_t snug_index_at(const void *indices, int32_t index_bytes, int32_t at) {
  return index_bytes == 4 ? ((const int32_t *)indices)[at]
                          : snug_read_int64((const snug_int64 *)indices + at);
}

/* Tuples of `depth` indices, each of which names a part of a tensor. */
typedef struct {
  int32_t index_bytes, depth;
  int32_t extents[6];
  int32_t part_bytes;
} snug_parts;

/* A negative index counts from the end, and one that is still outside is moved to the nearer end. */
static inline size_t snug_part_offset(const snug_parts *parts, const void *indices, int32_t tuple) {
  int32_t part = 0;
  for (int32_t axis = 0; axis < parts->depth; axis++) {
    const int32_t extent = parts->extents[axis];
    int64_t index = snug_index_at(indices, parts->index_bytes, tuple * parts->depth + axis);
    if (index < 0) index += extent;
    part = part * extent + (index < 0 ? 0 : index >= extent ? extent - 1 : (int32_t)index);
  }
  return (size_t)part * (size_t)parts->part_bytes;
}
