#pragma once

#include "common/call.h"

/* An ordinary kernel that another one calls, on operands of its own making. */
typedef struct {
  void (*run)(const void *params, const snug_call *call);
  const void *params;
  uint32_t weights; /* offset */
} snug_stage;
