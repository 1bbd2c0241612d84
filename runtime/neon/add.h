/* Its weights are those of snug_add_pairs(). */
#pragma once

#include "common/pairs.h"
#include "neon/lanes.h"

snug_pair_loop snug_neon_add;
