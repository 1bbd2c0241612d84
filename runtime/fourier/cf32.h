/* Complex floats. Sums of their parts are taken as `wide`, and transforms scale them only at the end. */
#pragma once

#include "common/call.h"

typedef float snug_cf32_part, snug_cf32_wide;

/* From a sum of products to the scale of one factor. */
static inline float snug_cf32_round(float products) { return products; }
static inline float snug_cf32_half(float x) { return x * 0.5f; }

static inline float snug_cf32_before_pass(float x, int32_t radix) { return (void)radix, x; }
static inline float snug_cf32_after_inverse(float x, int32_t length) { return x / (float)length; }
