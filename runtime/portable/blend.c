#include "portable/blend.h"

void snug_blend_pixels(const snug_blend *blend, int8_t *output) {
  for (const snug_blend_tap *x = blend->columns; x != blend->columns + blend->width; x++) {
    const int32_t lower_right = blend->lower_share * x->share,
                  lower_left = 1024 * blend->lower_share - lower_right;
    const int32_t upper_right = 1024 * x->share - lower_right;
    const int32_t upper_left = 1024 * (1024 - blend->lower_share) - upper_right;
    const int32_t right = (x->high - x->low) * blend->channels;
    const int8_t *upper = blend->upper + x->low * blend->channels,
                 *lower = blend->lower + x->low * blend->channels;
    for (const int8_t *const end = output + blend->channels; output != end; upper++, lower++) {
      const int32_t sum = upper[0] * upper_left + upper[right] * upper_right + lower[0] * lower_left +
                          lower[right] * lower_right;
      *output++ = (int8_t)((sum + (sum >> 31) + (1 << 19)) >> 20);
    }
  }
}
