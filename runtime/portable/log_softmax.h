#pragma once

#include "portable/exponentials.h"

/* From int8 to int8. */
typedef struct {
  int32_t row_vectors, depth;
  int32_t exponentials;
  int32_t cutoff;             /* what lies further than this below the maximum gives the least output */
  snug_multiplier multiplier; /* from that distance to Q5.26 */
} snug_log_softmax_params;

void snug_log_softmax(const snug_log_softmax_params *p, const snug_call *call);
