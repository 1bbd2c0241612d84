/* Two or three convolutions, run a tile at a time so that what lies between them is never a whole row.
 *
 * The first layer fills a window, padding included, that is just wide enough for a few output columns
 * of the second. The window slides along the row, keeping the columns that neighbours share. The rows
 * that it shares with the row below are either saved in the call's state, or computed again. */
#pragma once

#include "common/stage.h"
#include "common/window.h"

/* Each stage is set up for the small unpadded image that it sees here. */
typedef struct {
  snug_window first_window, second_window;
  int32_t in_bytes, window_bytes, second_bytes, out_bytes; /* of a pixel */
  int32_t in_zero_point, window_zero_point;
  int32_t tile_rows, tile_columns;
  int32_t saved_rows;               /* 0 to compute them again */
  uint32_t staging, stage_scratch;  /* offsets in scratch, after the window */
  int32_t gathers;                  /* the first layer is not 1x1, and runs as one on gathered patches */
  snug_stage first, second, ragged; /* `ragged` is the second layer for a narrower last tile */
  snug_stage third;                 /* 1x1; optional */
} snug_fused_params;

void snug_fused(const snug_fused_params *p, const snug_call *call);
