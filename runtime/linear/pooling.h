#pragma once

#include "common/call.h"

typedef enum { SNUG_POOL_AVERAGE, SNUG_POOL_MAX, SNUG_POOL_L2 } snug_pooling;
