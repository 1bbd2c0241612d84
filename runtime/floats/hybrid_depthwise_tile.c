#include "floats/plain_tile.h"

void snug_hybrid_depthwise_tile(const snug_float_tile *tile, const snug_panels *p) {
  snug_plain_tile(tile, p, SNUG_DEPTHWISE_TILE, 1);
}
