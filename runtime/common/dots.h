/* Adds some rows of a dense layer's input to its int32 sums. Weights: int8 [outputs, rows, row_depth]. */
#pragma once

#include "common/call.h"

/* Adds to each sum the products of `count` inputs with its filter. Sums wrap, as the reference's do. */
typedef void snug_dots_loop(uint32_t *sums, int32_t outputs, const int8_t *input, int32_t count,
                            const int8_t *filters, ptrdiff_t filter_bytes);

typedef struct {
  snug_dots_loop *loop;
  int32_t rows, row_depth, outputs;
} snug_dots_params;

void snug_dots(const snug_dots_params *p, const snug_call *call);
