/* A depthwise convolution of any size, two taps at a time. */
#pragma once

#include "avx2/lanes.h"
#include "common/patches.h"

/* Weights, for each block of channels: a record; the input of each channel, as 16 bytes counted from the
 * block's first input; and int16 [taps / 2, 16 lanes, 2], rounded up with zeros. */
snug_patch_loop snug_avx2_depthwise;
