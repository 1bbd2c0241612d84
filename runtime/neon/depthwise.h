/* For 8 channels or more, each with an input of its own. Its filters are int8 [taps, channels]. */
#pragma once

#include "neon/lanes.h"

snug_patch_loop snug_neon_depthwise;
