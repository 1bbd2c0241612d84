#pragma once

#include "common/scan.h"
#include "helium/routine.h"

/* Copies `bytes` bytes at `offset_bytes` in each of `rows` input rows into a patch, for `pixels` pixels. */
typedef void snug_copier(const int8_t *const *inputs, int8_t *patches, int32_t offset_bytes, int32_t pixels,
                         int32_t rows, int32_t bytes);

/* A convolution with too few input channels to fill a vector. It copies the windows of a few pixels
 * into scratch, and runs as a 1x1 convolution on those patches. */
typedef struct {
  snug_routine *routine;
  snug_copier *copy;
  snug_scan scan;
  int32_t patch_bytes;
  int32_t capacity; /* patches in scratch, where they follow a pointer for each row of the window */
  int32_t input_zero_point;
} snug_helium_patches_params;

void snug_helium_patches(const snug_helium_patches_params *p, const snug_call *call);
