/* The bench on this machine, where AddressSanitizer fences both ends of every buffer. */
#include <stdlib.h>

#include "bench.h"

uint8_t *bench_buffer(int slot, size_t bytes, int fence_before) {
  static uint8_t *buffers[BENCH_SLOTS];
  (void)fence_before;
  free(buffers[slot]);
  return buffers[slot] = (uint8_t *)malloc(bytes);
}
