#include "thumb1/partial_dense.h"

void snug_thumb1_partial_dense(const snug_thumb1_partial_dense_params *p, const snug_call *call) {
  static const snug_thumb1_steps steps = {1, 0, 8};
  uint32_t panel[2 * SNUG_THUMB1_PARTIAL_WORDS];
  const int32_t row_words = (p->row_depth + 3) >> 2;
  snug_thumb1_product product;
  product.sums = call->output, product.sums_end = product.sums + p->outputs, product.panel = panel;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *const input = snug_thumb1_row(call, row);
    for (int32_t word = 0; word < row_words; word += product.words) {
      product.words = snug_thumb1_min(SNUG_THUMB1_PARTIAL_WORDS, row_words - word);
      const int8_t *from = input + 4 * word;
      if (p->row_depth & 3) {
        /* Widening reads each word of this half before it writes over it. */
        const int32_t bytes = snug_thumb1_min(4 * product.words, p->row_depth - 4 * word);
        from = memcpy(panel + SNUG_THUMB1_PARTIAL_WORDS, from, (size_t)bytes);
      }
      p->widen(from, panel, 4 * product.words, &steps);
      product.done_words = row * row_words + word;
      product.weights = call->weights + 4 * product.done_words;
      product.skip_bytes = 4 * (p->rows * row_words - product.words);
      p->tile(&product);
    }
  }
}
