#pragma once

#include "common/call.h"

/* Gives the sum of the values, and that of their squares. */
typedef void snug_moments_loop(const int8_t *input, int32_t count, int32_t *sums);
