#include "helium/patches.h"

void snug_helium_patches(const snug_helium_patches_params *p, const snug_call *call) {
  const snug_walk *walk = &p->walk;
  const int32_t height = walk->window.y.size, width = walk->window.x.size;
  const int8_t **inputs = (const int8_t **)call->scratch;
  int8_t *patches = (int8_t *)(inputs + height);
  int8_t *output = (int8_t *)call->output;
  int32_t held = 0;

  for (int32_t done = 0; done < call->row_count;) {
    const snug_strip strip =
        snug_strip_at(walk, call, call->first_row + done, call->row_count - done, inputs);
    const int32_t rows = strip.taps.end - strip.taps.first;
    for (int32_t pixel = 0; pixel < strip.pixels;) {
      snug_stretch stretch = snug_stretch_at(walk, pixel, strip.pixels);
      const int32_t columns = stretch.end_tap - stretch.first_tap;
      if (stretch.pixels > p->capacity - held) stretch.pixels = p->capacity - held;
      int8_t *patch = patches + held * p->patch_bytes;
      if (rows < height || columns < width) {
        memset(patch, p->input_zero_point, (size_t)(stretch.pixels * p->patch_bytes));
      }
      if (rows && columns) {
        p->copy(inputs, patch + (strip.taps.first * width + stretch.first_tap) * walk->input_pixel_bytes,
                stretch.offset_bytes, stretch.pixels, rows, columns * walk->input_pixel_bytes);
      }
      pixel += stretch.pixels;
      held += stretch.pixels;
      if (held == p->capacity) {
        p->routine(patches, output, call->weights, held);
        output += held * walk->output_pixel_bytes;
        held = 0;
      }
    }
    done += strip.rows;
  }
  if (held) p->routine(patches, output, call->weights, held);
}
