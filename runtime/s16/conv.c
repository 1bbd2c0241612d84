#include "s16/conv.h"

#include "common/copy.h"

/* Where the windows of a stretch lie. */
typedef struct {
  const int8_t **rows;
  const snug_scan_stretch *stretch;
  int32_t offset_bytes;
} snug_s16_windows;

static inline void snug_list_hops(const snug_s16_conv_params *p, const snug_runs *runs, snug_s16_windows at,
                                  const uint8_t *padding, snug_hop *hop) {
  const int32_t height = p->scan.window.y.size, first = at.stretch->first_tap, taps = at.stretch->taps;
  const int32_t end = p->scan.window.x.size - first;
  const int32_t tap_bytes = p->scan.window.x.dilation * p->scan.input_pixel_bytes;
  const snug_runs run = *runs;
  uintptr_t from = 0, skipped = 0;
  for (int32_t y = 0; y < height; y += run.rows) {
    const int8_t *row = at.rows[y];
    for (int32_t x = -first; x < end; x += run.columns) {
      const int is_inside = row && (uint32_t)x < (uint32_t)taps;
      if (!is_inside && !padding) {
        skipped += 2 * run.weight_bytes;
        continue;
      }
      const uintptr_t to =
          is_inside ? (uintptr_t)(row + at.offset_bytes + x * tap_bytes) : (uintptr_t)padding;
      hop->input = to - from;
      hop++->weights = skipped;
      from = to + run.input_bytes;
      skipped = 0;
    }
  }
  hop->weights = skipped + 1;
}

static inline void snug_list_patch(const snug_s16_conv_params *p, snug_s16_windows at, uint32_t *patch,
                                   snug_hop *hops) {
  const int32_t pixel_bytes = p->scan.input_pixel_bytes, height = p->scan.window.y.size;
  int8_t *to = (int8_t *)patch + at.stretch->first_tap * pixel_bytes;
  for (int32_t i = 0; i < p->patch_words; i++) patch[i] = p->zero_points;
  for (int32_t y = 0; y < height; y++, to += p->scan.window.x.size * pixel_bytes) {
    if (at.rows[y]) snug_copy_bytes(to, at.rows[y] + at.offset_bytes, at.stretch->taps * pixel_bytes);
  }
  const int32_t runs = height / p->inner.rows;
  for (int32_t i = 0; i <= runs; i++) hops[i].input = 0, hops[i].weights = i == runs;
  hops[0].input = (uintptr_t)patch;
}

/* Whether the rows of a run are all in the image, and back to back. */
static inline int snug_is_one_run(const int8_t **rows, int32_t count, int32_t row_bytes) {
  for (int32_t y = 1; y < count; y++) {
    if (!rows[y - 1] || rows[y] != rows[y - 1] + row_bytes) return 0;
  }
  return 1;
}

void snug_s16_conv(const snug_s16_conv_params *p, const snug_call *call) {
  const snug_scan *scan = &p->scan;
  const int32_t height = scan->window.y.size;
  const int8_t *rows_on_stack[SNUG_S16_STACK_ROWS];
  snug_hop hops_on_stack[SNUG_S16_STACK_HOPS];
  const int8_t **rows = p->list_words ? (const int8_t **)call->scratch : rows_on_stack;
  snug_hop *hops = p->list_words ? (snug_hop *)(void *)(rows + height) : hops_on_stack;
  const uint8_t *padding = p->padded_pixels ? call->weights + p->padding_offset : NULL;
  int8_t *output = (int8_t *)call->output;

  for (int32_t done = 0; done < call->row_count;) {
    const snug_strip strip = snug_strip_at(scan, call, call->first_row + done, call->row_count - done, rows);
    const int is_broken = !snug_is_one_run(rows, p->inner.rows, scan->input_pixel_bytes);
    for (const snug_scan_stretch *stretch = scan->stretches; stretch->pixels; ++stretch) {
      const int is_edge = stretch->taps < scan->window.x.size;
      const snug_runs *runs = is_edge ? &p->edge : &p->inner;
      const int reads_padding = padding && (is_edge || strip.taps < height);
      snug_s16_windows at = {rows, stretch, stretch->offset_bytes};
      for (int32_t left = stretch->pixels * strip.rows, pixels; left > 0; left -= pixels) {
        if (is_broken || !runs->routine) {
          pixels = 1;
          snug_list_patch(p, at, (uint32_t *)call->scratch + p->list_words, hops);
          p->inner.routine(hops, output, call->weights, pixels);
        } else {
          pixels = reads_padding && left > p->padded_pixels ? p->padded_pixels : left;
          snug_list_hops(p, runs, at, padding, hops);
          runs->routine(hops, output, call->weights, pixels);
        }
        output += pixels * scan->output_pixel_bytes;
        at.offset_bytes += pixels * scan->step_bytes;
      }
    }
    done += strip.rows;
  }
}
