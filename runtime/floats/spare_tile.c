#include "floats/spare_tile.h"

#ifdef SNUG_SPARE_TILES
/* It stands in for all the assembly, in a build that lacks the instructions or wants exact floats. */
void snug_spare_tile(const snug_float_tile *tile, const snug_panels *p) {
  const int is_depthwise = p->form == SNUG_DEPTHWISE_TILE, is_hybrid = p->scales_bytes != 0;
  const int32_t input_step = is_depthwise ? p->pixel_bytes / 4 : 1;
  for (int32_t channel = 0; channel < p->outputs; channel++) {
    const int32_t lane = channel % p->width, left = p->outputs - (channel - lane);
    const int32_t width = left < p->width ? left : p->width;
    const void *panel = tile->weights + channel / p->width * p->panel_bytes;
    for (int32_t i = 0; i < tile->pixels; i++) {
      float *out = snug_floats_after(tile->out, i * tile->out_step_bytes) + channel;
      float sum = tile->done_steps ? *out : 0.0f;
      for (const snug_stretch *s = tile->stretches; s != tile->end; s++) {
        const float *in = (const float *)s->inputs[i] + tile->offset_bytes / 4 + (is_depthwise ? channel : 0);
        for (int32_t k = 0, at = s->first_step * width + lane; k < s->steps; k++, at += width)
          sum += in[k * input_step] *
                 (is_hybrid ? (float)((const int8_t *)panel)[at] : ((const float *)panel)[at]);
      }
      *out = sum;
      if (!tile->biases) continue;
      if (is_hybrid) sum *= tile->biases[p->scales_bytes / 4 + channel];
      snug_f32_put(out, sum + tile->biases[channel], p->range);
    }
  }
}
#endif
