#include "common/fold.h"

void snug_fold(const snug_fold_params *p, const snug_call *call) {
  const int32_t channels = p->channels, initial = p->initial;
  int32_t *results = call->output;
  for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {
    const int32_t done = row % p->fold;
    if (done == 0) {
      if (row != call->first_row) results += channels;
      for (int32_t i = 0; i < channels; i++) results[i] = initial;
    }
    rows = snug_adjacent_rows(call, 0, row, end - row < p->fold - done ? end - row : p->fold - done);
    const int8_t *input = snug_row(call, 0, row);
    int32_t pixels = rows * p->row_pixels;
    for (; pixels > SNUG_MOST_FOLDED_PIXELS; pixels -= SNUG_MOST_FOLDED_PIXELS) {
      p->loop(input, results, channels, SNUG_MOST_FOLDED_PIXELS);
      input += SNUG_MOST_FOLDED_PIXELS * p->pixel_bytes;
    }
    p->loop(input, results, channels, pixels);
  }
}
