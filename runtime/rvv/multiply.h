/* Its weights are those of snug_multiply_pairs(). */
#pragma once

#include "common/pairs.h"
#include "portable/narrowing.h"
#include "rvv/lanes.h"

snug_pair_loop snug_rvv_multiply;
