#pragma once

#include "floats/tile.h"

/* For sums of more than one block. `out` has the earlier blocks, and `latest`, laid out alike, the other. */
snug_tile_function snug_tile_in_blocks;
