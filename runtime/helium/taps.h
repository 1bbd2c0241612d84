#pragma once

#include "common/scan.h"
#include "helium/routine.h"

/* After the row pointers of a strip, writes a pointer for each tap. The last row of taps takes whole vectors.
 */
typedef void snug_table_filler(const int8_t **inputs, int32_t offset_bytes, const snug_scan_stretch *stretch,
                               const uint8_t *padding);

/* A convolution, depthwise or not, that reads its input in place through a pointer for each tap.
 * Taps outside the image point at a run of zero points that follows the weights. */
typedef struct {
  snug_routine *routine;
  snug_table_filler *fill;
  snug_slices slices;
  snug_scan scan;
  int32_t padding_offset; /* of that run, in the weights */
  int32_t padded_pixels;  /* the longest stretch that it serves */
  int32_t uses_scratch;   /* for the pointers, if they are more than a 7x7 window needs */
} snug_helium_taps_params;

void snug_helium_taps(const snug_helium_taps_params *p, const snug_call *call);
