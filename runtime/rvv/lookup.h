/* Its weights are a result for each of the 256 bytes. */
#pragma once

#include "common/map.h"
#include "rvv/lanes.h"

snug_map_loop snug_rvv_lookup;
