#pragma once

#include "common/pairs.h"

/* Weights: the two zero points, in 32 bits each, and a snug_narrowing. */
snug_pair_loop snug_multiply_pairs;
