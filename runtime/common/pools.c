#include "common/pools.h"

void snug_pools(const snug_pools_params *p, const snug_call *call) {
  const snug_scan *scan = &p->scan;
  const int8_t *inputs[SNUG_MOST_POOL_ROWS];
  snug_pool_window window;
  window.channels = scan->input_pixel_bytes;
  window.min = p->min * 0x01010101u;
  window.max = p->max * 0x01010101u;
  window.step_bytes = scan->step_bytes;
  int8_t *output = call->output;
  for (int32_t done = 0; done < call->row_count;) {
    const snug_strip strip =
        snug_strip_at(scan, call, call->first_row + done, call->row_count - done, inputs);
    window.rows = inputs + strip.first_tap;
    window.row_count = strip.taps;
    for (const snug_scan_stretch *stretch = scan->stretches; stretch->pixels; ++stretch) {
      const uint32_t taps = (uint32_t)(strip.taps * stretch->taps);
      window.columns = stretch->taps;
      window.reciprocal = taps > 1 ? 0x80000000u / taps + 1 : INT32_MAX;
      p->loop(&window, stretch->offset_bytes, output, stretch->pixels * strip.rows);
      output += stretch->pixels * strip.rows * window.channels;
    }
    done += strip.rows;
  }
}
