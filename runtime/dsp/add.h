/* An add or subtract of two int8 inputs. It may work in place. */
#pragma once

#include "dsp/cpu.h"

typedef void snug_dsp_add_bytes(const int8_t *a, const int8_t *b, int8_t *output, int32_t count,
                                const uint8_t *weights);

typedef struct {
  snug_dsp_add_bytes *add;
  int32_t row_bytes;
} snug_dsp_add_params;

void snug_dsp_add(const snug_dsp_add_params *params, const snug_call *call);
