/* Filters come in blocks of 64 channels, and one of the rest, each int8 [depth, channels]. */
#pragma once

#include "rvv/lanes.h"

snug_patch_loop snug_rvv_conv;
