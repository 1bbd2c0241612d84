/* Pools of four or more channels, a word at a time. An average has at most 256 taps. */
#pragma once

#include "common/pools.h"

snug_pool_loop snug_dsp_max_pool, snug_dsp_average_pool;
