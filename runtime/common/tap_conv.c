#include "common/tap_conv.h"

/* It goes backwards, so that the table can lie over the rows. */
SNUG_OWN_FRAME void snug_list_runs(const snug_tap_conv_params *p, const snug_scan_stretch *stretch,
                                   int32_t group, const int8_t *padding, const int8_t **rows,
                                   snug_patches *patches) {
  const snug_axis *x = &p->scan.window.x;
  const int32_t size = x->size, first = stretch->first_tap, taps = stretch->taps;
  const int32_t line_runs = p->joins_taps && taps == size ? 1 : size;
  const ptrdiff_t tap_bytes = (ptrdiff_t)x->dilation * p->scan.input_pixel_bytes;
  const ptrdiff_t offset = stretch->offset_bytes + group * p->patches.run_bytes;
  patches->run_count = p->scan.window.y.size * line_runs;
  patches->run_bytes = p->patches.run_bytes * (size + 1 - line_runs);
  const int8_t **run = rows + p->table_at + patches->run_count;
  for (const int8_t **row = rows + p->scan.window.y.size; row != rows;) {
    const int8_t *const line = *--row, **const start = run - line_runs;
    if (line && taps > 0) {
      const int32_t inside = taps < line_runs ? taps : line_runs;
      const int8_t *tap = line + offset + (inside - 1) * tap_bytes;
      while (run != start + first + inside) *--run = padding;
      for (*--run = tap; run != start + first;) *--run = tap -= tap_bytes;
    }
    while (run != start) *--run = padding;
  }
}

SNUG_OWN_FRAME void snug_move_runs(const int8_t **run, const snug_patches *patches, const int8_t *padding,
                                   int32_t pixels) {
  const ptrdiff_t step = (ptrdiff_t)pixels * patches->step_bytes;
  for (const int8_t **const end = run + patches->run_count; run != end; run++) {
    if (*run != padding) *run += step;
  }
}

void snug_tap_conv(const snug_tap_conv_params *p, const snug_call *call) {
  const int8_t *on_stack[SNUG_PATCH_STACK_WORDS];
  const int8_t **const rows = p->uses_scratch ? snug_aligned_up(call->scratch, sizeof *rows) : on_stack;
  snug_patches patches = p->patches;
  patches.runs = rows + p->table_at;
  patches.weights = call->weights + p->first_group_bytes;

  for (int32_t group = 0; group < p->groups; group++, patches.weights += p->group_bytes) {
    int8_t *out = (int8_t *)call->output + group * patches.channels;
    for (int32_t done = 0; done < call->row_count;) {
      const snug_strip strip = snug_next_strip(&p->scan, call, done, rows);
      done += strip.rows;
      for (const snug_scan_stretch *stretch = p->scan.stretches; stretch->pixels; stretch++) {
        int32_t pixels = stretch->pixels * strip.rows;
        snug_list_runs(p, stretch, group, (const int8_t *)call->weights, rows, &patches);
        if (strip.taps < p->scan.window.y.size || stretch->taps < p->scan.window.x.size) {
          for (; pixels > p->padded_pixels; pixels -= p->padded_pixels) {
            p->loop(&patches, out, p->padded_pixels);
            out += p->padded_pixels * patches.out_step_bytes;
            snug_move_runs(rows + p->table_at, &patches, (const int8_t *)call->weights, p->padded_pixels);
          }
        }
        p->loop(&patches, out, pixels);
        out += (ptrdiff_t)pixels * patches.out_step_bytes;
      }
    }
  }
}
