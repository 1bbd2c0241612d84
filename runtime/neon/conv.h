/* Filters come in blocks of 16 channels, and then of 8 and 4, each int8 [depth / 4, channels, 4]. Runs are
 * multiples of 4. */
#pragma once

#include "neon/quads.h"

snug_patch_loop snug_neon_conv;
