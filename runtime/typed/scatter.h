#pragma once

#include "typed/indices.h"
#include "typed/patch.h"

/* Inputs: values, indices, and `count` parts. */
typedef struct {
  snug_parts parts;
  int32_t count;
} snug_scatter_params;

void snug_scatter(const snug_scatter_params *p, const snug_call *call);
