#pragma once

#include "common/call.h"

typedef struct {
  int32_t row_vectors, depth;
  float beta;
} snug_log_softmax_float32_params;

void snug_log_softmax_float32(const snug_log_softmax_float32_params *p, const snug_call *call);
