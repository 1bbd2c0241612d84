#include "portable/fourier.h"

#include "common/little_endian.h"

/* Takes pairs of values for `count` complex ones, and transforms those by decimation in time. */
static void snug_complex_fourier(float *out, const float *in, const float *turns, int32_t count) {
  for (int32_t i = 0, reversed = 0; i < count; i++) {
    out[2 * reversed] = in[2 * i];
    out[2 * reversed + 1] = in[2 * i + 1];
    int32_t bit = count / 2;
    for (; reversed & bit; bit /= 2) reversed ^= bit;
    reversed |= bit;
  }
  for (int32_t span = 1, step = count; span < count; span *= 2, step /= 2) {
    for (int32_t i = 0; i < span; i++) {
      const float cosine = turns[2 * i * step], sine = turns[2 * i * step + 1];
      for (int32_t first = i; first < count; first += 2 * span) {
        float *const a = out + 2 * first, *const b = a + 2 * span;
        const float real = b[0] * cosine - b[1] * sine, imaginary = b[0] * sine + b[1] * cosine;
        const float a_real = a[0], a_imaginary = a[1];
        a[0] = a_real + real, a[1] = a_imaginary + imaginary;
        b[0] = a_real - real, b[1] = a_imaginary - imaginary;
      }
    }
  }
}

/* That transform holds the even values' and the odd values'. Each bin and its mirror image tell them apart.
 */
static void snug_untangle(float *out, const float *turns, int32_t count) {
  out[2 * count] = out[0] - out[1], out[2 * count + 1] = 0;
  out[0] += out[1], out[1] = 0;
  for (int32_t i = 1; 2 * i <= count; i++) {
    float *const a = out + 2 * i, *const b = out + 2 * (count - i);
    const float even_real = (a[0] + b[0]) / 2, even_imaginary = (a[1] - b[1]) / 2;
    const float odd_real = (a[1] + b[1]) / 2, odd_imaginary = (b[0] - a[0]) / 2;
    const float real = odd_real * turns[2 * i] - odd_imaginary * turns[2 * i + 1];
    const float imaginary = odd_real * turns[2 * i + 1] + odd_imaginary * turns[2 * i];
    a[0] = even_real + real, a[1] = imaginary + even_imaginary;
    b[0] = even_real - real, b[1] = imaginary - even_imaginary;
  }
}

void snug_fourier(const snug_fourier_params *p, const snug_call *call) {
  const float *turns = (const void *)call->weights;
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const float *in = (const void *)snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += p->length, out += p->length + 2) {
      snug_complex_fourier(out, in, turns, p->length / 2);
      snug_untangle(out, turns, p->length / 2);
    }
  }
}
