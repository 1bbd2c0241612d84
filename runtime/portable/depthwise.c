#include "portable/depthwise.h"

enum { SNUG_DEPTHWISE_BLOCK = 16 };

void snug_depthwise_fours(uint32_t *sums, const snug_patches *patches, ptrdiff_t offset, int32_t channel,
                          int32_t count) {
  const ptrdiff_t channels = patches->channels;
  const int8_t *filters =
      snug_filters_of(patches) + (patches->run_count - 1) * channels + channel; /* of the last tap */
  const int8_t *const *const first = patches->runs, *const *const last = first + patches->run_count;
  const uint8_t *biases = snug_arrays_from(patches, channel).biases;
  offset += channel;
  for (const uint32_t *end = sums + count; sums != end; sums += 4, offset += 4, filters += 4, biases += 16) {
    uint32_t s0 = (uint32_t)snug_load_aligned_s32(biases), s1 = (uint32_t)snug_load_aligned_s32(biases + 4);
    uint32_t s2 = (uint32_t)snug_load_aligned_s32(biases + 8),
             s3 = (uint32_t)snug_load_aligned_s32(biases + 12);
    const int8_t *const *tap = last;
    const int8_t *weights = filters;
    do {
      const int8_t *in = *--tap + offset;
      SNUG_HIDE(tap, weights);
      s0 += (uint32_t)(in[0] * weights[0]);
      s1 += (uint32_t)(in[1] * weights[1]);
      SNUG_SETTLE(s0, s1);
      s2 += (uint32_t)(in[2] * weights[2]);
      s3 += (uint32_t)(in[3] * weights[3]);
      weights -= channels;
    } while (tap != first);
    sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3;
  }
}

/* The same one by one, where a channel's input need not be its own. */
SNUG_OWN_FRAME void snug_depthwise_singly(uint32_t *sums, const snug_patches *patches, ptrdiff_t offset,
                                          int32_t channel, int32_t count) {
  const int32_t channels = patches->channels, copies = channels / patches->run_bytes;
  for (const uint32_t *end = sums + count; sums != end; sums++, channel++) {
    const int8_t *weights = snug_filters_of(patches) + channel;
    const ptrdiff_t at = offset + channel / copies;
    uint32_t sum = (uint32_t)snug_load_aligned_s32(snug_arrays_from(patches, channel).biases);
    for (ptrdiff_t tap = 0; tap < patches->run_count; tap++)
      sum += (uint32_t)(patches->runs[tap][at] * weights[tap * channels]);
    *sums = sum;
  }
}

void snug_depthwise(const snug_patches *patches, int8_t *out, int32_t pixels) {
  const int32_t channels = patches->channels;
  uint32_t sums[SNUG_DEPTHWISE_BLOCK];
  for (int32_t channel = 0; channel < channels; channel += SNUG_DEPTHWISE_BLOCK) {
    const int32_t count =
        channels - channel < SNUG_DEPTHWISE_BLOCK ? channels - channel : SNUG_DEPTHWISE_BLOCK;
    const int32_t in_fours = channels == patches->run_bytes ? count & -4 : 0;
    for (ptrdiff_t pixel = 0; pixel < pixels; pixel++) {
      const ptrdiff_t offset = pixel * patches->step_bytes;
      if (in_fours > 0) snug_depthwise_fours(sums, patches, offset, channel, in_fours);
      if (in_fours < count)
        snug_depthwise_singly(sums + in_fours, patches, offset, channel + in_fours, count - in_fours);
      snug_finish_channels(out + pixel * patches->out_step_bytes, sums, patches, channel, count);
    }
  }
}
