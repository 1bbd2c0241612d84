#pragma once

#include "common/history.h"
#include "helium/routine.h"

typedef struct {
  snug_routine *routine;
  snug_history_part parts[2];
} snug_helium_history_filter_params;

void snug_helium_history_filter(const snug_helium_history_filter_params *p, const snug_call *call);
