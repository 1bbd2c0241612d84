#pragma once

#include "common/walk.h"

/* An input that is broadcast to an output, each row of which is a number of runs. */
typedef struct {
  snug_walk rows; /* the row that each output row reads */
  snug_walk runs; /* where each run starts in that row */
} snug_spread;
