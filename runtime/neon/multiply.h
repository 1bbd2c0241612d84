/* Its weights are those of snug_multiply_pairs(). */
#pragma once

#include "common/pairs.h"
#include "neon/lanes.h"
#include "portable/narrowing.h"

snug_pair_loop snug_neon_multiply;
