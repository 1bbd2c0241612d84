#pragma once

#include "common/pools.h"
#include "rvv/lanes.h"

snug_pool_loop snug_rvv_max_pool, snug_rvv_average_pool;
