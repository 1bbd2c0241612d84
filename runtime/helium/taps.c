#include "helium/taps.h"

void snug_helium_taps(const snug_helium_taps_params *p, const snug_call *call) {
  const snug_scan *scan = &p->scan;
  const int8_t *on_stack[7 + 7 * 7 + 1];
  const int8_t **inputs = p->uses_scratch ? (const int8_t **)call->scratch : on_stack;
  const int8_t **table = inputs + scan->window.y.size;

  for (int32_t slice = 0; slice < p->slices.count; ++slice) {
    const uint8_t *weights = call->weights + slice * p->slices.weight_bytes;
    int8_t *output = (int8_t *)call->output + slice * p->slices.output_bytes;
    for (int32_t done = 0; done < call->row_count;) {
      const snug_strip strip =
          snug_strip_at(scan, call, call->first_row + done, call->row_count - done, inputs);
      for (const snug_scan_stretch *stretch = scan->stretches; stretch->pixels; ++stretch) {
        const int is_padded = strip.taps < scan->window.y.size || stretch->taps < scan->window.x.size;
        int32_t offset = stretch->offset_bytes + slice * p->slices.input_bytes;
        int32_t left = stretch->pixels * strip.rows;
        do {
          const int32_t pixels = is_padded && left > p->padded_pixels ? p->padded_pixels : left;
          p->fill(inputs, offset, stretch, call->weights + p->padding_offset);
          p->routine(table, output, weights, pixels);
          output += pixels * scan->output_pixel_bytes;
          offset += pixels * scan->step_bytes;
          left -= pixels;
        } while (left > 0);
      }
      done += strip.rows;
    }
  }
}
