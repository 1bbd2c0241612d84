#pragma once

#include "common/pairs.h"

/* `lanes` takes only pointers and counts that are multiples of 8. Other bytes reach it through the stack. */
static inline void snug_pie_pairs(snug_pair_loop *lanes, const int8_t *first, const int8_t *second,
                                  int8_t *output, int32_t count, const uint8_t *weights) {
  enum { PIECE_BYTES = 64 };
  int32_t done = ((uintptr_t)first | (uintptr_t)second | (uintptr_t)output) % 8 == 0 ? count & -8 : 0;
  if (done > 0) lanes(first, second, output, done, weights);
  for (; done < count; done += PIECE_BYTES) {
    int8_t pieces[2][PIECE_BYTES] __attribute__((aligned(8)));
    const int32_t bytes = count - done < PIECE_BYTES ? count - done : PIECE_BYTES;
    memcpy(pieces[0], first + done, (size_t)bytes);
    memcpy(pieces[1], second + done, (size_t)bytes);
    lanes(pieces[0], pieces[1], pieces[0], (bytes + 7) & -8, weights);
    memcpy(output + done, pieces[0], (size_t)bytes);
  }
}
