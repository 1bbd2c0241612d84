/* A layer whose weights are stored in half their bytes. Those of a slice of output channels are unpacked into
 * scratch, and an ordinary kernel then makes these channels for all the rows of the call.
 *
 * The weights are halfwords. A slice starts with the number of its stage and the bytes that it makes of
 * each pixel. Then come runs: two counts, a code for each of the first so many words, and so many words as
 * they are. An empty run ends the slice. */
#pragma once

#include "common/stage.h"

/* Turns `count` codes of two bytes into words. */
typedef void snug_unpack(uint8_t *words, const uint8_t *codes, uint32_t count, const uint16_t *table);

typedef struct {
  snug_unpack *unpack;
  const snug_stage *stages;
  const uint16_t *table;
  uint32_t pixel_bytes, row_pixels; /* of the output */
  int32_t staging_rows;             /* 0 if there is one slice, which then writes the output itself */
  uint32_t staging, stage_scratch;  /* offsets in scratch, after the weights */
} snug_coded_params;

void snug_coded(const snug_coded_params *p, const snug_call *call);
