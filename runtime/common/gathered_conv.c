#include "common/gathered_conv.h"

/* The same few bytes of each of some patches. Two copies that overlap are quicker than a call of memcpy. */
static inline void snug_copy_pieces(int8_t *to, ptrdiff_t to_step, const int8_t *from, ptrdiff_t from_step,
                                    ptrdiff_t bytes, int32_t count) {
  ptrdiff_t at = 0;
  if (bytes > 16) {
    for (; count > 0; count--, to += to_step, at += from_step) {
      for (ptrdiff_t done = 0; done < bytes - 8; done += 8) memcpy(to + done, from + at + done, 8);
      memcpy(to + bytes - 8, from + at + bytes - 8, 8);
    }
  } else if (bytes >= 8) {
    for (; count > 0; count--, to += to_step, at += from_step) {
      memcpy(to, from + at, 8);
      memcpy(to + bytes - 8, from + at + bytes - 8, 8);
    }
  } else if (bytes >= 4) {
    for (; count > 0; count--, to += to_step, at += from_step) {
      memcpy(to, from + at, 4);
      memcpy(to + bytes - 4, from + at + bytes - 4, 4);
    }
  } else {
    for (; count > 0; count--, to += to_step, at += from_step)
      to[0] = from[at], to[bytes >> 1] = from[at + (bytes >> 1)], to[bytes - 1] = from[at + bytes - 1];
  }
}

/* The taps that lie inside the image, for `count` pixels of a stretch. The first is at `offset` of its rows.
 */
SNUG_OWN_FRAME void snug_gather_stretch(const snug_gathered_conv_params *p, const snug_scan_stretch *stretch,
                                        const int8_t *const *rows, ptrdiff_t offset, int32_t count,
                                        int8_t *patch) {
  const snug_axis *x = &p->scan.window.x;
  const ptrdiff_t tap_bytes = p->tap_bytes, line_bytes = x->size * tap_bytes;
  const ptrdiff_t tap_step = (ptrdiff_t)x->dilation * p->scan.input_pixel_bytes;
  const ptrdiff_t inside_bytes = stretch->taps * tap_bytes, pitch = p->patches.step_bytes;
  const ptrdiff_t piece_bytes = tap_step == tap_bytes ? inside_bytes : tap_bytes, step = p->scan.step_bytes;
  const int8_t *const *const end = rows + p->scan.window.y.size;
  patch += stretch->first_tap * tap_bytes;
  for (ptrdiff_t at = 0; at < inside_bytes; at += piece_bytes, offset += tap_step) {
    ptrdiff_t to = at;
    for (const int8_t *const *row = rows; row != end; row++, to += line_bytes) {
      if (*row) snug_copy_pieces(patch + to, pitch, *row + offset, step, piece_bytes, count);
    }
  }
}

void snug_gathered_conv(const snug_gathered_conv_params *p, const snug_call *call) {
  const snug_scan *scan = &p->scan;
  const int8_t *on_stack[SNUG_PATCH_STACK_WORDS];
  int8_t *const batch = p->scratch_alignment ? snug_aligned_up(call->scratch, (uintptr_t)p->scratch_alignment)
                                             : (void *)on_stack;
  const int32_t pitch = p->patches.step_bytes;
  const int8_t **const rows = snug_aligned_up(batch + p->batch_pixels * pitch, sizeof *rows);
  const int8_t *const run = batch;
  snug_patches patches = p->patches;
  patches.runs = &run;
  patches.weights = call->weights;
  /* What rounds a patch up has no weight, but it still needs a value. */
  const int32_t depth = scan->window.y.size * scan->window.x.size * p->tap_bytes;
  for (int32_t at = depth; at < pitch; at++) {
    for (int32_t i = 0; i < p->batch_pixels; i++) batch[i * pitch + at] = 0;
  }

  for (int32_t group = 0; group < p->groups; group++, patches.weights += p->group_bytes) {
    int8_t *out = (int8_t *)call->output + group * patches.channels;
    int32_t held = 0;
    for (int32_t done = 0; done < call->row_count;) {
      const snug_strip strip = snug_next_strip(scan, call, done, rows);
      done += strip.rows;
      for (const snug_scan_stretch *stretch = scan->stretches; stretch->pixels; stretch++) {
        const int is_padded = strip.taps < scan->window.y.size || stretch->taps < scan->window.x.size;
        ptrdiff_t offset = stretch->offset_bytes + group * p->tap_bytes;
        for (int32_t left = stretch->pixels * strip.rows, count; left > 0; left -= count) {
          count = left < p->batch_pixels - held ? left : p->batch_pixels - held;
          if (is_padded) memset(batch + held * pitch, p->in_zero_point, (size_t)(count * pitch));
          snug_gather_stretch(p, stretch, rows, offset, count, batch + held * pitch);
          offset += (ptrdiff_t)count * scan->step_bytes;
          held += count;
          if (held < p->batch_pixels) continue;
          p->loop(&patches, out, held);
          out += (ptrdiff_t)held * patches.out_step_bytes;
          held = 0;
        }
      }
    }
    if (held > 0) p->loop(&patches, out, held);
  }
}
