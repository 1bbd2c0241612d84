#pragma once

#include "portable/finish.h"
#include "portable/products.h"

/* A snug_patch_loop, given its functions for blocks of 8 channels by 1 or 2 pixels, and for single channels.
 */
static inline void snug_conv_by_blocks(const snug_patches *patches, int8_t *out, int32_t pixels,
                                       snug_block_dot *dot_8, snug_block_dot *dot_2x8,
                                       snug_block_dot *dot_1) {
  const ptrdiff_t depth = (ptrdiff_t)patches->run_count * patches->run_bytes;
  snug_filter_block block = {patches->weights, snug_filters_of(patches)};
  uint32_t sums[8 * SNUG_DOT_PIXELS];
  int32_t channel = 0;
  for (; channel + 8 <= patches->channels; channel += 8, block.biases += 4 * 8, block.filters += 8 * depth) {
    ptrdiff_t pixel = 0;
    for (; SNUG_DOT_PIXELS == 2 && dot_2x8 && pixel + 2 <= pixels; pixel += 2) {
      dot_2x8(sums, patches, pixel * patches->step_bytes, &block);
      snug_finish_channels(out + pixel * patches->out_step_bytes, sums, patches, channel, 8);
      snug_finish_channels(out + (pixel + 1) * patches->out_step_bytes, sums + 8, patches, channel, 8);
    }
    for (; pixel < pixels; pixel++) {
      dot_8(sums, patches, pixel * patches->step_bytes, &block);
      snug_finish_channels(out + pixel * patches->out_step_bytes, sums, patches, channel, 8);
    }
  }
  const int32_t rest = patches->channels - channel;
  for (ptrdiff_t pixel = 0; rest > 0 && pixel < pixels; pixel++) {
    for (int32_t i = 0; i < rest; i++, block.biases += 4, block.filters += depth)
      dot_1(sums + i, patches, pixel * patches->step_bytes, &block);
    block.biases -= 4 * rest, block.filters -= rest * depth;
    snug_finish_channels(out + pixel * patches->out_step_bytes, sums, patches, channel, rest);
  }
}
