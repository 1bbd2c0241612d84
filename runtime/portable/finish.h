#pragma once

#include "portable/products.h"

/* From sums to 1 or more channels of a pixel, from `channel` on. */
void snug_finish_channels(int8_t *pixel, const uint32_t *sums, const snug_patches *patches, int32_t channel,
                          int32_t count);
