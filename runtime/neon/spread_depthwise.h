/* A depthwise convolution of few channels, or with several outputs for each input. A vector holds 16 channels
 * of one pixel, or all those of several, and tables send each lane its input and its weight. */
#pragma once

#include "neon/lanes.h"

snug_patch_loop snug_neon_spread_depthwise;
