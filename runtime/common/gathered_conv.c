#include "common/gathered_conv.h"

/* The same few bytes of each line of some patches. */
typedef struct {
  const int8_t *const *rows, *const *end;
  ptrdiff_t bytes, line_bytes, pitch, step;
  int32_t count;
} snug_pieces;

/* Clang would unroll these short loops, with a frame of many hundred bytes. */
#ifdef __clang__
#define SNUG_ROLLED _Pragma("nounroll")
#else
#define SNUG_ROLLED
#endif

/* Copies of `unit` bytes, of which the last overlaps the others, are quicker than a call of memcpy. */
#define SNUG_COPY_PIECES(unit, is_long)                                                           \
  do {                                                                                            \
    for (const int8_t *const *row = s.rows; row != s.end; row++, line += s.line_bytes) {          \
      if (!*row) continue;                                                                        \
      const int8_t *from = *row + offset;                                                         \
      SNUG_ROLLED for (int8_t *to = line, *const last = line + (s.count - 1) * s.pitch;;          \
                       to += s.pitch, from += s.step) {                                           \
        memcpy(to, from, unit);                                                                   \
        SNUG_ROLLED for (ptrdiff_t at = (unit); (is_long) && at < s.bytes - (unit); at += (unit)) \
            memcpy(to + at, from + at, unit);                                                     \
        memcpy(to + s.bytes - (unit), from + s.bytes - (unit), unit);                             \
        if (to == last) break;                                                                    \
      }                                                                                           \
    }                                                                                             \
  } while (0)

static inline void snug_copy_pieces(snug_pieces s, ptrdiff_t offset, int8_t *line) {
  if (s.bytes > 16) {
    SNUG_COPY_PIECES(8, 1);
  } else if (s.bytes >= 8) {
    SNUG_COPY_PIECES(8, 0);
  } else if (s.bytes >= 4) {
    SNUG_COPY_PIECES(4, 0);
  } else {
    SNUG_COPY_PIECES(1, 1);
  }
}

/* The taps that lie inside the image, for `count` pixels of a stretch. The first is at `offset` of its rows.
 */
SNUG_OWN_FRAME void snug_gather_stretch(const snug_gathered_conv_params *p, const snug_scan_stretch *stretch,
                                        const int8_t *const *rows, ptrdiff_t offset, int32_t count,
                                        int8_t *patch) {
  const snug_axis *x = &p->scan.window.x;
  const ptrdiff_t tap_bytes = p->tap_bytes, tap_step = (ptrdiff_t)x->dilation * p->scan.input_pixel_bytes;
  const ptrdiff_t inside_bytes = stretch->taps * tap_bytes;
  const snug_pieces pieces = {rows,
                              rows + p->scan.window.y.size,
                              tap_step == tap_bytes ? inside_bytes : tap_bytes,
                              x->size * tap_bytes,
                              p->patches.step_bytes,
                              p->scan.step_bytes,
                              count};
  for (ptrdiff_t at = 0; at < inside_bytes; at += pieces.bytes, offset += tap_step)
    snug_copy_pieces(pieces, offset, patch + stretch->first_tap * tap_bytes + at);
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
