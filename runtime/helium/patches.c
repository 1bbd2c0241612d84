#include "helium/patches.h"

#include "common/copy.h"

void snug_helium_patches(const snug_helium_patches_params *p, const snug_call *call) {
  const snug_scan *scan = &p->scan;
  const int32_t height = scan->window.y.size, width = scan->window.x.size;
  const int8_t **inputs = (const int8_t **)call->scratch;
  int8_t *patches = (int8_t *)(inputs + height);
  int8_t *output = (int8_t *)call->output;
  int32_t held = 0;

  for (int32_t done = 0; done < call->row_count;) {
    const snug_strip strip =
        snug_strip_at(scan, call, call->first_row + done, call->row_count - done, inputs);
    for (const snug_scan_stretch *stretch = scan->stretches; stretch->pixels; ++stretch) {
      const int32_t skipped_bytes = (strip.first_tap * width + stretch->first_tap) * scan->input_pixel_bytes;
      const int32_t taps = strip.taps * stretch->taps;
      int32_t offset = stretch->offset_bytes, left = stretch->pixels * strip.rows;
      do {
        const int32_t pixels = left < p->capacity - held ? left : p->capacity - held;
        int8_t *patch = patches + held * p->patch_bytes;
        if (taps < height * width) snug_fill_bytes(patch, p->input_zero_point, pixels * p->patch_bytes);
        if (taps) {
          p->copy(inputs + strip.first_tap, patch + skipped_bytes, offset, pixels, strip.taps,
                  stretch->taps * scan->input_pixel_bytes);
        }
        offset += pixels * scan->step_bytes;
        left -= pixels;
        held += pixels;
        if (held == p->capacity) {
          p->routine(patches, output, call->weights, held);
          output += held * scan->output_pixel_bytes;
          held = 0;
        }
      } while (left > 0);
    }
    done += strip.rows;
  }
  if (held) p->routine(patches, output, call->weights, held);
}
