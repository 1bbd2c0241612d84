/* How the loops in C find a group's weights. They start with three arrays, which have an entry for each
 * channel: int32 biases, int32 fractions and int8 exponents. The filters follow, from a multiple of 4 on. */
#pragma once

#include "common/patches.h"

typedef struct {
  const uint8_t *biases, *fractions;
  const int8_t *exponents;
} snug_channel_arrays;

static inline snug_channel_arrays snug_arrays_from(const snug_patches *patches, ptrdiff_t channel) {
  const uint8_t *weights = patches->weights;
  const ptrdiff_t channels = patches->channels;
  const snug_channel_arrays arrays = {weights + 4 * channel, weights + 4 * (channels + channel),
                                      (const int8_t *)weights + 8 * channels + channel};
  return arrays;
}

static inline const int8_t *snug_filters_of(const snug_patches *patches) {
  return (const int8_t *)patches->weights + ((9 * (ptrdiff_t)patches->channels + 3) & -4);
}

/* snug_load_s32() at a multiple of 4, where every CPU can load a word. */
static inline int32_t snug_load_aligned_s32(const uint8_t *bytes) {
#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  typedef int32_t __attribute__((may_alias)) snug_any_word;
  return *(const snug_any_word *)(const void *)bytes;
#else
  return snug_load_s32(bytes);
#endif
}
