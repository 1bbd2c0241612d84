#include "floats/plain_tile.h"

void snug_dot_tile(const snug_float_tile *tile, const snug_panels *p) {
  snug_sum_dots(tile, p);
  snug_finish_tile(tile, p, 0);
}
