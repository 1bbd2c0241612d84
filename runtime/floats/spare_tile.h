#pragma once

#include "floats/tile.h"

#ifdef SNUG_SPARE_TILES
snug_tile_function snug_spare_tile;
#define SNUG_TILE(assembly) snug_spare_tile
#else
#define SNUG_TILE(assembly) assembly
#endif
