/* A PRELU with constant slopes, as lines that give the reference's result for every input. */
#pragma once

#include "common/map.h"

/* The weights start so. Then come four gains and four offsets, for each four places of the period. */
typedef struct {
  int32_t period, zero_point;
  int32_t gain, offset; /* from the zero point up */
} snug_slopes_head;

snug_map_loop snug_slopes;
