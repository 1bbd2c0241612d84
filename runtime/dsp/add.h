/* An add or subtract as clamp((a * first + b * second + offset) >> shift). It may work in place. */
#pragma once

#include "dsp/cpu.h"

/* The assembly knows this layout. */
typedef struct {
  int32_t first, second, offset;
} snug_dsp_plane;

typedef void snug_dsp_add_bytes(const int8_t *a, const int8_t *b, int8_t *output, int32_t count,
                                const snug_dsp_plane *plane);

typedef struct {
  snug_dsp_add_bytes *add;
  snug_dsp_plane plane;
  int32_t row_bytes;
} snug_dsp_add_params;

void snug_dsp_add(const snug_dsp_add_params *params, const snug_call *call);
