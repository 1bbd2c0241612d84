/* For channels that each have an input of their own. Its filters are int8 [taps, channels]. */
#pragma once

#include "rvv/lanes.h"

snug_patch_loop snug_rvv_depthwise;
