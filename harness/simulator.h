/* An Ethos-U55 or U65, as far as bits go. It shares no code with what writes the commands, and is held to
 * the streams that Vela writes. It knows nothing of time, and finishes each operation before it starts the
 * next. */
#ifndef SIMULATOR_H
#define SIMULATOR_H

#include <stddef.h>
#include <stdint.h>

enum { SIMULATOR_REGIONS = 8 };

typedef struct {
  uint8_t *start;
  size_t bytes;
} simulator_region;

/* Carries out one call of the driver. Region 0 is only read. It ends the program if the commands leave a
 * register unset, go out of bounds, are misaligned, overfill the NPU's own memory, or lack a wait. */
void simulate(const void *payload, size_t bytes, const simulator_region regions[SIMULATOR_REGIONS]);

#endif
