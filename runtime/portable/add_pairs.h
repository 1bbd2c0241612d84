#pragma once

#include "common/pairs.h"

/* clamp((a * first + b * second + offset) >> shift). Weights, in 32 bits each: those four, and the clamp. */
snug_pair_loop snug_add_pairs;
