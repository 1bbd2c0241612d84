#pragma once

#include "common/pairs.h"

/* Squared differences. Weights: for each input, every byte's rescaled value in 16 bits; and a snug_narrowing.
 */
snug_pair_loop snug_square_pairs;
