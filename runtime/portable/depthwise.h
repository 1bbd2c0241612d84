#pragma once

#include "portable/finish.h"
#include "portable/products.h"

/* Its filters are int8 [taps, channels]. Each input channel may have several outputs. */
snug_patch_loop snug_depthwise;

/* The sums of `count` channels from `channel` on, in fours. It is a function for the same reason as a dot. */
void snug_depthwise_fours(uint32_t *sums, const snug_patches *patches, ptrdiff_t offset, int32_t channel,
                          int32_t count);
