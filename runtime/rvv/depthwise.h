/* Its filters are int8 [taps, channels]. Each input channel may have several outputs. */
#pragma once

#include "rvv/lanes.h"

snug_patch_loop snug_rvv_depthwise;
