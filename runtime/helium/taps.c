#include "helium/taps.h"

void snug_helium_taps(const snug_helium_taps_params *p, const snug_call *call) {
  const snug_walk *walk = &p->walk;
  const int32_t height = walk->window.y.size, width = walk->window.x.size;
  const int32_t tap_bytes = walk->window.x.dilation * walk->input_pixel_bytes;
  const int8_t *padding = (const int8_t *)call->weights + p->padding_offset;
  const int8_t *on_stack[7 + 7 * 7];
  const int8_t **inputs = p->uses_scratch ? (const int8_t **)call->scratch : on_stack;
  const int8_t **table = inputs + height;
  int8_t *output = (int8_t *)call->output;

  for (int32_t done = 0; done < call->row_count;) {
    const snug_strip strip =
        snug_strip_at(walk, call, call->first_row + done, call->row_count - done, inputs);
    const int32_t rows = strip.taps.end - strip.taps.first;
    for (int32_t pixel = 0; pixel < strip.pixels;) {
      snug_stretch stretch = snug_stretch_at(walk, pixel, strip.pixels);
      const int32_t columns = stretch.end_tap - stretch.first_tap;
      const int is_padded = rows < height || columns < width;
      if (is_padded && stretch.pixels > p->padded_pixels) stretch.pixels = p->padded_pixels;
      for (int32_t slice = 0; slice < p->slices.count; ++slice) {
        if (is_padded) {
          for (int32_t tap = 0; tap < height * width; ++tap) table[tap] = padding;
        }
        const int8_t **entries = table + strip.taps.first * width + stretch.first_tap;
        const int32_t offset = stretch.offset_bytes + slice * p->slices.input_bytes;
        for (int32_t y = 0; y < rows; ++y) {
          for (int32_t x = 0; x < columns; ++x) entries[y * width + x] = inputs[y] + offset + x * tap_bytes;
        }
        p->routine(table, output + slice * p->slices.output_bytes,
                   call->weights + slice * p->slices.weight_bytes, stretch.pixels);
      }
      output += stretch.pixels * walk->output_pixel_bytes;
      pixel += stretch.pixels;
    }
    done += strip.rows;
  }
}
