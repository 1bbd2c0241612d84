#pragma once

#include "common/history.h"
#include "common/patches.h"

typedef struct {
  snug_patch_loop *loop;
  int32_t channels;
  snug_limits limits;
  snug_history_part parts[2];
} snug_pie_history_filter_params;

void snug_pie_history_filter(const snug_pie_history_filter_params *p, const snug_call *call);
