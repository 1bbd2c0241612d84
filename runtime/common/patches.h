/* Convolutions of int8, as a driver and a loop. The inputs that an output pixel reads are its patch. A driver
 * finds the patches of neighbouring pixels, and the CPU's loop makes all their channels in one group.
 *
 * Padding reads as the input's zero point, which the biases allow for, so a loop knows of neither. */
#pragma once

#include "common/fixed_point.h"

/* Assembly knows the places of the members. */
typedef struct {
  /* The first pixel's patch is these runs of bytes, in the order of a filter. In a depthwise layer, each run
   * is one tap. */
  const int8_t *const *runs;
  const uint8_t *weights; /* of this group */
  int32_t run_count, run_bytes;
  int32_t step_bytes; /* of every run, from one pixel to the next */
  int32_t channels;   /* that it makes of each pixel */
  int32_t out_step_bytes;
  snug_limits limits;
  int16_t is_simple; /* no multiplier is above 1, and the limits hide how negative sums round */
} snug_patches;

typedef void snug_patch_loop(const snug_patches *patches, int8_t *out, int32_t pixels);

/* A driver keeps its pointers and patches on the stack, unless it is given scratch. */
enum { SNUG_PATCH_STACK_WORDS = 32 };

/* For a helper whose frame and registers its caller should not have to hold. */
#ifdef __GNUC__
#define SNUG_OWN_FRAME static __attribute__((noinline))
#else
#define SNUG_OWN_FRAME static
#endif

/* Scratch has bytes to spare for this. */
static inline void *snug_aligned_up(void *address, uintptr_t alignment) {
  return (char *)address + (-(uintptr_t)address & (alignment - 1));
}
