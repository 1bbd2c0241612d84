/* For 8 channels or more. */
#pragma once

#include "common/pools.h"
#include "neon/lanes.h"

snug_pool_loop snug_neon_max_pool, snug_neon_average_pool;
